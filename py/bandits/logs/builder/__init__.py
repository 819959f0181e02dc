"""From a table and its schema to a `Log`. Nothing here guesses.

`arrange` reshapes, joins and filters the table, and `parsing` turns its cells into arrays. `totals` or
`visitors` then makes the log's rows, and `assembly` the `Log`.
"""

from bandits.logs.builder.assembly import build_log

__all__ = ["build_log"]
