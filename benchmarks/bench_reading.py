"""Reading a log: frames and CSV against tea-tasting, growth with rows and metrics, and Parquet."""

import os
import subprocess
import sys
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import duckdb
import numpy as np
import pandas
import polars
import tea_tasting

import bandits
from report import Measurement, measure_seconds

ROW_COUNT = 2_000_000
PARQUET_ROW_COUNT = int(
    os.environ.get("BANDITS_PARQUET_ROWS", 20_000_000)
)  # Set it to 100 million for the target.
READ_PARQUET_SCRIPT = """
import resource, sys, time, bandits
log = bandits.read_log(sys.argv[1])
bandits.analyse(log).rows()
print(log.row_counts.used, time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def generate_frame(row_count):
    rng = np.random.default_rng(0)
    return polars.DataFrame(
        {
            "user_id": np.arange(row_count),
            "variant": rng.choice(["A", "B"], row_count),
            "converted": (rng.random(row_count) < 0.05).astype(np.int64),
        }
    )


def measure_cpu_seconds(function):
    return measure_seconds(function, 5, process_time)


def measure_peak_megabytes(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def analyse_source(source):
    return bandits.analyse(bandits.read_log(source)).rows()


def compare_with_tea_tasting(directory):
    frame, path = generate_frame(ROW_COUNT), directory / "log.csv"
    frame.write_csv(path)
    pandas_frame, experiment = (
        frame.to_pandas(),
        tea_tasting.Experiment(converted=tea_tasting.Mean("converted")),
    )
    for name, source, load, target in [
        ("a pandas frame", pandas_frame, lambda: pandas_frame, 0.5),
        ("a Polars frame", frame, lambda: frame, 1.5),
        ("a CSV file", path, lambda: pandas.read_csv(path), 1.5),
    ]:
        bandits_seconds = measure_cpu_seconds(lambda source=source: analyse_source(source))
        comparator_seconds = measure_cpu_seconds(lambda load=load: experiment.analyze(load()))
        yield Measurement(
            f"2 million rows in {name}, to a result",
            bandits_seconds,
            "s",
            comparator_seconds,
            "tea-tasting",
            target,
        )


def measure_growth():
    rng, files = np.random.default_rng(0), []
    for row_count in (100_000, 1_000_000):
        seconds = np.sort(rng.integers(28 * 86_400, size=row_count)).astype("timedelta64[s]")
        frame = generate_frame(row_count).with_columns(
            user_id=rng.permutation(row_count), timestamp=np.datetime64("2026-03-01", "ms") + seconds
        )
        files.append(frame.write_csv().encode())
    for measure, unit in ((measure_cpu_seconds, "s"), (measure_peak_megabytes, "MB")):
        small, large = (measure(lambda data=data: bandits.read_log(data)) for data in files)
        yield Measurement(
            "Read a million rows of CSV with timestamps", large, unit, small, "a tenth of them", 12
        )


def measure_parquet(directory):
    """Visitors with two rows each on average, over 28 days. The peak is the whole process's, with DuckDB."""
    path = directory / "log.parquet"
    duckdb.sql(
        f"""SELECT (hash(range) % {PARQUET_ROW_COUNT // 2})::BIGINT AS user_id,
                   DATE '2026-03-01' + (28 * range // {PARQUET_ROW_COUNT})::INTEGER AS date,
                   ['A', 'B'][1 + (hash(user_id, 1) % 2)::INTEGER] AS variant,
                   hash(range, 2) % 40 = 0 AS converted
            FROM range({PARQUET_ROW_COUNT})"""
    ).write_parquet(str(path))
    output = subprocess.check_output([sys.executable, "-c", READ_PARQUET_SCRIPT, path], text=True)
    used_count, seconds, peak = map(float, output.split())
    assert used_count == PARQUET_ROW_COUNT
    name = f"{PARQUET_ROW_COUNT // 10**6} million rows of Parquet, to a result"
    yield Measurement(name, seconds, "s")
    yield Measurement(name, peak / (1e9 if sys.platform == "darwin" else 1e6), "GB", target=2)


def generate_measurements():
    with TemporaryDirectory() as directory:
        yield from compare_with_tea_tasting(Path(directory))
        yield from measure_growth()
        yield from measure_parquet(Path(directory))
