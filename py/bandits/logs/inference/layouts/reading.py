"""What a layout detector proposes."""

from dataclasses import dataclass

from bandits.logs.inference.profile import Profile
from bandits.logs.schema import Layout


@dataclass(frozen=True)
class Reading:
    """A layout, and the columns that it needs."""

    layout: Layout
    arm: Profile
    reward: Profile
    count: Profile | None = None
    """In events, a ratio's denominator."""
    spread: Profile | None = None
    is_convincing: bool = False
    """Whether the table's structure or names rule out reading each row as one event."""
