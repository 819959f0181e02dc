"""A row for each visitor or event."""

from bandits.logs.inference.candidates import Candidates
from bandits.logs.inference.layouts.reading import Reading
from bandits.logs.schema import Layout


def detect_course_log(candidates: Candidates) -> list[Reading]:
    """No header: the arm, the click, then any features."""
    table, (arm, reward, *others) = candidates.table, candidates.profiles
    if table.has_header or {"arm", "reward"} & candidates.explicit_roles.keys() or not reward.is_numeric:
        return []
    is_pair = all(other.name == table.part_column_name for other in others)
    return [Reading(Layout.EVENTS, arm, reward)] if is_pair or (reward.is_binary and arm.has_repeats) else []


def detect_events(candidates: Candidates) -> list[Reading]:
    readings = [Reading(Layout.EVENTS, arm, reward) for arm, reward in candidates.pairs]
    with_repeats = [reading for reading in readings if reading.arm.has_repeats]
    return with_repeats or [reading for reading in readings if not reading.arm.is_numeric] or readings
