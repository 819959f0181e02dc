import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bandits.engine.timing_wheel import BLOCK_SIZE, PendingRewards, TimingWheel


@given(st.lists(st.tuples(st.integers(0, 80), st.integers(1, 80)), min_size=1, max_size=30))
def test_each_reward_is_popped_once_in_its_block_and_in_push_order(entries):
    entries = sorted(entries)  # (the block in which it is pushed, its delay in blocks)
    wheel, popped = TimingWheel(), []
    for block in range(161):
        popped += [(block, cell) for part in wheel.pop_block(block) for cell in part.cells.tolist()]
        for index, (push_block, delay) in enumerate(entries):
            if push_block == block:
                due_round = (block + delay) * BLOCK_SIZE + 1
                pending = PendingRewards(
                    np.array([due_round]), np.array([index]), np.ones(1), np.ones((1, 0))
                )
                wheel.push(pending, block)
    assert popped == sorted((push_block + delay, index) for index, (push_block, delay) in enumerate(entries))
