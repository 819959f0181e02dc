"""Reading a test: false claims and power under daily looks, on exports that the reader parses."""

from functools import partial
from itertools import combinations

import numpy as np

from report import Measurement
from support.messy_files import CONDITIONS, DAILY, LATE, run_event_test, run_totals_test

NULL_RUN_COUNT, POWER_RUN_COUNT = 100, 10


def measure_case(name, run_test, lift, null_run_count=NULL_RUN_COUNT):
    """A winner makes its rival beaten, so false "beaten" bounds false winners."""
    error_rate = np.mean([run_test(seed).beaten for seed in range(null_run_count)])
    yield Measurement(f"False claims, {name}", 100 * error_rate, "%", target=5)
    power = np.mean([run_test(seed, lift=lift).ship for seed in range(POWER_RUN_COUNT)])
    yield Measurement(f"The same with a lift of {lift:.0%}: shipped", 100 * power, "%")


def generate_measurements():
    for conditions in ((LATE,), (DAILY,), (LATE, DAILY)):
        yield from measure_case(
            f"daily totals, {' and '.join(conditions)}", partial(run_totals_test, conditions), 0.3
        )
    for conditions in ((), (DAILY,)):
        run_test = partial(run_totals_test, conditions, is_closed_loop=True)
        yield from measure_case(" and ".join(["each day's split as advised", *conditions]), run_test, 0.3, 60)
    for conditions in [*combinations(CONDITIONS, 1), *combinations(CONDITIONS, 2)]:
        yield from measure_case(
            f"events, {' and '.join(conditions)}", partial(run_event_test, conditions), 1.0, 40
        )
