"""What an analysis found, as typed values. Sentences and tables are made from these, and decide nothing."""

from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum, auto
from functools import cached_property
from typing import Any, Self

import numpy as np

from bandits.abtest.daily import DailyLifts, compute_daily_lifts
from bandits.abtest.metric_analysis import Decision, MetricAnalysis, MetricData
from bandits.abtest.projection import compute_growth_needed
from bandits.abtest.settings import AnalysisSettings
from bandits.abtest.split import Mismatch, find_mismatch
from bandits.core.arrays import Bools, Floats
from bandits.core.errors import build_unknown_name_error
from bandits.logs import Log, MetricRole
from bandits.logs.arm_values import ArmValues, estimate_arm_values
from bandits.logs.personalisation import is_personalised
from bandits.stats.allocation import advise_shares
from bandits.stats.decisions import GuardrailCheck, check_guardrail, decide_shipping
from bandits.stats.lifts import Lifts


class Ship(StrEnum):
    YES = "yes"
    NO = "no"
    WAIT = "wait"


class ShipReason(Enum):
    PRIMARY = auto()
    GUARDRAIL = auto()
    FEW_DAYS = auto()
    BROKEN_SPLIT = auto()
    PERSONALISED = auto()


@dataclass(frozen=True, eq=False)
class ShipDecision:
    """Whether one arm can replace the control, and the metric that decided it."""

    ship: Ship
    reason: ShipReason
    metric: MetricAnalysis


def _estimate_off_policy(log: Log) -> ArmValues | None:
    """The estimators need one reward for each visitor, which a ratio or a summary does not have."""
    if log.metrics[0].denominator is not None or not log.has_events:
        return None
    return estimate_arm_values(log)


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    log: Log
    control: int
    settings: AnalysisSettings
    data: tuple[MetricData, ...] = field(repr=False)

    @cached_property
    def metrics(self) -> list[MetricAnalysis]:
        """The analysis of each metric, the primary one first."""
        rule = self.settings.rule.share_alpha(self.among)
        secondary_count = sum(metric_data.metric.role is MetricRole.SECONDARY for metric_data in self.data)
        primary, *others = self.data
        analyses = [MetricAnalysis(primary, self.control, rule, self.settings.min_lift)]
        for metric_data in others:
            is_secondary = metric_data.metric.role is MetricRole.SECONDARY
            metric_rule = rule.share_alpha(secondary_count) if is_secondary else rule
            analyses.append(MetricAnalysis(metric_data, self.control, metric_rule, None))
        return analyses

    @property
    def primary(self) -> MetricAnalysis:
        return self.metrics[0]

    @property
    def among(self) -> int:
        """The number of segments that share the probability of a false winner."""
        return self.settings.segment_count

    @property
    def planned(self) -> bool:
        return self.settings.rule.planned

    @property
    def progress(self) -> float | None:
        """The visitors so far as a share of the horizon, if there is one."""
        horizon = self.settings.rule.horizon
        return None if horizon is None else self.log.events / horizon

    @cached_property
    def order(self) -> list[int]:
        return sorted(range(len(self.log.names)), key=lambda arm: arm != self.control)

    @property
    def means(self) -> Floats:
        return self.primary.means

    @property
    def chance_best(self) -> Floats:
        return self.primary.best_probabilities

    @property
    def leader(self) -> int:
        return self.primary.leader

    @property
    def winner(self) -> str | None:
        """The arm that beats every other active arm on the primary metric, if one does."""
        return None if self.primary.winner is None else self.log.names[self.primary.winner]

    @property
    def decisions(self) -> list[Decision]:
        return [self.primary.get_decision(arm) for arm in range(len(self.log.names))]

    @cached_property
    def guardrails(self) -> dict[MetricAnalysis, GuardrailCheck]:
        return {
            analysis: check_guardrail(analysis.against_control, analysis.metric.margin or 0.0)
            for analysis in self.metrics
            if analysis.metric.role is MetricRole.GUARDRAIL
        }

    @cached_property
    def ship_decisions(self) -> dict[int, ShipDecision]:
        """For each arm other than the control, by its index in `log.names`."""
        shipping = decide_shipping(self.primary.against_control, self.guardrails.values())
        decisions = {}
        for arm in self.order[1:]:
            ship = Ship.NO if shipping.is_rejected[arm] else Ship.WAIT
            decisions[arm] = self._explain_shipping(arm, Ship.YES if shipping.can_ship[arm] else ship)
        return decisions

    def _explain_shipping(self, arm: int, ship: Ship) -> ShipDecision:
        primary, result = self.primary, self.primary.against_control
        if ship is Ship.YES and self.mismatch and self.mismatch.is_stated:
            return ShipDecision(Ship.WAIT, ShipReason.BROKEN_SPLIT, primary)
        if ship is Ship.YES and self.is_personalised:
            return ShipDecision(Ship.WAIT, ShipReason.PERSONALISED, primary)
        failed = [analysis for analysis, check in self.guardrails.items() if check.is_past_margin[arm]]
        if failed:
            return ShipDecision(
                ship, ShipReason.GUARDRAIL if ship is Ship.NO else ShipReason.FEW_DAYS, failed[0]
            )
        if ship is Ship.WAIT and result.is_better[arm]:
            undecided = [
                analysis for analysis, check in self.guardrails.items() if not check.is_within_margin[arm]
            ]
            if result.is_too_early[arm]:
                return ShipDecision(ship, ShipReason.FEW_DAYS, primary)
            return ShipDecision(ship, ShipReason.GUARDRAIL, undecided[0])
        return ShipDecision(ship, ShipReason.PRIMARY, primary)

    @cached_property
    def is_personalised(self) -> bool:
        """Whether the logger chose arms by visitor. No single arm or split is then advised."""
        return is_personalised(self.log)

    @cached_property
    def next_shares(self) -> Floats:
        """Tomorrow's split. An arm that has failed a guardrail gets only the floor."""
        primary, participation = self.primary, self.primary.comparison.participation
        is_candidate: Bools = participation.is_active & ~participation.is_stray
        for check in self.guardrails.values():
            is_candidate = is_candidate & ~check.is_past_margin
        probabilities = primary.best_probabilities
        if is_candidate.any() and not np.array_equal(is_candidate, participation.is_active):
            probabilities = primary.posterior.compute_best_probabilities(primary.sign, is_candidate)
        return advise_shares(probabilities, participation.is_active, participation.lacks_outcomes)

    @property
    def contenders(self) -> dict[int, Lifts]:
        """The lifts against the control and against each of the best arms. Only these can beat others."""
        return {arm: self.primary.comparison.compute_lifts(arm) for arm in self.primary.contenders}

    @cached_property
    def other_way(self) -> Self:
        """The same log as one planned look if this is not one, and the other way round."""
        rule = replace(self.settings.rule, planned=not self.planned, horizon=None)
        return replace(self, settings=replace(self.settings, rule=rule))

    def p_value(self, lifts: Lifts, arm: int) -> float:
        """The textbook p-value of `lifts` for one `arm`, at one planned look."""
        return lifts.compute_p_value(arm)

    @cached_property
    def growth_needed(self) -> float:
        """By what factor the log must grow, at the current split, for today's leads to give a winner."""
        return compute_growth_needed(self.other_way.primary if self.planned else self.primary)

    @cached_property
    def mismatch(self) -> Mismatch | None:
        """How the counts differ from the intended split, if they do. A split that changed has no default."""
        comparison, intended = self.primary.comparison, self.settings.intended_shares
        if intended is None and (self.log.propensity is not None or not comparison.has_constant_split):
            return None
        return find_mismatch(comparison, intended, self.among)

    @cached_property
    def daily(self) -> DailyLifts | None:
        return compute_daily_lifts(self.primary)

    @cached_property
    def off_policy(self) -> ArmValues | None:
        """With logged propensities: the values of each of the `arms`, by name, and of an `even_split`."""
        return _estimate_off_policy(self.log)


@dataclass(frozen=True, eq=False, repr=False)
class SegmentFindings[Segment: Findings]:
    log: Log
    column: str
    analyses: dict[str, Segment]
    left_out: list[str]
    """The values that have only one arm."""

    def __getitem__(self, value: str) -> Segment:
        if value not in self.analyses:
            raise build_unknown_name_error("segment", value, self.analyses)
        return self.analyses[value]

    @cached_property
    def beaten_in(self) -> dict[str, list[str]]:
        """For each arm that all segments have, the segments in which another arm beats it."""
        decisions = {
            value: dict(zip(analysis.log.names, analysis.decisions, strict=True))
            for value, analysis in self.analyses.items()
        }
        first = next(iter(decisions.values()))
        common_arms = [arm for arm in first if all(arm in by_arm for by_arm in decisions.values())]
        return {
            arm: [value for value, by_arm in decisions.items() if by_arm[arm] is Decision.BEATEN]
            for arm in common_arms
        }

    @property
    def best_differs(self) -> bool:
        """Whether no one arm can be the best everywhere, because each is beaten somewhere."""
        return len(self.beaten_in) > 1 and all(self.beaten_in.values())

    @cached_property
    def off_policy(self) -> ArmValues | None:
        return _estimate_off_policy(self.log)


type AnyFindings = Findings | SegmentFindings[Any]
