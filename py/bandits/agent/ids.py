"""Choice ids that need no coordination between processes."""

import os
from threading import Lock

import numpy as np

# Version 1 files number their choices from 1, so new ids start above those. Below 2**53, JavaScript is exact.
_MIN_FIRST_ID = 2**40
_MAX_FIRST_ID = 2**53 - 2**40
_MAX_ID_DIGITS = 16


class IdGenerator:
    """Counts up from a random 53-bit start, which is never saved, so a restart cannot issue an id again."""

    def __init__(self) -> None:
        self.reset_counter()

    def reset_counter(self) -> None:
        self._lock = Lock()
        self._next_id = _MIN_FIRST_ID + int.from_bytes(os.urandom(16)) % (_MAX_FIRST_ID - _MIN_FIRST_ID)

    def reserve_ids(self, count: int) -> range:
        with self._lock:
            first_id = self._next_id
            self._next_id += count
        return range(first_id, first_id + count)


ID_GENERATOR = IdGenerator()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=ID_GENERATOR.reset_counter)


def parse_choice_id(value: object) -> int | None:
    """The id that came back as an integer, a float or the digits from a URL; None if `value` is none."""
    match value:
        case bool():
            return None
        case str() if value.isascii() and value.isdigit() and len(value) <= _MAX_ID_DIGITS:
            return int(value)
        case int() | float() | np.integer() if 0 < value < 2**53 and value == int(value):
            return int(value)
    return None
