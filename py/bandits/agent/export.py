"""An agent's history as a `Log` or as CSV."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from operator import attrgetter

import numpy as np

from bandits.agent.missing_zeros import MISSING_ZEROS_ADVICE
from bandits.agent.model import AgentModel
from bandits.agent.records import ChoiceRecord, resolve_probabilities
from bandits.agent.sessions import AgentData
from bandits.core.errors import InputError
from bandits.core.formatting import format_count
from bandits.logs import Direction, Log, Metric, MetricValues
from bandits.logs.encoding import FeatureValue, build_features
from bandits.views.tables import render_csv

_SECONDS_PER_DAY = 86_400
_CSV_COLUMNS = ("time", "arm", "reward", "propensity")


def select_records(data: AgentData) -> tuple[list[ChoiceRecord], list[str]]:
    """The choices to export, in the order in which they were made, and notes on those left out."""
    records, notes = sorted([*data.history, *data.unlearned], key=attrgetter("round")), []
    if not records:
        raise InputError("There is no log to export: no choice has a reward yet.")
    if data.model.monitor.is_assuming_zeros and all(record.reward for record in records):
        raise InputError(
            f"The log would hold only successes, since no zero was reported. {MISSING_ZEROS_ADVICE}"
        )
    if dropped_count := data.model.learned_count - len(data.history):
        notes.append(
            f"The agent no longer holds its first {format_count(dropped_count, 'reward')} (max_history)."
        )
    if data.pending:
        notes.append(f"Left out {format_count(len(data.pending), 'choice')} with no reward yet.")
    if data.pending and data.model.settings.has_finite_window:
        closed = [record for record in records if record.round < data.pending[0].round]
        # Inside the window, the successes are known sooner than the zeros, which would inflate every mean.
        if 0 < len(closed) < len(records) and all(record.reward for record in records[len(closed) :]):
            notes.append(
                f"Left out {format_count(len(records) - len(closed), 'reward')} still inside reward_window."
            )
            records = closed
    resolve_probabilities(records)
    if not all(record.propensity for record in records):
        notes.append("Some choices have no known probability, so the log has no propensities.")
    return records, notes


def _get_feature_rows(records: Sequence[ChoiceRecord]) -> tuple[list[Mapping[str, FeatureValue]], list[str]]:
    """Each record's features, and all their names. The numbers of a plain context are x1, x2 and so on."""
    rows: list[Mapping[str, FeatureValue]] = []
    for record in records:
        if isinstance(record.context, list):
            rows.append({f"x{number}": value for number, value in enumerate(record.context, 1)})
        else:
            rows.append(record.context or {})
    return rows, list(dict.fromkeys(name for row in rows for name in row))


def build_log(records: Sequence[ChoiceRecord], notes: Sequence[str], model: AgentModel) -> Log:
    codes: dict[str, int] = {}
    arm = np.array([codes.setdefault(str(record.arm), len(codes)) for record in records], np.intp)
    propensities = np.array([record.propensity for record in records], np.float64)
    rewards = np.array([record.reward for record in records], np.float64)
    direction = Direction.LOWER if model.is_minimising else Direction.HIGHER
    return Log.from_arrays(
        list(codes),
        arm,
        rewards,
        np.ones(len(records)),
        np.minimum(propensities, 1.0) if (propensities > 0).all() else None,
        np.array([record.time for record in records], np.float64) / _SECONDS_PER_DAY,
        has_dates=True,
        features=build_features(*_get_feature_rows(records)),
        notes=tuple(notes),
        metrics=(MetricValues(Metric("reward", direction=direction), rewards),),
    )


def format_csv(records: Sequence[ChoiceRecord]) -> str:
    feature_rows, names = _get_feature_rows(records)
    has_propensities = all(record.propensity for record in records)
    header = [*_CSV_COLUMNS[: None if has_propensities else -1]]
    header += [f"context_{name}" if name in _CSV_COLUMNS else name for name in names]
    rows = []
    for record, features in zip(records, feature_rows, strict=True):
        row: list[object] = [datetime.fromtimestamp(record.time, UTC).isoformat(), record.arm, record.reward]
        if has_propensities:
            row.append(record.propensity)
        rows.append([*row, *map(features.get, names)])
    return render_csv(header, rows)
