"""Each policy's time for a pull, end to end: three arms, 30 runs of 20,000 rounds."""

import bandits
from in_page import measure_render_seconds
from report import Measurement, measure_seconds
from rivals import measure_pymab_seconds
from support.site import open_fresh_page, serve_built_site

ARMS, ROUNDS, RUNS = [0.6, 0.5, 0.4], 20_000, 30
MICROSECONDS_PER_PULL = 1e6 / (ROUNDS * RUNS)
IN_ORDER_DELAYS = ["fixed:100", "batch:100"]
DELAYS = [*IN_ORDER_DELAYS, "pareto:0.5", "loss:0.3", "reward-dependent:1000"]


def measure_per_pull(function, repeats=3):
    return measure_seconds(function, repeats) * MICROSECONDS_PER_PULL


def measure_policy(name, delay="instant"):
    experiment = bandits.Experiment(ARMS, [name], ROUNDS, RUNS, delay=delay)
    return measure_per_pull(lambda: bandits.run(experiment).rows())


def select_delays(name):
    if name in ("ucb1", "thompson", "se"):
        return DELAYS
    return IN_ORDER_DELAYS if issubclass(bandits.POLICIES[name], bandits.IndexPolicy) else []


def generate_measurements():
    instant = {}
    for name in bandits.POLICIES:
        instant[name] = measure_policy(name)
        if pymab_seconds := measure_pymab_seconds(ARMS, [name], ROUNDS, RUNS):
            pymab_time = pymab_seconds * 1e6 / (ROUNDS * RUNS)
            yield Measurement(f"{name}, CPython", instant[name], "µs", pymab_time, "pymab", target=1 / 3)
        else:
            yield Measurement(f"{name}, CPython", instant[name], "µs")
    for name in bandits.POLICIES:
        is_index = issubclass(bandits.POLICIES[name], bandits.IndexPolicy)
        for delay in select_delays(name):
            target = 0.5 if (name, delay) == ("thompson", "batch:100") else 2
            if is_index and delay not in IN_ORDER_DELAYS:
                target = 3
            yield Measurement(
                f"{name} with {delay}",
                measure_policy(name, delay),
                "µs",
                instant[name],
                "instant",
                target=target,
            )
    with serve_built_site(["growth.md"]) as site, open_fresh_page(service_workers="block") as page:
        page.goto(f"{site.url}growth/")
        measure_render_seconds(page, "growth", seed=1)
        for name in bandits.POLICIES:
            seconds = measure_render_seconds(page, "growth", policies=[name], rounds=ROUNDS, seed=2)
            yield Measurement(f"{name}, Chromium", seconds * MICROSECONDS_PER_PULL, "µs")
