"""Logs that outgrow memory. Their own engine groups the rows into cells, and only the cells are collected."""

from dataclasses import replace
from typing import Any

import narwhals as nw

from bandits.core.errors import InputError
from bandits.logs.inference import interpret
from bandits.logs.inference.ambiguity import Ambiguity
from bandits.logs.inference.proposal import propose_reading
from bandits.logs.io.frames import Frame, collect_frame, read_frame_table, translate_engine_errors
from bandits.logs.io.source import Source
from bandits.logs.io.table import MAX_ROWS
from bandits.logs.labels import quote_list
from bandits.logs.lazy.assembly import assemble_cells
from bandits.logs.lazy.query import CellQuery
from bandits.logs.log import Log
from bandits.logs.names import Hint, has_hint
from bandits.logs.options import ReadOptions
from bandits.logs.schema import LogSchema

MAX_COLLECTED_ROWS = 1_000_000
"""A lazy frame with more rows is grouped by its engine."""
_SAMPLE_ROWS = 50_000


def read_if_large(frame: Frame | None, options: ReadOptions) -> Log | None:
    """None if the frame, if it is one, is better read in memory."""
    if frame is None or (isinstance(frame, nw.DataFrame) and len(frame) <= MAX_ROWS):
        return None
    lazy_frame = frame.lazy()
    with translate_engine_errors():
        row_count = int(collect_frame(lazy_frame.select(nw.len())).item())
        if row_count <= MAX_COLLECTED_ROWS:
            return None
        query = CellQuery(lazy_frame, _infer_from_sample(lazy_frame, row_count, options), row_count)
        return assemble_cells(query, query.collect_cells())


def _infer_from_sample(frame: nw.LazyFrame[Any], row_count: int, options: ReadOptions) -> LogSchema:
    dtypes = frame.collect_schema()
    if options.schema is None and options.time_column is None:
        # A sample may hold a single date, which would hide the column.
        times = [
            name
            for name, dtype in dtypes.items()
            if dtype in (nw.Date, nw.Datetime) or has_hint(name, Hint.TIME)
        ]
        if len(times) > 1:
            raise InputError(f"Set time_column to one of {quote_list(times, 8)}, or to none.", "time_column")
        options = replace(options, time_column=next(iter(times), None))
    sample = collect_frame(frame.head(_SAMPLE_ROWS))
    if ids := [name for name, dtype in dtypes.items() if dtype.is_integer() and has_hint(name, Hint.USER)]:
        # Some whole visitors from all over the log show more than its first rows do.
        is_sampled = nw.col(ids[0]) % (row_count // _SAMPLE_ROWS | 1) == 0
        spread_sample = collect_frame(frame.filter(is_sampled).head(2 * _SAMPLE_ROWS))
        sample = spread_sample if 2 * len(spread_sample) > len(sample) else sample
    source = Source({"sample": read_frame_table(sample)})
    try:
        return propose_reading(source, options).schema
    except Ambiguity:
        interpret(source, options)  # raises the question, with the totals of the sample
        raise
