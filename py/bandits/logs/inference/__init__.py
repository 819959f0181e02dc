"""The only code that guesses how to read a table.

`proposal` completes one schema, step by step: the `shapes` and `layouts` detectors pick the columns, and
the other modules each settle one more matter. A step that finds several readings raises `Ambiguity`.
`search` then follows every choice to a finished log, and asks one `Question` about them all.
"""

from bandits.logs.inference.search import interpret

__all__ = ["interpret"]
