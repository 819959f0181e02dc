"""Data frames, through Narwhals, with their types kept."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import narwhals as nw
import numpy as np

from bandits.core.arrays import Indices
from bandits.core.errors import InputError
from bandits.logs.io.column import Cells, Column
from bandits.logs.io.encoding import EncodedText, match_few_keys
from bandits.logs.io.formats import is_parquet_path
from bandits.logs.io.table import MAX_ROWS, Table, validate_row_count

type Frame = nw.DataFrame[Any] | nw.LazyFrame[Any]

_PROBE_SIZE = 1_000
_MAX_COMPARED_VALUES = 4


def open_frame(source: object) -> Frame | None:
    """None if the source is no data frame and no Parquet file."""
    paths = source if isinstance(source, list | tuple) else [source]
    if paths and all(map(is_parquet_path, paths)):
        source = _scan_parquet([Path(str(path)).expanduser() for path in paths])
    if nw.dependencies.is_pandas_like_dataframe(source):
        source = _move_index_to_columns(source)
    try:
        frame = nw.from_native(source, pass_through=True)
    except nw.exceptions.DuplicateError:
        raise InputError("The frame needs a different name for each column.") from None
    return frame if isinstance(frame, nw.DataFrame | nw.LazyFrame) else None


def _scan_parquet(paths: list[Path]) -> Any:
    if missing := [path for path in paths if not path.exists()]:
        raise InputError(f"Cannot read {missing[0]}: no such file.")
    with translate_engine_errors():
        if find_spec("duckdb"):
            import duckdb

            # DuckDB spills to disk beyond its memory limit.
            connection = duckdb.connect(
                config={"memory_limit": "1GB", "temp_directory": _get_spill_directory().name}
            )
            connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            return connection.read_parquet(list(map(str, paths)))
        if find_spec("polars"):
            import polars

            return polars.scan_parquet(paths)
    raise InputError("Reading Parquet needs DuckDB or Polars. Install one, as in: pip install duckdb")


@cache
def _get_spill_directory() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="bandits-")


@contextmanager
def translate_engine_errors() -> Iterator[None]:
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:  # Each engine has its own exceptions.
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"The engine could not read the log: {reason:.300}") from error


def collect_frame(frame: Frame) -> nw.DataFrame[Any]:
    if isinstance(frame, nw.DataFrame):
        return frame
    with translate_engine_errors():
        return frame.collect(engine="streaming") if frame.implementation.is_polars() else frame.collect()


def _move_index_to_columns(frame: Any) -> Any:
    """A named index, as after a groupby, holds data. An unnamed index of datetimes is the time."""
    if frame.index.dtype.kind == "M" and frame.index.name is None:
        return frame.rename_axis("timestamp" if "timestamp" not in frame.columns else "index").reset_index()
    return (
        frame.reset_index()
        if any(name not in (None, *frame.columns) for name in frame.index.names)
        else frame
    )


def read_frame_table(source: Frame) -> Table:
    frame = collect_frame(source if isinstance(source, nw.DataFrame) else source.head(2 * MAX_ROWS))
    if 0 in frame.shape:
        raise InputError(f"The frame needs at least one row and column; got the shape {frame.shape}.")
    validate_row_count(len(frame))
    titles = [str(name).strip() for name in frame.columns]
    columns = zip(titles, frame.iter_columns(), strict=True)
    return Table(
        [Column(title, title, len(frame), partial(convert_series, series)) for title, series in columns]
    )


def convert_series(series: nw.Series[Any], rows: Indices | None = None) -> Cells:
    if rows is not None:
        series = series[rows]
    dtype = series.dtype
    if isinstance(dtype, nw.Duration):
        return series.dt.total_microseconds().cast(nw.Float64).to_numpy() / 1e6
    if isinstance(dtype, nw.Datetime):
        if dtype.time_zone is not None:
            series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    elif dtype == nw.Date:
        series = series.cast(nw.Datetime("ms"))
    elif dtype.is_float() or dtype == nw.Decimal:
        series = series if dtype == nw.Float64 else series.cast(nw.Float64)
    # NumPy would turn integers with nulls into floats, which merge ids above 2⁵³.
    elif not (dtype.is_integer() or dtype == nw.Boolean) or series.null_count():
        return _encode_series(series)
    cells = series.to_numpy()
    return np.ascontiguousarray(cells) if cells.dtype.kind in "fiubM" else _encode_series(series)


def _encode_series(series: nw.Series[Any]) -> EncodedText:
    is_pandas = series.implementation.is_pandas_like()
    is_text = series.dtype in (nw.String, nw.Categorical, nw.Enum)
    has_python_objects = is_pandas and series.to_native().dtype == object
    if is_text and not has_python_objects and (encoded := _encode_few_values(series)):
        return encoded
    if is_pandas:
        with suppress(TypeError, NotImplementedError):  # for cells that cannot be hashed, such as lists
            codes, values = series.to_native().factorize(use_na_sentinel=False)
            return EncodedText.from_codes(
                np.asarray(codes, np.intp), list(map(_format_value, values.tolist()))
            )
    if is_pandas or not is_text:
        return EncodedText.from_texts(map(_format_value, series.to_list()))
    series = series.cast(nw.String).fill_null("")
    values = series.unique().to_list()
    codes = series.replace_strict(values, range(len(values)), return_dtype=nw.Int32).to_numpy()
    return EncodedText.from_codes(codes.astype(np.intp), list(map(_format_value, values)))


def _encode_few_values(series: nw.Series[Any]) -> EncodedText | None:
    """Comparing with each of a few values is faster than hashing every cell."""
    rows = np.arange(0, len(series), len(series) // _PROBE_SIZE | 1)
    values = series[rows].unique().to_list()
    if len(values) > _MAX_COMPARED_VALUES or series.null_count():
        return None
    codes = match_few_keys(((series == value).to_numpy() for value in values), len(series))
    return None if codes is None else EncodedText.from_codes(codes, list(map(_format_value, values)))


def _format_value(value: object) -> str:
    text = str(value).strip()
    is_missing = not isinstance(value, str) and text in ("None", "nan", "<NA>", "NaT")
    return "" if is_missing else text
