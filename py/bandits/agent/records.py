"""One choice: what the caller sees of it, and the record that a store keeps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, override

from bandits.agent.propensities import EncodedPosterior, compute_distribution, compute_propensities
from bandits.logs.encoding import FeatureRow

type Arm = str | int
type Context = FeatureRow | list[float]


class Choice:
    """The arm to show to one visitor. It unpacks as `arm, id`.

    Attributes:
        arm: The name of the arm.
        id: An integer below 2⁵³, to pass to `Agent.reward`, as a number or as text.
    """

    __slots__ = ("arm", "id")

    def __init__(self, arm: Any, id: int) -> None:
        self.arm = arm
        self.id = id

    @property
    def probability(self) -> float | None:
        """The probability that this arm had of being chosen. None for an own rule that cannot state it."""
        return None

    def _asdict(self) -> dict[str, Any]:
        return {"arm": self.arm, "id": self.id}

    def __iter__(self) -> Iterator[Any]:
        return iter((self.arm, self.id))

    def __getitem__(self, index: int) -> Any:
        return (self.arm, self.id)[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Choice | tuple) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return f"Choice(arm={self.arm!r}, id={self.id}, probability={self.probability})"


@dataclass(slots=True, eq=False, repr=False)
class ChoiceRecord(Choice):
    """It is also what `Agent.choose` returns: a second object would slow a batch by a fifth."""

    arm: Any
    id: int
    round: int
    note: Sequence[float]
    """What `Policy.note` returned, for `Policy.learn`."""
    time: float = 0.0
    """Seconds since 1970."""
    propensity: float | None = None
    posterior: EncodedPosterior | None = None
    """If set, `propensity` is not computed yet, and follows from this and `arm_index`."""
    arm_index: int = 0
    context: Context | None = None
    reward: float | None = None

    @property
    @override
    def probability(self) -> float | None:
        if (posterior := self.posterior) is not None:
            return compute_distribution(posterior)[self.arm_index]
        return self.propensity


def resolve_probabilities(records: Sequence[ChoiceRecord]) -> None:
    """Compute the `propensity` of each record that has a `posterior` instead."""
    deferred = [(record, posterior) for record in records if (posterior := record.posterior) is not None]
    propensities = compute_propensities(
        [posterior for _, posterior in deferred], [record.arm_index for record, _ in deferred]
    )
    for (record, _), propensity in zip(deferred, propensities, strict=True):
        record.propensity = propensity
        record.posterior = None
