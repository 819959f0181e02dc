"""Greedy, ε-greedy and UCB1 in Chromium, 30 runs: the whole growth figure against a bare JavaScript loop."""

from itertools import count
from pathlib import Path
from statistics import median

from in_page import measure_render_seconds, start_computation
from report import Measurement
from support.site import open_fresh_page, serve_built_site

IN_A_WORKER = """async ([source, problem, repeats]) => {
  const worker = new Worker(URL.createObjectURL(new Blob([source], {type: "text/javascript"})));
  const time = task => new Promise(resolve => {
    worker.onmessage = ({data}) => resolve(data.seconds);
    worker.postMessage(task);
  });
  await time({...problem, rounds: 1e5});
  const times = [];
  while (times.length < repeats) times.push(await time(problem));
  worker.terminate();
  return times;
}"""
ARMS = [0.6, 0.5, 0.4]
# (name, arms, rounds, runs, target with all workers)
PROBLEMS = [
    ("3 arms, 10⁵ rounds", ARMS, 10**5, 30, 1),
    ("3 arms, 10⁶ rounds", ARMS, 10**6, 30, 1 / 2),
    ("3 arms, 10⁷ rounds", ARMS, 10**7, 30, 1 / 10),
    ("10 close arms, 10⁶ rounds", [0.5 + arm / 200 for arm in range(10)], 10**6, 30, 2),
    ("Click rates near 1%, 10⁶ rounds", [0.008, 0.01, 0.012, 0.011], 10**6, 30, 1),
    ("1,000 runs of 1,000 rounds", ARMS, 1000, 1000, 4),
    (
        "Not used for tuning: 6 rates near 5%, 10⁵ rounds, 100 runs",
        [0.05, 0.046, 0.055, 0.04, 0.052, 0.03],
        10**5,
        100,
        None,
    ),
]
ONE_CORE = "Object.defineProperty(navigator, 'hardwareConcurrency', {value: 1})"


def measure_cancel_seconds(page, seed, after):
    """From leaving a long run for a tiny one, to that one's result: the worker must let go first."""
    start_computation(page, "growth", seed=seed, rounds=10**7)
    page.wait_for_timeout(after)
    return measure_render_seconds(page, "growth", seed=seed, rounds=1000, runs=1, policies=["uniform"])


def measure_page(site, workers, comparator_values):
    source, seeds = Path(__file__).with_name("plain_loop.js").read_text("utf-8"), count(1)
    with open_fresh_page(service_workers="block") as page:
        if workers == "one worker":
            page.add_init_script(ONE_CORE)
        page.goto(f"{site.url}growth/")
        measure_render_seconds(page, "growth", seed=next(seeds))  # Both sides are timed warm.
        first = measure_render_seconds(page, "growth", seed=next(seeds), arms=PROBLEMS[3][1], rounds=10**6)
        yield Measurement(f"The first long job (10 close arms), {workers}", first, "s")
        waits = [measure_cancel_seconds(page, next(seeds), after) for after in range(100, 1001, 100)]
        yield Measurement(
            f"Cancelling 10⁷ rounds, the slowest of 10, {workers}", 1000 * max(waits), "ms", target=100
        )
        for name, arms, rounds, runs, target in PROBLEMS:
            problem = {"rounds": rounds, "runs": runs}
            measured_values = [
                measure_render_seconds(page, "growth", arms=arms, seed=next(seeds), **problem)
                for _ in range(3)
            ]
            if name not in comparator_values:
                comparator_values[name] = median(
                    page.evaluate(IN_A_WORKER, [source, problem | {"means": arms}, 3])
                )
            target = None if workers == "one worker" else target
            yield Measurement(
                f"{name}, {workers}",
                median(measured_values),
                "s",
                comparator_values[name],
                "JavaScript",
                target,
            )
        heap = page.locator("bandit-figure#growth").evaluate("figure => figure.heapBytes")
        yield Measurement(
            f"The first worker's memory after all that, {workers}", heap / 1e6, "MB", target=250
        )


def generate_measurements():
    with serve_built_site(["growth.md"]) as site:
        comparator_values = {}
        for workers in ("all workers", "one worker"):
            yield from measure_page(site, workers, comparator_values)
