"""The command line: start-up, Ctrl-C, --jobs, and what the guards cost an own rule."""

import os
import signal
import subprocess
import sys
import time
from statistics import median

import bandits
from report import Measurement, measure_seconds

RUN = [sys.executable, "-m", "bandits_cli", "run"]
UCB = "import numpy as np\ndef score(mean, pulls, t): return mean + 0.5 * np.sqrt(np.log(t) / pulls)"


def measure_command_seconds(command, repeats=5):
    return measure_seconds(lambda: subprocess.run(command, check=True, capture_output=True), repeats)


def measure_interrupt_seconds(jobs):
    arguments = f"--arms 0.6,0.5,0.4 -p ucb1 -p thompson --rounds 1e8 --runs 30 --jobs {jobs}".split()
    with subprocess.Popen([*RUN, *arguments], start_new_session=True) as process:
        time.sleep(1.5)
        start = time.perf_counter()
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait() == 130
        return time.perf_counter() - start


def generate_measurements():
    smallest = measure_command_seconds([*RUN, "--arms", "0.6,0.5", "-p", "ucb1", "--rounds", "10"])
    numpy = measure_command_seconds([sys.executable, "-c", "import numpy"])
    yield Measurement(
        "bandits run, 10 rounds", smallest, "s", comparator=numpy, comparator_name="importing NumPy"
    )
    for jobs in (1, 2):
        interrupt_seconds = median(measure_interrupt_seconds(jobs) for _ in range(3))
        yield Measurement(f"Ctrl-C to exit, --jobs {jobs}", 1000 * interrupt_seconds, "ms", target=200)
    large_command = [*RUN, "--arms", "random=10", "-p", "thompson", "-p", "kl-ucb", "--runs", "2000"]
    two, one = (
        measure_command_seconds([*large_command, "--jobs", "2"], 1),
        measure_command_seconds(large_command, 1),
    )
    yield Measurement("2 rules, 10 arms, 2,000 runs of 1,000 rounds, --jobs 2", two, "s", one, "--jobs 1")
    own, built_in = (
        measure_seconds(lambda rule=rule: bandits.run(bandits.Experiment([0.6, 0.5, 0.4], [rule], 2000)))
        for rule in (bandits.own_rule(UCB), "ucb1:c=0.5")
    )
    yield Measurement("UCB1 as an own rule, 100 runs of 2,000 rounds", own, "s", built_in, "the built-in")
