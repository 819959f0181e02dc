"""The replay figure's settings, and its work: read the log, then replay it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bandits.core.errors import InputError
from bandits.core.scheduler import map_progress, run_to_completion
from bandits.environments.delays import Delay
from bandits.figures import (
    Controls,
    Entry,
    Group,
    IntegerField,
    Node,
    Note,
    experiments,
    setting,
)
from bandits.figures.editors import delay, rules, totals
from bandits.figures.editors.sources import LogFigure, LogSettings, source_setting
from bandits.figures.experiment_settings import (
    PolicySettings,
    delay_setting,
    policies_setting,
    seed_setting,
)
from bandits.figures.kinds.replay.nodes import build_arm_nodes, build_result_nodes, build_verdict_nodes
from bandits.logs import Log
from bandits.off_policy.replay import DEFAULT_POLICIES, DEFAULT_RUNS, MAX_RUNS, ReplayResult, stream_replay
from bandits.off_policy.replay.report import describe_log
from bandits.off_policy.replay.runner import ReplayCache
from bandits.off_policy.replay.settings import substitute_bounded_policies
from bandits.policies import Policy

_READING_SHARE = 0.1  # of the progress bar


@dataclass(frozen=True)
class ReplayState:
    """The partial result. An error is shown beside the controls that can resolve it."""

    log: Log | None = None
    replay: ReplayResult | None = None
    error: InputError | None = None


class ReplaySettings(PolicySettings, LogSettings):
    source: str = source_setting("headlines-1")
    policies: tuple[Policy, ...] = policies_setting(list(DEFAULT_POLICIES))
    runs: int = setting("runs", IntegerField(DEFAULT_RUNS, 1, MAX_RUNS, label="The number of replays"))
    seed: int = seed_setting()
    delay: Delay = delay_setting()

    @property
    def log_seed(self) -> int:
        return self.seed


class ReplayFigure(LogFigure[ReplaySettings, ReplayState]):
    settings_type = ReplaySettings

    def __init__(self) -> None:
        super().__init__()
        self._cache: ReplayCache = {}

    def validate_settings(self, settings: ReplaySettings) -> ReplaySettings:
        rules.validate_policy_count(settings.policies)
        return super().validate_settings(settings)

    def apply_control(self, settings: ReplaySettings, key: str, value: Any) -> ReplaySettings:
        if key.startswith(delay.DELAY_KEY_PREFIX):
            arm_count = len(run_to_completion(self.read_log(settings)).names)
            resized = delay.resize_delay(settings.delay, arm_count)
            return replace(settings, delay=delay.apply_delay_control(resized, key, value, arm_count))
        if key.startswith(experiments.POLICY_KEY_PREFIX):
            return experiments.apply_policy_control(settings, key, value)
        return super().apply_control(settings, key, value)

    def apply_action(self, settings: ReplaySettings, action: str) -> ReplaySettings:
        if action in totals.GRID_ACTIONS:
            return super().apply_action(settings, action)
        return rules.apply_policy_action(settings, action)

    def compute_results(self, settings: ReplaySettings) -> Iterator[tuple[float, ReplayState]]:
        log = None
        try:
            log = yield from map_progress(
                self.read_log(settings), lambda progress: (_READING_SHARE * progress, ReplayState())
            )
            resized = delay.resize_delay(settings.delay, len(log.names))
            policies = substitute_bounded_policies([policy.full_spec for policy in settings.policies], log)
            for result in stream_replay(
                log, policies, runs=settings.runs, seed=settings.seed, delay=resized, kept=self._cache
            ):
                yield 1 - (1 - _READING_SHARE) * (1 - result.progress), ReplayState(log, result)
        except InputError as error:
            yield 1.0, ReplayState(log, error=error.with_traceback(None))

    def get_exports(self, settings: ReplaySettings, result: ReplayState) -> Mapping[str, Callable[[], str]]:
        if not result.replay:
            return {}
        return {"replay.csv": result.replay.to_csv, **self.get_schema_exports(settings)}

    def build_nodes(self, settings: ReplaySettings, result: ReplayState) -> list[Node]:
        nodes = self.build_source_controls(settings, result.error)
        if result.replay:
            nodes += build_verdict_nodes(result.replay)
        elif not result.error:
            nodes.append(Note("Reading the log…"))
        if result.log:
            nodes.append(Note(describe_log(result.log)))
        nodes.append(_build_editors(settings, result))
        if result.replay:
            nodes += build_result_nodes(result.replay)
        if result.log:
            nodes += build_arm_nodes(result.log)
        return nodes


def _build_editors(settings: ReplaySettings, state: ReplayState) -> Group:
    rates = state.log.rates if state.log else np.zeros(2)
    resized_delay = delay.resize_delay(settings.delay, len(rates))
    matches = state.replay.matches if state.replay else 1000
    feedback = delay.build_delay_editor(resized_delay, rates, matches)
    if not resized_delay.is_instant:
        feedback.append(
            Note("Here a round is a matched event, and arms are lettered in the order of the table.")
        )
    replays = Entry("runs", "Replays", f"{settings.runs:,}", keyboard="numeric")
    return Group(
        "Rules, delays and replays",
        [
            *rules.build_policy_editor(settings.policies),
            *feedback,
            Controls([replays, experiments.build_seed_entry(settings.seed)]),
        ],
        folded=True,
    )
