"""One detector for each layout, and the choice among the readings that they propose."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from bandits.core.errors import InputError
from bandits.logs.inference.ambiguity import Ambiguity, Choice
from bandits.logs.inference.candidates import Candidates
from bandits.logs.inference.layouts.events import detect_course_log, detect_events
from bandits.logs.inference.layouts.outcome_counts import detect_outcome_counts
from bandits.logs.inference.layouts.reading import Reading
from bandits.logs.inference.layouts.summaries import detect_summaries, detect_unnamed_summaries
from bandits.logs.inference.layouts.totals import detect_other_totals, detect_totals
from bandits.logs.inference.profile import Profile
from bandits.logs.io.table import NONE
from bandits.logs.labels import quote_list
from bandits.logs.names import Hint
from bandits.logs.schema import Layout

__all__ = ["Reading", "choose_reading"]

_MAX_DESCRIBED_COLUMNS = 6


def choose_reading(candidates: Candidates, other_arm_choices: Sequence[Choice] = ()) -> Reading:
    """The one reading that fits. `other_arm_choices` are ways to find the arms that are not a column."""
    readings = _list_readings(candidates)
    if (stated := candidates.options.layout) is not None:
        readings = _keep_layout(readings, Layout(stated))
    if not readings:
        raise InputError(
            f"The log needs a column for the arm and one for the outcome, but "
            f"{quote_list(candidates.table.header, 8)} hold no such pair. If they do, set arm_column and "
            f"reward_column."
        )
    arms = list(dict.fromkeys(reading.arm for reading in readings))
    rewards = list(dict.fromkeys(reading.reward for reading in readings))
    if len(arms) > 1 or other_arm_choices:
        choices = [Choice(f"{arm} is the arm", {"arm_column": arm.reference}) for arm in arms]
        raise Ambiguity(
            f"Which column names the arm? It could be {_describe(arms)}.", [*other_arm_choices, *choices]
        )
    is_doubtful = rewards[0].has_hint(Hint.SIZE) and "reward" not in candidates.explicit_roles
    if (len(rewards) > 1 or is_doubtful) and not all(reading.spread for reading in readings):
        rewards.sort(key=lambda profile: not (profile.is_binary or profile.has_value_hint(Hint.REWARD)))
        choices = [
            Choice(f"{profile} is the outcome", {"reward_column": profile.reference}) for profile in rewards
        ]
        choices[:0] = [_describe_reading(reading) for reading in readings if reading.spread]
        raise Ambiguity(f"Which column holds the outcome? It could be {_describe(rewards)}.", choices)
    if len(readings) > 1 or not (readings[0].is_convincing or readings[0].count is None):
        text = f"What does a row stand for, with {rewards[0].describe()} as its outcome?"
        raise Ambiguity(text, [_describe_reading(reading) for reading in readings])
    return readings[0]


def _describe(profiles: Sequence[Profile]) -> str:
    return ", ".join(profile.describe() for profile in profiles[:_MAX_DESCRIBED_COLUMNS])


def _describe_reading(reading: Reading) -> Choice:
    reward, count, spread = reading.reward, reading.count, reading.spread
    if count is None:
        return Choice("each row is one visitor or event", {"impressions_column": NONE})
    options = {"impressions_column": count.reference}
    if spread is not None and reading.layout is Layout.SUMS:
        options |= {"reward_column": reward.reference, "squares_column": spread.reference}
        return Choice(f"{reward} is a sum over {count}, and {spread} its sum of squares", options)
    if spread is not None:
        options |= {"mean_column": reward.reference, "sd_column": spread.reference}
        return Choice(f"{reward} is a mean over {count}, and {spread} its standard deviation", options)
    labels = {
        Layout.EVENTS: f"the metric is {reward} over {count}",
        Layout.OUTCOME_COUNTS: f"{count} counts the visitors with each {reward}",
        Layout.TOTALS: f"{reward} of {count} converted",
        Layout.FAILURES: f"{reward} converted, and {count} did not",
    }
    return Choice(labels.get(reading.layout, f"{reward} is the share of {count} who converted"), options)


def _keep_layout(readings: list[Reading], layout: Layout) -> list[Reading]:
    """A stated layout overrides the detected one, as long as it takes the same columns."""
    if layout is Layout.EVENTS:
        return [reading for reading in readings if reading.layout is layout]
    needs_spread = layout in (Layout.SUMMARIES, Layout.SUMS)
    fitting = [reading for reading in readings if reading.count and bool(reading.spread) == needs_spread]
    if not fitting:
        raise InputError(
            f"No columns fit layout {layout.value!r}. Name them, starting with impressions_column.", "layout"
        )
    # One visitor's counts stay a ratio, whatever the options say.
    return [
        reading if reading.layout is Layout.EVENTS else replace(reading, layout=layout) for reading in fitting
    ]


def _list_readings(candidates: Candidates) -> list[Reading]:
    if readings := detect_course_log(candidates):
        return readings
    explicit_roles = candidates.explicit_roles
    if candidates.options.layout == Layout.EVENTS and not explicit_roles.get("impressions"):
        return detect_events(candidates)
    summaries = detect_summaries(candidates)
    counted = detect_outcome_counts(candidates)
    totals = [
        reading
        for reading in detect_totals(candidates)
        if not any(_is_same(reading, other) for other in counted)
    ]
    has_conversions = any(
        reading.is_convincing and reading.reward.has_hint(Hint.REWARD) for reading in totals
    )
    is_stated = any(explicit_roles.get(role) for role in ("mean", "sd", "squares"))
    if summaries and (is_stated or not has_conversions or summaries[0].layout is Layout.SUMS):
        return summaries
    totals = [*counted, *totals]
    if not any(reading.is_convincing for reading in totals) and "impressions" not in explicit_roles:
        others = detect_other_totals(candidates)
        if "reward" not in explicit_roles:
            totals += [*others, *detect_unnamed_summaries(candidates)]
        if not totals:
            _refuse_summed_amounts(candidates, others)
    if convincing := [reading for reading in totals if reading.is_convincing]:
        named = _filter_by_count(convincing, lambda count: count.has_hint(Hint.SIZE))
        disguised = _filter_by_count(totals, candidates.disguised_counts.__contains__)
        return named or list(dict.fromkeys([*convincing, *disguised]))
    events = detect_events(candidates)
    return [*totals, *(reading for reading in events if reading.arm.has_repeats or not totals)]


def _is_same(first: Reading, second: Reading) -> bool:
    return (first.arm, first.reward, first.count) == (second.arm, second.reward, second.count)


def _filter_by_count(readings: list[Reading], condition: Callable[[Profile], bool]) -> list[Reading]:
    return [reading for reading in readings if reading.count is not None and condition(reading.count)]


def _refuse_summed_amounts(candidates: Candidates, other_totals: list[Reading]) -> None:
    """Totals of an amount are no events, and do not show how much one visitor's amount varies."""
    counts = [
        profile for profile in candidates.measures if profile.has_hint(Hint.SIZE) and profile.is_large_count
    ]
    counts += candidates.disguised_counts
    for arm, reward in candidates.pairs if other_totals or counts else ():
        is_amount = reward.is_numeric and not reward.is_binary and reward not in counts
        if is_amount and candidates.find_grid(arm, reward, *counts).is_full:
            text = (
                f"The rows look like totals, but {reward.describe()} is no count of conversions. A sum hides "
                "how much its amounts vary, so amounts need a row for each visitor, or their standard "
                "deviation."
            )
            rewards = dict.fromkeys(reading.reward for reading in other_totals)
            choices = [
                Choice(f"{profile} is the outcome", {"reward_column": profile.reference})
                for profile in rewards
            ]
            if arm.has_repeats:
                choices.append(_describe_reading(Reading(Layout.EVENTS, arm, reward)))
            raise Ambiguity(text, choices)
