"""Reading a test: time and memory."""

import subprocess
import sys
import tracemalloc
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np

import bandits
from in_page import MEASURE_INPUT_SCRIPT
from report import Measurement, measure_seconds
from support.browser import wait_until_live
from support.figures import FigureDriver
from support.site import open_fresh_page, serve_built_site

ROW_COUNT = 1_000_000


def write_export(path, metric_columns):
    rng = np.random.default_rng(0)
    times = np.datetime64("2026-03-01T00:00:00") + np.sort(rng.integers(0, 28 * 86400, ROW_COUNT))
    columns = {
        "user_id": rng.permutation(ROW_COUNT),
        "timestamp": times.astype(str),
        "group": rng.choice(["control", "treatment"], ROW_COUNT),
        **metric_columns,
    }
    cells = zip(*(map(str, values.tolist()) for values in columns.values()), strict=True)
    path.write_text("\n".join([",".join(columns), *map(",".join, cells)]))


def report_file(path, **options):
    return repr(bandits.analyse(bandits.read_log(path, **options)))


def measure_peak_megabytes(function):
    tracemalloc.start()
    function()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def measure_one_metric(path):
    write_export(path, {"converted": np.random.default_rng(1).binomial(1, 0.03, ROW_COUNT)})
    seconds = measure_seconds(lambda: report_file(path))
    yield Measurement("A million rows, reading included, library", seconds, "s", target=3)
    command = [sys.executable, "-m", "bandits_cli", "analyse", path]
    seconds = measure_seconds(lambda: subprocess.run(command, capture_output=True, check=True))
    yield Measurement("The same, command line", seconds, "s", target=3)


def measure_ten_metrics(path):
    rng, names = np.random.default_rng(2), [f"amount_{index}" for index in range(10)]
    write_export(path, {name: rng.gamma(2, 20, ROW_COUNT).round(2) for name in names})

    def report_ten():
        return report_file(path, metrics=names)

    def report_one():
        return report_file(path, metrics=names[:1])

    ten, one = (measure_seconds(function, 1, process_time) for function in (report_ten, report_one))
    yield Measurement("Ten metrics on a million rows, CPU time", ten, "s", one, "one metric", target=3)
    ten, one = map(measure_peak_megabytes, (report_ten, report_one))
    yield Measurement("The same, peak memory", ten, "MB", one, "one metric", target=10)


def measure_many_arms_and_days():
    rng, arm_count, day_count = np.random.default_rng(3), 700, 370
    days, arms = np.divmod(np.arange(arm_count * day_count), arm_count)
    visitors = rng.poisson(200 * rng.uniform(0.5, 1.5, len(arms)))
    conversions = rng.binomial(visitors, 0.1)
    log = bandits.Log.from_arrays(
        [f"arm {arm}" for arm in range(arm_count)],
        np.tile(arms, 2),
        np.repeat([1.0, 0.0], len(arms)),
        np.concatenate([conversions, visitors - conversions]).astype(float),
        time=np.tile(days + 0.0, 2),
        has_dates=True,
    )
    megabytes = measure_peak_megabytes(lambda: bandits.analyse(log).to_html())
    yield Measurement(
        "518,000 rows on 700 arms and 370 days, the report's peak memory", megabytes, "MB", target=500
    )


def measure_page():
    with serve_built_site(["analyse.md"]) as site, open_fresh_page() as page:
        page.goto(site.url + "analyse/")
        wait_until_live(page)
        textbox = FigureDriver(page, "analyse").root.get_by_role("textbox", name="Conversions of B")
        seconds = median(textbox.evaluate(MEASURE_INPUT_SCRIPT, str(600 + 7 * step)) for step in range(21))
        yield Measurement("Typed totals, Chromium", 1000 * seconds, "ms", target=100)


def generate_measurements():
    with TemporaryDirectory() as directory:
        yield from measure_one_metric(Path(directory, "one.csv"))
        yield from measure_ten_metrics(Path(directory, "ten.csv"))
    yield from measure_many_arms_and_days()
    yield from measure_page()
