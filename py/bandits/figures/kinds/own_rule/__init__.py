"""An editor in which the user writes a rule or an environment, and races it against the built-in rules."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, override

from bandits.core.formatting import format_list
from bandits.core.user_code.loading import EXTERNAL_RNG_WARNING, uses_external_rng
from bandits.figures import (
    Choice,
    Controls,
    Custom,
    Exports,
    Figure,
    Group,
    Node,
    Note,
    Option,
    Sentence,
    experiments,
    results,
)
from bandits.figures.editors import rules
from bandits.figures.experiment_settings import normalize_round
from bandits.figures.kinds.own_rule.challenges import Challenge, format_verdict
from bandits.figures.kinds.own_rule.race import FILENAME, Race, build_rival_experiment, stream_race
from bandits.figures.kinds.own_rule.settings import (
    AUTHORS_CHALLENGE,
    DEFAULT_PROBLEM,
    OWN_ENVIRONMENT,
    OwnRuleSettings,
    declares_environment,
)
from bandits.views.blocks import Code

MAX_RIVALS = rules.MAX_EDITOR_POLICIES - 1


class OwnRuleFigure(Figure[OwnRuleSettings, Race]):
    is_isolated = True
    settings_type = OwnRuleSettings

    @override
    def parse_block_settings(self, block: Mapping[str, Any]) -> OwnRuleSettings:
        starter = block.get("code", "")
        if "challenge" in block:
            problem = AUTHORS_CHALLENGE
        else:
            problem = OWN_ENVIRONMENT if declares_environment(str(starter)) else DEFAULT_PROBLEM
        return super().parse_block_settings({"problem": problem, **block, "starter": starter})

    @override
    def validate_settings(self, settings: OwnRuleSettings) -> OwnRuleSettings:
        rules.validate_policy_count(settings.policies, MAX_RIVALS)
        if settings.problem == OWN_ENVIRONMENT and not declares_environment(settings.code):
            settings = replace(settings, problem=DEFAULT_PROBLEM)
        if settings.problem == OWN_ENVIRONMENT:  # its arms are unknown until the code runs
            round_count = settings.get_problem().rounds
        else:
            round_count = build_rival_experiment(settings).rounds
        return replace(settings, round=normalize_round(settings.round, round_count))

    @override
    def apply_control(self, settings: OwnRuleSettings, key: str, value: Any) -> OwnRuleSettings:
        if key == "problem":
            settings = replace(settings, round=None)
        elif key == "code" and declares_environment(str(value)) and not declares_environment(settings.code):
            settings = replace(settings, problem=OWN_ENVIRONMENT, round=None)
        return experiments.apply_policy_control(settings, key, value)

    @override
    def apply_action(self, settings: OwnRuleSettings, action: str) -> OwnRuleSettings:
        return rules.apply_policy_action(settings, action)

    @override
    def compute_results(self, settings: OwnRuleSettings) -> Iterator[tuple[float, Race]]:
        return stream_race(settings)

    @override
    def get_exports(self, settings: OwnRuleSettings, result: Race) -> Exports:
        exports = experiments.get_experiment_exports(result.result)
        return {**exports, "experiment.toml": result.rival_experiment.to_toml}

    @override
    def build_nodes(self, settings: OwnRuleSettings, result: Race) -> list[Node]:
        problem, race = settings.get_problem(), result
        options = [Option(key, problem.title) for key, problem in settings.get_problems().items()]
        problem_choice = Choice("problem", "Race on", settings.problem, options, style="select")
        chart, scrubber, table, sentence = results.build_race_report(race.result, settings.round)
        folded_groups = []
        if isinstance(problem, Challenge):
            sentence = Sentence(
                format_verdict(race.result) if race.has_own_rule else "No rule of yours has finished."
            )
            if problem.hint:
                folded_groups.append(Group("A hint", [Note(problem.hint, "info")], folded=True))
        else:
            rival_editor = rules.build_policy_editor(settings.policies, MAX_RIVALS)
            folded_groups.append(Group("Choose the rivals", rival_editor, folded=True))
        return [
            _build_editor(settings, race),
            Controls([problem_choice, experiments.build_seed_entry(settings.seed)]),
            Note(_describe_problem(settings, race)),
            *(sentence, chart, scrubber, table),
            Note(experiments.format_method_caption(race.result.experiment)),
            *folded_groups,
            Group("Repeat this in a terminal", _build_command(race), folded=True),
        ]


def _describe_problem(settings: OwnRuleSettings, race: Race) -> str:
    description = settings.get_problem().description
    if settings.problem != OWN_ENVIRONMENT:
        return description
    if not race.has_own_environment:
        chances = format_list([f"{mean:g}" for mean in race.result.experiment.arms.means])
        return f"Your environment has not finished a run. Meanwhile the arms pay with chances {chances}."
    for selected, actual in zip(settings.policies, race.rival_experiment.policies, strict=True):
        if selected.name != actual.name:
            description += (
                f" {selected.title} needs rewards between 0 and 1, so {actual.title} plays instead."
            )
    return description


def _build_editor(settings: OwnRuleSettings, race: Race) -> Custom:
    has_run = race.has_own_rule or race.has_own_environment
    props = {
        "code": settings.code,
        "file": FILENAME,
        "waiting": not settings.may_run_code,
        "examples": [{"name": key, **example._asdict()} for key, example in settings.get_examples().items()],
        "error": {"message": str(race.error), "line": race.error.line} if race.error else None,
        "warning": EXTERNAL_RNG_WARNING if has_run and uses_external_rng(settings.code) else "",
        "printed": race.output,
    }
    return Custom("editor", props, key="code")


def _build_command(race: Race) -> list[Node]:
    arguments = ["bandits", "run", "experiment.toml"]
    if race.has_own_environment:
        arguments += ["--arms", FILENAME]
    if race.has_own_rule or not race.has_own_environment:
        arguments += ["-p", FILENAME]
    for spec in race.rival_experiment.specs:
        arguments += ["-p", spec]
    return [
        Note(f"Save {FILENAME} with the button under the editor, and the problem with TOML below. Then:"),
        Code(shlex.join(arguments), "Command"),
    ]


FIGURE = OwnRuleFigure
