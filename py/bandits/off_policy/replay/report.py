"""A replay in words and tables, the same for the page, the terminal and a notebook."""

from bandits.abtest.summaries import compute_adjusted_means, has_constant_split
from bandits.core.formatting import choose_decimals, format_list, format_percent, format_signed
from bandits.logs import Log
from bandits.logs.units import MetricFormatter
from bandits.off_policy.replay.outcomes import ReplayData, ReplayOutcome
from bandits.off_policy.replay.verdict import (
    MIN_RELATIVE_GAIN,
    Verdict,
    VerdictKind,
    count_expected_clicks,
    decide_verdict,
)
from bandits.off_policy.replay.whole_traffic import UPDATE_COUNT
from bandits.views.blocks import Table


def build_report_parts(data: ReplayData) -> list[str | Table]:
    return [
        describe_verdict(data),
        *describe_whole_traffic(data),
        build_policy_table(data),
        *build_notes(data),
        describe_log(data.log),
        build_arm_table(data.log),
    ]


def describe_log(log: Log) -> str:
    return " ".join([log.summary(), *log.notes])


def build_arm_table(log: Log) -> Table:
    formatter = MetricFormatter(log)
    means = compute_adjusted_means(log).tolist()
    rows = [
        [name, f"{count:,}", format_percent(count / log.events, 1), formatter.format_mean(mean)]
        for name, count, mean in zip(log.names, log.counts.tolist(), means, strict=True)
    ]
    caption = "The arms in the log"
    if not has_constant_split(log):
        caption += ", compared within periods" if log.periods.any() else ", weighted"
    return Table(caption, ["Arm", "Events", "Share", "Mean reward"], rows)


def build_policy_table(data: ReplayData) -> Table:
    formatter = MetricFormatter(data.log)
    rows = [
        [
            outcome.label,
            f"{outcome.matches:,}",
            formatter.format_estimate(outcome.mean_reward),
            formatter.format_difference(outcome.lift.mean),
            formatter.format_interval(outcome.lift),
        ]
        for outcome in data
    ]
    columns = ["Rule", "Matches", "Mean reward", "Lift", "95% interval of the lift"]
    return Table(describe_baseline(data), columns, rows)


def describe_baseline(data: ReplayData) -> str:
    log_mean = MetricFormatter(data.log).format_mean(data.events.log.mean_reward)
    return f"Each rule against the log's own mean reward of {log_mean}"


def describe_verdict(data: ReplayData) -> str:
    verdict = decide_verdict(data)
    label, interval = verdict.outcome.label, MetricFormatter(data.log).format_interval(verdict.lift)
    policy_count = len(data.outcomes)
    adjusted_label = f"{label}, allowing for {policy_count} rules," if policy_count > 1 else label
    match verdict.kind:
        case VerdictKind.TOO_FEW_CLICKS:
            click_count = round(count_expected_clicks(data))
            clicks = "one click" if click_count <= 1 else f"{click_count} clicks"
            return (
                f"This log is too small to tell: a replay matches about {clicks}, too little to rank the "
                "rules."
            )
        case VerdictKind.SINGLE_RUN:
            return (
                "One run gives no interval, so it cannot tell whether a rule beats the log's own allocation."
            )
        case VerdictKind.ONLY_UNIFORM:
            return "The log's own split was even, so Uniform does just what it did."
        case VerdictKind.POLICY_WINS:
            return _describe_win(data, verdict)
        case VerdictKind.TIE:
            return (
                f"It is a tie: no rule would have gained even {MIN_RELATIVE_GAIN:.0%} on the log's own "
                f"allocation. The lift of {adjusted_label} lies within {interval}."
            )
        case VerdictKind.INCONCLUSIVE:
            return (
                "This log is too small to tell whether a rule would beat its own allocation: the lift of "
                f"{adjusted_label} could be anywhere from {interval}."
            )
        case VerdictKind.LOG_WINS:
            return (
                f"The log's own allocation did better than every rule that learns. The nearest, {label}, "
                f"has a lift of {interval}."
            )


def _describe_win(data: ReplayData, verdict: Verdict) -> str:
    formatter, winner = MetricFormatter(data.log), verdict.outcome
    verb = "cost" if data.log.lower_is_better else "earned"
    text = (
        f"Over {data.matches:,} matched events, {winner.label} would have {verb} "
        f"{formatter.format_mean(winner.mean_reward.mean)} against the log's "
        f"{formatter.format_mean(data.events.log.mean_reward)}, "
        f"a lift of {formatter.format_interval(verdict.lift)}."
    )
    if verdict.close_rivals:
        labels = [outcome.label for outcome in (winner, *verdict.close_rivals)]
        text += f" {format_list(labels)} are too close to call."
    return text


def build_notes(data: ReplayData) -> list[str]:
    notes = [data.events.explanation]
    if scaled := [_describe_scaling(outcome) for outcome in data if outcome.scaled]:
        notes.append(
            f"Rewards are not between 0 and 1, so rules are scaled to their spread: {format_list(scaled)}."
        )
    if not data.settings.delay.is_instant:
        notes.append(f"Feedback has the delay {data.settings.delay.description}, counted in matched events.")
    idle_labels = [outcome.label for outcome in data if _has_eliminated_nothing(outcome)]
    if idle_labels and data.progress == 1:
        notes.append(
            f"{format_list(idle_labels)} dropped hardly any arm, and so split the events evenly. Elimination "
            "rules need large gaps or far more events; on click-sized rates they rarely drop anything."
        )
    return notes


def _describe_scaling(outcome: ReplayOutcome) -> str:
    values = ", ".join(f"{name} = {value:g}" for name, value in outcome.scaled.items())
    return f"{outcome.label} ({values})"


def _has_eliminated_nothing(outcome: ReplayOutcome) -> bool:
    is_even = float(outcome.shares.max()) < 1.05 / len(outcome.shares)
    return outcome.eliminated is not None and outcome.eliminated < 0.5 and is_even


def describe_whole_traffic(data: ReplayData) -> list[str]:
    gain, log = data.whole_traffic, data.log
    if gain is None:
        return []
    decimals = min(2, choose_decimals(max(abs(gain.low), abs(gain.high))))
    unit = " conversions" if log.is_binary else ""
    change = (
        f"{format_signed(gain.mean, decimals)}{unit} "
        f"(95% range {format_signed(gain.low, decimals)} to {format_signed(gain.high, decimals)})"
    )
    if total := log.totals.sum():
        change += f", or {format_signed(100 * gain.mean / abs(total), 1)}%"
    return [
        f"Over all {log.events:,} events, Thompson sampling would have changed the total by about {change}. "
        f"That is no replay, but a simulation on rates drawn from each arm's posterior, with {UPDATE_COUNT} "
        "updates."
    ]
