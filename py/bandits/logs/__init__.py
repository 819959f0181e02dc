"""From a file or a data frame, as people have it, to a `Log`. A reading is either certain or a `Question`.

    source → io → Table → inference → LogSchema → builder → Log

`inference` is the only code that guesses. `builder` follows a schema, and accounts for every row.
"""

from bandits.logs.builder import build_log
from bandits.logs.features import Feature
from bandits.logs.inference import interpret
from bandits.logs.io.formats import FILE_TOO_LARGE_MESSAGE, MAX_BYTES
from bandits.logs.io.source import File, Source, load_files
from bandits.logs.io.table import MAX_ROWS, NONE, RowCounts, Table
from bandits.logs.labels import Labels, quote_list, quote_text
from bandits.logs.log import MAX_ARMS, Log
from bandits.logs.metrics import Direction, Metric, MetricRole, MetricValues, parse_metric
from bandits.logs.names import is_control_name
from bandits.logs.options import ROLES, ROW_ORDER, ReadOptions, merge_options, parse_read_options
from bandits.logs.questions import Answer, Question
from bandits.logs.reader import infer_schema, read_features, read_log
from bandits.logs.schema import LogSchema

__all__ = [
    "FILE_TOO_LARGE_MESSAGE",
    "MAX_ARMS",
    "MAX_BYTES",
    "MAX_ROWS",
    "NONE",
    "ROLES",
    "ROW_ORDER",
    "Answer",
    "Direction",
    "Feature",
    "File",
    "Labels",
    "Log",
    "LogSchema",
    "Metric",
    "MetricRole",
    "MetricValues",
    "Question",
    "ReadOptions",
    "RowCounts",
    "Source",
    "Table",
    "build_log",
    "infer_schema",
    "interpret",
    "is_control_name",
    "load_files",
    "merge_options",
    "parse_metric",
    "parse_read_options",
    "quote_list",
    "quote_text",
    "read_features",
    "read_log",
]
