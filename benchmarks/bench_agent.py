"""A live Thompson agent on five arms: one choice and its reward, in memory and through a store."""

import tempfile
import time
from functools import partial
from pathlib import Path

from mabwiser.mab import MAB, LearningPolicy
from river import bandit, proba

import bandits
from report import Measurement, measure_seconds
from support.agent_workers import run_kill_trial

ARMS = list("abcde")
REWARDS = {arm: [int(visit % (9 + index) == 0) for visit in range(1000)] for index, arm in enumerate(ARMS)}
REPEAT_COUNT = 7


def run_agent(batch_count, batch_size, store=None):
    agent = bandits.Agent("thompson", ARMS, store=store)
    for batch in range(batch_count):
        for visit, choice in enumerate(
            agent.choose(batch_size) if batch_size > 1 else [agent.choose()], batch
        ):
            agent.reward(choice.id, REWARDS[choice.arm][visit % 1000])


def run_mabwiser(choice_count):
    model = MAB(ARMS, LearningPolicy.ThompsonSampling())
    model.fit(ARMS, [0] * len(ARMS))
    for visit in range(choice_count):
        arm = model.predict()
        model.partial_fit([arm], [REWARDS[arm][visit % 1000]])


def run_river(batch_count, batch_size):
    model = bandit.ThompsonSampling(reward_obj=proba.Beta(), seed=0)
    for batch in range(batch_count):
        for visit, arm in enumerate([model.pull(ARMS) for _ in range(batch_size)], batch):
            model.update(arm, REWARDS[arm][visit % 1000])


def measure_microseconds(work, choice_count):
    return 1e6 * measure_seconds(work, REPEAT_COUNT, time.process_time) / choice_count


def measure_in_memory():
    microseconds = measure_microseconds(partial(run_agent, 10_000, 1), 10_000)
    rival = measure_microseconds(partial(run_mabwiser, 10_000), 10_000)
    yield Measurement("One at a time", microseconds, "µs", rival, "MABWiser", target=1 / 3)
    microseconds, rival = (
        measure_microseconds(partial(run, 100, 1000), 100_000) for run in (run_agent, run_river)
    )
    yield Measurement("In batches of 1,000", microseconds, "µs", rival, "river", target=1 / 5)


def measure_store():
    with tempfile.TemporaryDirectory() as directory:
        start = time.process_time()
        run_agent(10_000, 1, Path(directory, "single.db"))
        yield Measurement("CPU time through a store, one process", 100 * (time.process_time() - start), "µs")
        trial = run_kill_trial(Path(directory, "shared.db"), choice_count=100_000, kill_count=40)
    label = f"Four processes, {trial.kill_count} kills: {trial.choice_count / trial.seconds:,.0f} choices/s"
    yield Measurement(label, 1e6 * trial.seconds / trial.choice_count, "µs", target=200)
    yield Measurement("Repeated ids", trial.repeated_id_count, "", target=0)
    yield Measurement("Lost rewards", trial.lost_reward_count, "", target=0)
    yield Measurement("Misplaced rewards", trial.misplaced_reward_count, "", target=0)


def generate_measurements():
    yield from measure_in_memory()
    yield from measure_store()
