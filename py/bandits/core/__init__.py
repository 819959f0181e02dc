"""Errors, validation, limits, parsing and formatting of numbers, files and the scheduler."""
