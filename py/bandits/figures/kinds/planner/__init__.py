"""Bandit or A/B test? The reader's own traffic, under an even split and under Thompson sampling."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any, override

from bandits import planner
from bandits.figures import Code, Figure, Group, Node
from bandits.figures.kinds.planner.form import build_form
from bandits.figures.kinds.planner.report import PlannerResult, build_result_nodes
from bandits.figures.kinds.planner.settings import PlannerSettings
from bandits.planner.rates import parse_rates
from bandits.planner.report import Sensitivity

# The progress after the comparison, and after the advice. The smallest detectable lift takes the rest.
_COMPARED_PROGRESS, _ADVISED_PROGRESS = 0.6, 0.8


class Planner(Figure[PlannerSettings, PlannerResult]):
    settings_type = PlannerSettings

    @override
    def validate_settings(self, settings: PlannerSettings) -> PlannerSettings:
        plan = settings.build_plan()
        return replace(
            settings,
            rates=list(plan.rates),
            order_values=list(plan.order_values),
            alpha=plan.alpha,
            power=plan.power,
        )

    @override
    def apply_control(self, settings: PlannerSettings, key: str, value: Any) -> PlannerSettings:
        order_values = settings.order_values
        if key == "rates" and order_values:  # a new variant starts with the control's order value
            variant_count = len(parse_rates(value))
            padded_values = order_values + order_values[:1] * variant_count
            settings = replace(settings, order_values=padded_values[:variant_count])
        return super().apply_control(settings, key, value)

    @override
    def compute_results(self, settings: PlannerSettings) -> Iterator[tuple[float, PlannerResult]]:
        plan = settings.build_plan()
        sample_size = planner.find_sample_size(plan)
        for comparison in planner.stream(plan):
            result = PlannerResult(sample_size, comparison)
            yield _COMPARED_PROGRESS * comparison.progress, result
        result = replace(result, advice=planner.advise(comparison))
        yield _ADVISED_PROGRESS, result
        yield 1.0, replace(result, sensitivity=Sensitivity.from_design(plan, plan.days))

    @override
    def build_nodes(self, settings: PlannerSettings, result: PlannerResult) -> list[Node]:
        arguments = "".join(f"    {key}={value!r},\n" for key, value in asdict(settings).items())
        code = (
            f"from bandits.planner import Plan, advise, compare\n\nplan = Plan(\n{arguments})\n"
            "print(advise(compare(plan)).text)"
        )
        return [
            *build_form(result.comparison.plan),
            *build_result_nodes(result),
            Group("Repeat this in Python", [Code(code)], folded=True),
        ]


FIGURE = Planner
