"""Compare results, run by run."""

import numpy as np


def assert_same_record(first, second):
    for name, array in vars(first.record).items():
        np.testing.assert_array_equal(array, getattr(second.record, name), name, strict=True)


def assert_same_result(first, second):
    assert first.rows() == second.rows()
    for first_outcome, second_outcome in zip(first, second, strict=True):
        assert_same_record(first_outcome, second_outcome)
