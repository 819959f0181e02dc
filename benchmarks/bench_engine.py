"""The engine in CPython: against other packages, against its own stepping, and its memory."""

import subprocess
import sys
from functools import partial

import bandits
from bandits.engine.tasks import simulate_shard, split_runs
from report import Measurement, measure_seconds
from rivals import measure_pymab_seconds, run_xbandits_ucb1

ARMS, THREE_RULES = [0.6, 0.5, 0.4], ["greedy", "epsilon-greedy", "ucb1"]
# None of these was used for tuning.
OTHER_PROBLEMS = {
    "10 close arms, 30 runs of 10⁵": ([0.5 + arm / 200 for arm in range(10)], 10**5, 30),
    "Click rates near 1%, 30 runs of 10⁵": ([0.008, 0.01, 0.012, 0.011], 10**5, 30),
    "1,000 runs of 1,000": (ARMS, 1000, 1000),
}
FAST_FORWARD_WORST_CASES = {
    "arms that always pay, UCB1": ([1, 1, 1], "ucb1", 20_000),
    "arms that never pay, ε-greedy": ([0, 0, 0], "epsilon-greedy", 20_000),
    "click rates, UCB1": ([0.008, 0.01, 0.012, 0.011], "ucb1", 20_000),
    "50 arms, KL-UCB": ({"random": 50}, "kl-ucb", 5000),
    "a short horizon, UCB1": (ARMS, "ucb1", 2500),
}
PEAK_MEMORY = """
import bandits
bandits.run(bandits.Experiment({arms}, {policies}, {rounds}, 30))
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1])
"""


def measure_run_seconds(arms, policies, rounds, runs=30):
    return measure_seconds(lambda: bandits.run(bandits.Experiment(arms, policies, rounds, runs)).rows())


def compare_with_pymab(measure, arms, policies, rounds, runs=30, target=None):
    comparator_seconds = measure_pymab_seconds(arms, policies, rounds, runs)
    return Measurement(
        measure, measure_run_seconds(arms, policies, rounds, runs), "s", comparator_seconds, "pymab", target
    )


def step_every_round(experiment):
    for runs in split_runs(experiment):
        simulate_shard(experiment, experiment.policies[0], runs, shortcuts=False)


def generate_measurements():
    yield compare_with_pymab("Three rules, 10⁵ rounds", ARMS, THREE_RULES, 10**5, target=1 / 100)
    comparator_seconds = measure_seconds(partial(run_xbandits_ucb1, ARMS, 10**5, 30))
    yield Measurement(
        "UCB1, 10⁵ rounds",
        measure_run_seconds(ARMS, ["ucb1"], 10**5),
        "s",
        comparator_seconds,
        "xbandits",
        1 / 10,
    )
    yield compare_with_pymab("Thompson, 10⁵ rounds", ARMS, ["thompson"], 10**5, target=1 / 6)
    for measure, (arms, rounds, runs) in OTHER_PROBLEMS.items():
        yield compare_with_pymab(f"Three rules: {measure}", arms, THREE_RULES, rounds, runs, 1 / 2)
    for measure, (arms, policy, rounds) in FAST_FORWARD_WORST_CASES.items():
        stepped = measure_seconds(partial(step_every_round, bandits.Experiment(arms, [policy], rounds, 30)))
        yield Measurement(
            f"Worst case for fast-forwarding: {measure}",
            measure_run_seconds(arms, [policy], rounds),
            "s",
            stepped,
            "stepping",
            1.2,
        )
    yield Measurement("Three rules, 10⁷ rounds", measure_run_seconds(ARMS, THREE_RULES, 10**7), "s")
    for power in (7, 8) if sys.platform == "linux" else ():
        script = PEAK_MEMORY.format(arms=ARMS, policies=THREE_RULES, rounds=10**power)
        kilobytes = int(subprocess.check_output([sys.executable, "-c", script]))
        yield Measurement(f"Peak memory, three rules, 10^{power} rounds", kilobytes / 1000, "MB", target=250)
