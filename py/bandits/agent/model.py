"""What an agent has learned. It changes deterministically, so other processes can replay its steps."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, repeat
from operator import attrgetter
from typing import Any, cast

import numpy as np

from bandits.agent import contexts, linear_state, resizing
from bandits.agent.live_policy import LivePolicy
from bandits.agent.missing_zeros import MissingZerosMonitor
from bandits.agent.records import Arm, ChoiceRecord, Context
from bandits.agent.scaling import RewardScale, is_scalable
from bandits.agent.settings import AgentSettings, validate_min_probability
from bandits.core.arrays import Floats
from bandits.core.errors import InputError
from bandits.logs.encoding import FeatureEncoder, FeatureRow, build_features
from bandits.policies import Policy, State
from bandits.policies.custom import OwnRule
from bandits.policies.greedy import GreedyPolicy
from bandits.policies.learner import Learner
from bandits.policies.linear import LinearPolicy
from bandits.policies.weights import RandomisedPolicy

_BLOCK_CELL_COUNT = 200_000  # choices × arms in one call of the policy
_MAX_ENCODED_VALUE = 1e6  # beyond this, a linear policy's updates lose all precision
_get_round = attrgetter("round")


@dataclass(slots=True)
class Step:
    """The input of one call to `Agent.choose`."""

    rewarded: list[ChoiceRecord]
    assumed_zeros: list[ChoiceRecord] | None = None
    """None unless the store was searched for overdue choices."""
    count: int = 0
    contexts: list[Context] | None = None


@dataclass(frozen=True)
class Objective:
    """The policy maximises sign × reward − cost. The field names are keys of the stored formats."""

    sign: float = 1.0
    costs: dict[str, float] = field(default_factory=dict)

    def compute_net_reward(self, arm: Arm, reward: Any) -> Any:
        return self.sign * reward - self.costs.get(str(arm), 0.0)


class AgentModel:
    """A learner, with the arms, the reward scale and the feature encoding that it runs on.

    Attributes:
        arms: The arms that can be chosen.
        learner_arms: The learner's arms. A policy needs two, so beside a sole arm it keeps a retired one.
        initial_arms: The arms that the agent was created with.
        retired_arms: Every arm that has ever been retired.
        learned_count: The number of the store's rewarded choices that have been learned.
        is_round_open: Whether the policy still has to observe the end of the last round.
        note_size: The length of the policy's notes, once it has made a choice.
        restart_round: The round in which the policy's memory was last reset. Notes up to it are stale.
    """

    def __init__(self, policy: Policy, arms: Sequence[Arm], settings: AgentSettings) -> None:
        validate_min_probability(settings.min_probability, arms)
        policy.validate_arm_count(len(arms))
        self.policy, self.settings = policy, settings
        self.arms = self.learner_arms = self.initial_arms = tuple(arms)
        self.retired_arms: tuple[Arm, ...] = ()
        self.objective: Objective | None = None
        self.encoder: FeatureEncoder | None = None
        self.scale = RewardScale() if settings.auto_scale and is_scalable(policy) else None
        self.monitor = MissingZerosMonitor()
        self.learned_count = self.note_size = self.restart_round = 0
        self.is_round_open = False
        self.reset_learner(feature_count=0)

    def reset_learner(self, feature_count: int, run: int = 0) -> None:
        settings, arm_count = self.settings, len(self.learner_arms)
        self.arm_indices = {arm: index for index, arm in enumerate(self.learner_arms)}
        forced_arm = self.arm_indices[self.arms[0]] if len(self.arms) == 1 else None
        policy = resizing.reindex_parameters(self.policy, self.initial_arms, self.learner_arms)
        if self.scale is not None:
            policy = self.scale.scale_policy(policy)
        self.live_policy = LivePolicy(policy, settings.min_probability, forced_arm)
        runs = range(run, run + 1)
        self.state = State(
            settings.seed, runs, arm_count, settings.horizon, settings.ties, binary=False, instant=False
        )
        self.state.features = feature_count
        self.learner = Learner(self.live_policy, self.state)

    @property
    def is_minimising(self) -> bool:
        return self.objective is not None and self.objective.sign < 0

    @property
    def reads_context(self) -> bool:
        return self.policy.needs_context or isinstance(self.policy, OwnRule)

    def parse_contexts(self, context: object, choice_count: int) -> list[Context] | None:
        """Raises `InputError` for any context that `apply_step` could not take."""
        feature_count = self.state.features
        if context is None and not (feature_count or self.policy.needs_context):
            return None
        named_rows = contexts.get_named_rows(context)
        if named_rows is not None and (self.encoder is not None or not feature_count):
            rows = contexts.parse_named_contexts(named_rows, choice_count, self.encoder)
            if self.reads_context:
                self._encode_named_rows(cast("list[FeatureRow]", rows))
            return rows
        if self.encoder is not None:
            names = ", ".join(self.encoder.names)
            raise InputError(
                f"context must map the features {names} to values; got {context!r:.60}.", "context"
            )
        is_width_fixed = feature_count or self.state.t
        return contexts.parse_numeric_contexts(
            context, choice_count, feature_count if is_width_fixed else None
        )

    def _encode_named_rows(self, rows: list[FeatureRow]) -> tuple[FeatureEncoder, Floats]:
        encoder = (self.encoder or FeatureEncoder(tuple(rows[0]))).extend(rows)
        if (
            self.state.t
            and 1 + len(encoder.columns) != self.state.features
            and not isinstance(self.policy, LinearPolicy)
        ):
            raise InputError(
                f"context adds a column for {encoder.columns[-1].feature!r:.40}, but an own rule's "
                "columns are fixed by its first choice. Pass it numbers, with no blanks.",
                "context",
            )
        matrix = encoder.build_matrix(build_features(rows, encoder.names), 0, len(rows))
        return encoder, matrix.clip(-_MAX_ENCODED_VALUE, _MAX_ENCODED_VALUE)

    def prepare_contexts(self, rows: list[Context] | None) -> Floats | None:
        """The matrix that the policy sees, after making its state as wide."""
        if rows is None:
            return None
        if isinstance(rows[0], list):
            matrix = np.array(rows, np.float64)
        elif self.reads_context:
            self.encoder, matrix = self._encode_named_rows(cast("list[FeatureRow]", rows))
        else:
            self.encoder = self.encoder or FeatureEncoder(tuple(rows[0]))
            return None
        self.set_feature_count(matrix.shape[1])
        return matrix

    def set_feature_count(self, feature_count: int) -> None:
        if feature_count == self.state.features:
            return
        if self.state.features and isinstance(self.policy, LinearPolicy):
            linear_state.extend_fits(self.state, feature_count, self.policy.ridge)
            self.note_size = feature_count
        else:
            self.reset_learner(feature_count)

    def apply_step(self, step: Step, ids: range, time: float) -> list[ChoiceRecord]:
        """Learn the step's rewards, and make its choices, which get `ids` and `time`."""
        self.learn_rewards(step)
        matrix = self.prepare_contexts(step.contexts)
        records: list[ChoiceRecord] = []
        while (done := len(records)) < step.count:
            if done:
                self._observe([], [])
            records += self._choose_block(
                ids[done:], time, None if matrix is None else matrix[done : done + 1]
            )
        if step.contexts is not None:
            for record, context in zip(records, step.contexts, strict=True):
                record.context = context
        return records

    def _choose_block(self, ids: range, time: float, context: Floats | None) -> list[ChoiceRecord]:
        """One choice, or as many of `ids` as the policy can make in one call."""
        first_round = self.state.t + 1
        if len(ids) > 1 and self.learner.can_choose_ahead(while_rewards_arrive=False):
            cells, notes = self.learner.choose_ahead(min(len(ids), _BLOCK_CELL_COUNT // self.state.arms))
            cells, notes = cells[:, 0], notes[:, 0]
        else:
            cells, notes = self.learner.choose(context)
        self.is_round_open, self.note_size = True, notes.shape[1]
        distribution = self.live_policy.distribution
        posterior = distribution if isinstance(distribution, bytes) else None
        propensities: Iterable[float | None] = repeat(None)
        if isinstance(distribution, np.ndarray):
            by_round = distribution.reshape(-1, self.state.arms)
            propensities = by_round[np.arange(len(by_round)), cells].tolist()
        # Tuples of floats, unlike lists, cost the garbage collector nothing.
        note_rows = zip(*notes.T.tolist(), strict=True) if self.note_size else repeat(())
        rows = zip(cells.tolist(), ids, count(first_round), note_rows, propensities, strict=False)
        arms = self.learner_arms
        return [
            ChoiceRecord(arms[index], choice_id, round, note, time, propensity, posterior, index, None, None)
            for index, choice_id, round, note, propensity in rows
        ]

    def learn_rewards(self, step: Step) -> None:
        """End the last round, with the rewards that have arrived since."""
        monitor, records = self.monitor, step.rewarded
        self.learned_count += len(records)
        monitor.add_rewarded(records, self.state.t)
        if monitor.assumed_zero_round:
            # A zero for an overdue choice confirms what was learned already.
            records = [
                record for record in records if record.reward or record.round > monitor.assumed_zero_round
            ]
        if step.assumed_zeros is not None:
            monitor.checked_round = self.state.t
            if step.assumed_zeros:
                monitor.assumed_zero_round = step.assumed_zeros[-1].round
                records = records + step.assumed_zeros
        if self.retired_arms:
            records = [record for record in records if record.arm in self.arm_indices]
        if len(records) > 1:
            records = sorted(records, key=_get_round)
        rewards = [record.reward or 0.0 for record in records]
        if self.objective is not None:
            rewards = [
                self.objective.compute_net_reward(record.arm, record.reward or 0.0) for record in records
            ]
        if records or self.is_round_open:
            self._observe(records, rewards)

    def _observe(self, records: list[ChoiceRecord], rewards: list[float]) -> None:
        arm_indices, reward_array = self.arm_indices, np.array(rewards, np.float64)
        cells = np.array([arm_indices[record.arm] for record in records], np.intp)
        if self.scale is not None:
            self.update_scale(reward_array)
        if self.restart_round:
            # The policy cannot read a note from before its restart, so those rewards are only counted.
            stale_count = bisect_right(records, self.restart_round, key=_get_round)
            np.add.at(self.state.counts[0], cells[:stale_count], 1)
            np.add.at(self.state.sums[0], cells[:stale_count], reward_array[:stale_count])
            records, cells, reward_array = (
                records[stale_count:],
                cells[stale_count:],
                reward_array[stale_count:],
            )
        self.learner.observe(cells, reward_array, self._build_notes(records))
        self.is_round_open = False

    def _build_notes(self, records: list[ChoiceRecord]) -> Floats:
        size = self.note_size
        if self.encoder is None:
            notes = [record.note for record in records]
        else:
            # A linear policy's note is its context, which may have gained columns since.
            notes = [[*record.note, *repeat(0.0, size - len(record.note))] for record in records]
        return np.fromiter(chain.from_iterable(notes), np.float64).reshape(len(records), size)

    def update_scale(self, rewards: Floats) -> None:
        if self.scale is None:
            return
        was_scaled = bool(self.scale.applied_spread)
        self.scale.add_rewards(rewards)
        if self.scale.update_applied_scale(self.policy):
            scaled_policy = self.scale.scale_policy(self.policy).fit(self.state.arms, self.state.horizon)
            self.live_policy.inner = scaled_policy
            if not was_scaled and isinstance(scaled_policy, GreedyPolicy):
                scaled_policy.start(self.state)  # its memory starts from the scaled `initial`

    def add_arm(self, arm: Arm) -> None:
        validate_min_probability(self.settings.min_probability, (*self.arms, arm))
        self.arms = (*self.arms, arm)
        if arm not in self.learner_arms:
            self._resize_learner((*self.learner_arms, arm))
        self._drop_retired_arm()

    def retire_arm(self, arm: Arm) -> None:
        self.arms = tuple(name for name in self.arms if name != arm)
        self.retired_arms = tuple(dict.fromkeys((*self.retired_arms, arm)))
        self._drop_retired_arm()

    def _drop_retired_arm(self) -> None:
        if len(self.arms) == 1:
            self._resize_learner(self.learner_arms)
        else:
            self._resize_learner(tuple(arm for arm in self.learner_arms if arm in self.arms))

    def _resize_learner(self, learner_arms: tuple[Arm, ...]) -> None:
        """`learner_arms` differs from today's by at most one arm."""
        source, source_arms = self.state, self.learner_arms
        self.learner_arms = learner_arms
        self.reset_learner(source.features)
        new_indices = np.array([self.arm_indices.get(arm, -1) for arm in source_arms], np.intp)
        resizing.transfer_counts(source, self.state, new_indices)
        policy = self.live_policy.inner
        if policy.get_active_arms(self.state) is None:
            resizing.transfer_memory(source, self.state, new_indices)
        else:
            # An elimination may rest on a comparison with the retired arm, so every arm is active again.
            self.restart_round = self.state.t
        if isinstance(policy, OwnRule):
            self.restart_round = self.state.t  # its notes may have a value for each arm
        if isinstance(policy, RandomisedPolicy):
            self.state.memory.chances = policy.compute_sampling_probabilities(self.state)
