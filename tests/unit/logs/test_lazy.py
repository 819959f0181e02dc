"""A log that its own engine groups gives the answer that it gives in memory."""

import duckdb
import numpy as np
import polars
import pytest

import bandits
from bandits import InputError
from bandits.logs import lazy

ROW_COUNT = 6_000
READINGS = {
    "conversions": {"metrics": "converted"},
    "scorecard": {"metrics": ["revenue:covariate=before", "converted/pageviews"], "guardrails": "pageviews"},
    "window and filter": {"metrics": "converted", "conversion_window": 2, "only": {"country": "DE"}},
    "rows": {"metrics": "revenue", "user_column": "none"},
}


@pytest.fixture(autouse=True)
def group_small_frames(monkeypatch):
    monkeypatch.setattr(lazy, "MAX_COLLECTED_ROWS", 100)
    monkeypatch.setattr(lazy.query, "PARTITION_ROWS", 4_000)


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    user = rng.integers(4_000, size=ROW_COUNT)
    seconds = np.sort(rng.choice(10 * 86_400, ROW_COUNT, replace=False))
    is_new = (user % 2 == 0) ^ (rng.random(ROW_COUNT) < 0.03)
    converted = rng.random(ROW_COUNT) < np.where(is_new, 0.25, 0.2)
    return polars.DataFrame(
        {
            "user_id": user,
            "timestamp": np.datetime64("2026-03-02", "ms") + seconds.astype("timedelta64[s]"),
            "variant": np.where(rng.random(ROW_COUNT) < 0.01, "NULL", np.where(is_new, "new", "old")),
            "converted": converted,
            "revenue": np.where(converted, rng.gamma(3, 10, ROW_COUNT), 0),
            "pageviews": rng.integers(1, 9, ROW_COUNT),
            "before": (user % 13).astype(float),
            "country": np.where(user % 3 == 0, "FR", "DE"),
        }
    )


def assert_same_analysis(log, expected_log, **options):
    assert log.row_counts.used == expected_log.row_counts.used
    rows, expected_rows = (
        bandits.analyse(source_log, **options).rows() for source_log in (log, expected_log)
    )
    assert len(rows) == len(expected_rows) >= 2
    for row, expected in zip(rows, expected_rows, strict=True):
        assert row == {
            key: pytest.approx(value, rel=1e-3, nan_ok=True) if isinstance(value, float) else value
            for key, value in expected.items()
        }


@pytest.mark.parametrize("reading", READINGS)
@pytest.mark.parametrize("engine", ["polars", "duckdb"])
def test_the_answer_is_the_one_in_memory(frame, engine, reading):
    source = frame.lazy() if engine == "polars" else duckdb.from_arrow(frame.to_arrow())
    log = bandits.read_log(source, **READINGS[reading])
    assert "The engine grouped" in " ".join(log.notes)
    assert_same_analysis(log, bandits.read_log(frame, **READINGS[reading]))


def test_a_parquet_file_is_split_by_a_feature_and_is_not_replayed(frame, tmp_path):
    frame.write_parquet(tmp_path / "log.parquet")
    options = {"metrics": "revenue", "features": "country"}
    log = bandits.read_log(tmp_path / "log.parquet", schema=bandits.infer_schema(frame, **options))
    assert_same_analysis(log, bandits.read_log(frame, **options), by="country")
    with pytest.raises(InputError, match="needs each visitor's outcome"):
        log.require_events("replay")


def test_what_the_engine_cannot_do_or_read_is_refused(frame, tmp_path):
    with pytest.raises(InputError, match="does not support a cap"):
        bandits.read_log(frame.lazy(), metrics="revenue:cap=99%")
    schema = bandits.infer_schema(frame, metrics="revenue")
    with pytest.raises(InputError, match=r"rows cannot be read.*'revenue'"):
        bandits.read_log(frame.lazy().with_columns(polars.col("revenue").replace(0, None)), schema=schema)
    with pytest.raises(InputError, match="no order of rows to show which came first"):
        bandits.read_log(frame.lazy(), metrics="converted", time_column="none")
    (tmp_path / "log.parquet").write_bytes(b"PAR1 damaged")
    with pytest.raises(InputError, match="could not read the log"):
        bandits.read_log(tmp_path / "log.parquet")
