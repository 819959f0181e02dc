"""The one reader of logs, for the page, the command line and the library."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

from bandits.core.files import FilePath
from bandits.core.scheduler import run_to_completion
from bandits.logs.builder.features import parse_feature
from bandits.logs.features import Feature
from bandits.logs.inference import interpret
from bandits.logs.io.formats import is_parquet_path
from bandits.logs.io.source import load_source
from bandits.logs.log import Log
from bandits.logs.options import ColumnReference, ReadOptions, parse_read_options
from bandits.logs.schema import LogSchema

type RowConditions = Mapping[str, object] | Sequence[str] | str


def read_log(
    source: object,
    *,
    schema: LogSchema | FilePath | None = None,
    join: object = None,
    arm_column: ColumnReference = None,
    reward_column: ColumnReference = None,
    impressions_column: ColumnReference = None,
    mean_column: ColumnReference = None,
    sd_column: ColumnReference = None,
    squares_column: ColumnReference = None,
    propensity_column: ColumnReference = None,
    time_column: ColumnReference = None,
    user_column: ColumnReference = None,
    test_column: ColumnReference = None,
    join_column: ColumnReference = None,
    join_time_column: ColumnReference = None,
    metrics: Sequence[str] | str = (),
    guardrails: Sequence[str] | str = (),
    features: Sequence[str] | str = (),
    only: RowConditions = (),
    exclude: RowConditions = (),
    keep: RowConditions = (),
    layout: str | None = None,
    transposed: bool | None = None,
    success: object = None,
    propensity_arm: object = None,
    running_totals: bool | None = None,
    lower_is_better: bool | None = None,
    dated_by: str | None = None,
    conversion_window: float | None = None,
    date_order: str | None = None,
    decimal_mark: str | None = None,
    amounts: bool = False,
    blank_is_zero: bool = False,
    skip_bad_rows: bool = False,
    sheet: str | None = None,
) -> Log:
    r"""Read a table with a row for each event, or with each arm's totals or summaries.

    Give a column by its name or its number from 1, or `"none"` to turn it off. What you leave open is
    inferred, unless you give a `schema`.

    Args:
        source: A path or the bytes of a CSV, `.csv.gz`, JSON Lines or `.xlsx` file, or a list of such files
            with the same columns. Or a data frame, a lazy Polars frame, a DuckDB relation or a Parquet path.
        schema: A `LogSchema`, or the path of a saved one. The other options override it.
        join: A table of outcomes, such as orders, to join to `source` on the visitor.
        arm_column: The arm shown. With `"none"`, the arms stand side by side, each with its own columns.
        reward_column: The outcome: 0 or 1, a yes/no word, or any number. In totals, the clicks or the sum.
        impressions_column: In totals or summaries, how many visitors a row stands for.
        mean_column: In summaries, the mean.
        sd_column: In summaries, the sample standard deviation.
        squares_column: In summaries of sums, the sum of squares.
        propensity_column: The probability with which the logger chose that arm.
        time_column: When the arm was given. `"row-order"` says that the rows are in order of time.
        user_column: Who saw it. A visitor counts once, for the first arm that they saw.
        test_column: Which of several tests the row belongs to. `analyse` then gives a result for each.
        join_column: The visitor in the joined table.
        join_time_column: When an outcome in the joined table happened.
        metrics: SPECs such as `"revenue"` or `"clicks/pageviews"`. The first is the primary metric.
        guardrails: SPECs of metrics that must not get worse, such as `"latency:direction=lower,margin=2%"`.
        features: Columns that describe a visitor, for `learn_policy` and for rules that use a context.
        only: Keep only the rows with these values, such as `{"test_id": "t1"}` or `["test_id=t1"]`.
        exclude: Leave out the rows with these values.
        keep: Values that are data, though they look like a total or a stray label.
        layout: What a row stands for: `"events"`, `"totals"`, `"rates"`, `"percentages"`,
            `"successes-and-failures"`, `"outcome-counts"`, `"summaries"` or `"sums"`.
        transposed: Whether the arms are the columns, and the first column holds the header.
        success: The value of the reward column that counts as a conversion, such as `"click"`.
        propensity_arm: With two arms, the arm whose probability the propensity column holds in every row.
        running_totals: Whether each row of totals includes the earlier ones.
        lower_is_better: Whether the reward is a cost.
        dated_by: Whether daily totals date a conversion by the `"exposure"` or by the `"conversion"`.
        conversion_window: Within how many days of their first exposure visitors convert.
        date_order: `"day-first"` or `"month-first"`, for dates such as 03/04/2026.
        decimal_mark: `"point"` or `"comma"`, for numbers such as 1,234.
        amounts: Keep a few other numbers among rewards of 0 and 1.
        blank_is_zero: Read a blank reward as 0.
        skip_bad_rows: Leave out the rows that cannot be read. The log's notes say so.
        sheet: The sheet of a workbook, or `"all"`.

    Raises:
        Question: The table can be read in several ways. It is a kind of InputError.
        InputError: It cannot be read.

    Examples:
        >>> log = read_log(b"variant,visitors,conversions\nA,4000,120\nB,4100,150\n")
        >>> log.names, log.totals.tolist(), log.counts.tolist()
        (('A', 'B'), [120.0, 150.0], [4000, 4100])
    """
    options = {name: value for name, value in locals().items() if name not in ("source", "join")}
    return read_source(source, join, parse_read_options(options))


def infer_schema(source: object, *, join: object = None, **options: Any) -> LogSchema:
    r"""How `read_log` reads this source, given the same options. Pass it on to read other files alike.

    Raises:
        Question: The table can be read in several ways. Each answer has its `schema`.

    Examples:
        >>> schema = infer_schema(b"variant,visitors,conversions\nA,4000,120\nB,4100,150\n")
        >>> str(schema.layout), schema.arm_column, schema.count_column
        ('totals', 'variant', 'visitors')
    """
    schema = read_source(source, join, parse_read_options(options)).schema
    assert schema is not None, "a log that was read from a table has a schema"
    return schema


def read_source(source: object, join: object, options: ReadOptions) -> Log:
    if not _is_files(source):
        # The page never reads frames, so it does without Narwhals.
        from bandits.logs.io.frames import open_frame
        from bandits.logs.lazy import read_if_large

        if join is None and (log := read_if_large(open_frame(source), options)) is not None:
            return log
    return interpret(run_to_completion(load_source(_load_frame(source), _load_frame(join))), options)


def _is_files(source: object) -> bool:
    paths = source if isinstance(source, list | tuple) else [source]
    return all(isinstance(path, str | bytes | PathLike) and not is_parquet_path(path) for path in paths)


def _load_frame(source: object) -> object:
    """The table of a frame or a Parquet file. Any other source is returned as it is."""
    if source is None or _is_files(source):
        return source
    from bandits.logs.io.frames import open_frame, read_frame_table

    return source if (frame := open_frame(source)) is None else read_frame_table(frame)


def read_features(frame: object, names: Sequence[str]) -> dict[str, Feature]:
    """The named columns of a data frame or a file, parsed as `read_log` parses its `features`."""
    table = run_to_completion(load_source(_load_frame(frame))).get_table()
    return {name: parse_feature(table.find_column(name, "features")) for name in names}
