"""`analyse`: validates its arguments, and builds a result for the log or for each segment."""

from dataclasses import replace
from typing import TypedDict, Unpack, overload

from bandits.abtest.metric_analysis import MetricData
from bandits.abtest.result import Analysis, Segments
from bandits.abtest.settings import AnalysisSettings, Shares, build_rule, parse_min_lift, parse_shares
from bandits.abtest.summaries import Strata
from bandits.core.errors import InputError
from bandits.logs import Log, is_control_name, quote_list, quote_text
from bandits.logs.checks import validate_comparable, validate_log, validate_single_test
from bandits.stats.stopping import DEFAULT_ALPHA

MAX_SEGMENTS = 5_000


class _Options(TypedDict, total=False):
    control: str | None
    planned: bool
    split: Shares | None
    horizon: int | str | None
    alpha: float | str
    min_lift: float | str | None


@overload
def analyse(log: Log, *, by: str | int, **options: Unpack[_Options]) -> Segments: ...
@overload
def analyse(log: Log, *, by: str | int | None = ..., **options: Unpack[_Options]) -> Analysis | Segments: ...
def analyse(
    log: Log,
    *,
    control: str | None = None,
    planned: bool = False,
    split: Shares | None = None,
    by: str | int | None = None,
    horizon: int | str | None = None,
    alpha: float | str = DEFAULT_ALPHA,
    min_lift: float | str | None = None,
) -> Analysis | Segments:
    """Say which arm to ship, and how certain that is. It is safe to call every day.

    Args:
        log: From `read_log`, `Log.from_events` or `Log.from_totals`.
        control: The arm to compare with. By default one named like a control, or else the first.
        planned: Whether this is the one look that you planned. It then gives the textbook interval.
        split: The intended shares, such as `[90, 10]` with the control first, or by name. By default even.
        by: A column of the log's table. The result is then `Segments`, with an analysis for each value.
        horizon: The visitors that you planned, in all arms, chosen before you saw any data. Intervals are
            narrowest there, and still hold at every look.
        alpha: The probability of a false claim, such as `0.05` or `"5%"`.
        min_lift: The smallest relative lift worth having, such as `0.02` or `"2%"`. It ends a flat test.

    Raises:
        InputError: An argument is invalid, or the arms cannot be compared.

    Examples:
        >>> result = analyse(Log.from_totals({"old": (90, 3000), "new": (150, 3000)}))
        >>> [(row["arm"], row["vs_control"], row["ship"]) for row in result.rows()]
        [('old', None, None), ('new', 'better', 'yes')]
    """
    validate_log(log, "analyse")
    settings = AnalysisSettings(build_rule(planned, horizon, alpha), parse_min_lift(min_lift))
    control_name = None if control is None else _find_arm(str(control), log)
    column = log.test_column if by is None else by
    if column is None:
        validate_comparable(log)
        return _build_analysis(log, control_name, split, settings)
    return _build_segments(log, column, control_name, split, settings)


def _build_segments(
    log: Log, column: str | int, control_name: str | None, split: Shares | None, settings: AnalysisSettings
) -> Segments:
    labels = log.get_labels(column)
    is_test_column = labels.name == log.test_column
    if not is_test_column:
        validate_single_test(log)
    if len(labels.values) > MAX_SEGMENTS:
        raise InputError(
            f"by={quote_text(labels.name)} has {len(labels.values):,} values; the limit is {MAX_SEGMENTS:,}.",
            "by",
        )
    parts = log.split(column)
    usable = {value: part for value, part in parts.items() if len(part.names) > 1}
    if not usable:
        raise InputError(f"No value of by={quote_text(labels.name)} has two arms to compare.", "by")
    analyses = {}
    for value, part in usable.items():
        rule = settings.rule
        if rule.horizon is not None and not is_test_column:  # segments share the visitors of one test
            rule = replace(rule, horizon=max(1, round(rule.horizon * part.events / log.events)))
        part_settings = replace(settings, rule=rule, segment_count=len(usable))
        analyses[value] = _build_analysis(part, control_name, split, part_settings)
    return Segments(log, labels.name, analyses, [value for value in parts if value not in usable])


def _find_arm(name: str, log: Log) -> str:
    def normalise(text: str) -> str:
        return " ".join(text.casefold().split())

    if name in log.names:
        return name
    for candidate in log.names:
        if normalise(candidate) == normalise(name):
            return candidate
    raise InputError(
        f"control={quote_text(name)} names no arm. The arms are {quote_list(log.names, 12)}.", "control"
    )


def _build_analysis(
    log: Log, control_name: str | None, split: Shares | None, settings: AnalysisSettings
) -> Analysis:
    names = log.names
    control = min(
        range(len(names)), key=lambda arm: (names[arm] != control_name, not is_control_name(names[arm]))
    )
    if split is not None:
        control_first = [names[control], *names[:control], *names[control + 1 :]]
        shares = parse_shares(split, control_first)[[control_first.index(name) for name in names]]
        settings = replace(settings, intended_shares=shares)
    strata = Strata.from_log(log)
    data = tuple(MetricData(log, values, strata) for values in log.metrics)
    for metric_data in data:
        metric_data.validate_covariate(control, settings.segment_count)
    return Analysis(log, control, settings, data)
