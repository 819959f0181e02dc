"""Replay: its speed, and how it scales."""

import random
import time
import tracemalloc
from datetime import datetime, timedelta
from math import log, sqrt

import numpy as np

import bandits
from bandits.logs.samples import NEWS_EVENTS, NEWS_RATES, synthetic_log
from bandits.off_policy.replay import DEFAULT_POLICIES, DEFAULT_RUNS
from report import Measurement, measure_seconds


def generate_export(events):
    """The bytes of an A/B export of news clicks."""
    rng = random.Random(0)
    arms = [rng.randrange(len(NEWS_RATES)) for _ in range(events)]
    start, step = datetime(2024, 3, 1), timedelta(days=28) / events
    lines = (
        f"{i},{start + i * step},story {arm},home,{int(rng.random() < NEWS_RATES[arm])}\n"
        for i, arm in enumerate(arms)
    )
    return ("user_id,timestamp,group,landing_page,converted\n" + "".join(lines)).encode()


def replay_in_plain_loop(events, rule, rng):
    """Li et al.'s method as a loop over events: ask the rule, and learn only if it picks the logged arm."""
    arms = range(len(NEWS_RATES))
    pulls, sums, t = [0] * len(arms), [0.0] * len(arms), 1
    for logged, reward in rng.sample(events, len(events)):
        if rule == "uniform" or (rule == "epsilon-greedy" and rng.random() < 0.1):
            choice = rng.choice(arms)
        elif rule == "thompson":
            choice = max(arms, key=lambda a: rng.betavariate(1 + sums[a], 1 + pulls[a] - sums[a]))
        elif t <= len(arms) and 0 in pulls:
            choice = pulls.index(0)
        else:
            width = 2 * log(t) if rule == "ucb1" else 0
            choice = max(arms, key=lambda a: sums[a] / (pulls[a] or 1) + sqrt(width / (pulls[a] or 1)))
        if choice == logged:
            pulls[choice] += 1
            sums[choice] += reward
            t += 1
    return sum(sums) / (t - 1)


def measure_cpu_seconds(function, repeats=1):
    return measure_seconds(function, repeats, time.process_time)


def measure_peak_megabytes(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def measure_speed(data):
    yield Measurement(
        "Read 300,000 events, CPython", measure_cpu_seconds(lambda: bandits.read_log(data), 3), "s"
    )
    news = bandits.read_log(data)
    events = [(arm, reward) for arm, rewards in enumerate(news.rewards) for reward in rewards.tolist()]
    loop = measure_cpu_seconds(
        lambda: [replay_in_plain_loop(events, rule, random.Random(0)) for rule in DEFAULT_POLICIES]
    )
    yield Measurement(
        "Replay uniform, ε-greedy, UCB1 and Thompson 20 times each, CPython",
        measure_cpu_seconds(lambda: bandits.replay(news, DEFAULT_POLICIES)),
        "s",
        comparator=DEFAULT_RUNS * loop,
        comparator_name="a plain loop: one run, times 20",
        target=0.1,
    )
    wide_log = synthetic_log(np.linspace(0.02, 0.07, 100), 1_000_000)
    seconds = measure_cpu_seconds(lambda: bandits.replay(wide_log))
    yield Measurement(
        "Replay a million events on 100 arms with the default rules, CPython", seconds, "s", target=5.4
    )


def measure_scaling(small):
    large = generate_export(10 * NEWS_EVENTS)
    for quantity, unit, measure in (
        ("time", "s", measure_cpu_seconds),
        ("memory", "MB", measure_peak_megabytes),
    ):
        for job, process in (("Read", str), ("Read and replay", lambda log: bandits.replay(log, ["ucb1"]))):
            small_cost, large_cost = (
                measure(lambda d=d, process=process: process(bandits.read_log(d))) for d in (small, large)
            )
            yield Measurement(
                f"{job} 3 million events: {quantity}",
                large_cost,
                unit,
                small_cost,
                "300,000 events",
                target=12,
            )


def measure_in_browser(data):
    from support.figures import FigureDriver
    from support.site import open_fresh_page, serve_built_site

    with serve_built_site(["replay.md"]) as site, open_fresh_page() as page:
        page.goto(site.url + "replay/")
        figure = FigureDriver(page, "replay")

        def upload_file(name, content):
            figure.root.locator("input[type=file]").set_input_files(
                {"name": name, "mimeType": "text/csv", "buffer": content}
            )

        def wait_for_text(text):
            test = (
                "text => JSON.stringify(document.querySelector('bandit-figure#replay').view).includes(text)"
            )
            page.wait_for_function(test, arg=text, polling=20)
            return page.evaluate("(performance.now() - window.picked) / 1000")

        page.evaluate("addEventListener('change', () => { window.picked = performance.now() }, true)")
        upload_file("warm-up.csv", generate_export(2000))
        wait_for_text("2,000 events on")
        figure.wait_for_state()
        upload_file("news.csv", data)
        read_seconds = wait_for_text("300,000 events on")
        first_seconds = wait_for_text('"LineChart"')
        page.locator("bandit-figure#replay[data-bandit-state=live]").wait_for()
        total_seconds = wait_for_text("would have earned")
        figure.expand_section("Rules, delays").expand_section("Add a rule")
        start = time.perf_counter()
        figure.root.get_by_role("button", name="DATS").click()
        page.wait_for_function("document.querySelector('#replay').view.settings.policies.length === 5")
        page.locator("bandit-figure#replay[data-bandit-state=live]").wait_for()
        dats_seconds = time.perf_counter() - start
    yield Measurement("Read 300,000 events, Chromium", read_seconds, "s", target=2)
    yield Measurement(
        "Then the first lines of the four opening rules, 20 runs each",
        first_seconds - read_seconds,
        "s",
        target=1,
    )
    yield Measurement("Then the whole replay", total_seconds - read_seconds, "s", target=1.65)
    yield Measurement("With DATS as a fifth", total_seconds - read_seconds + dats_seconds, "s")


def generate_measurements():
    data = generate_export(NEWS_EVENTS)
    yield from measure_in_browser(data)
    yield from measure_speed(data)
    yield from measure_scaling(data)
