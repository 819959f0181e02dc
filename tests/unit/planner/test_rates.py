import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandits import InputError
from bandits.planner.rates import format_rate, parse_rates


@pytest.mark.parametrize(
    "value",
    [
        *(
            "3%, 3.3%",
            "3%,3.3%",
            "3 % 3,3 %",
            "3,0%,3,3%",
            "3%3.3%",
            "3\u202f%; 3,3\u00a0%",
            "3, 3.3",
            "3,3.3",
        ),
        *("0.03 0.033", "0.03,0.033", ".03, .033,", "0,03; 0,033", "[0.03, 0.033]", "3,0 3,3", "3,0, 3,3"),
        *("3%, 0.033", "0.03\t3,3", [0.03, 0.033], ["3%", "3,3"], np.array([0.03, 0.033])),
    ],
    ids=str,
)
def test_rates_as_people_type_them(value):
    assert parse_rates(value) == (0.03, 0.033)


def test_rates_at_the_edges():
    assert parse_rates("0, 1, 1.5, 100") == (0, 0.01, 0.015, 1)
    assert parse_rates("0.5%, 0,8%") == (0.005, 0.008)
    assert parse_rates("0.5 0.8") == (0.5, 0.8)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("3,4", "inside numbers or between them"),
        ("3,0,3,3", "inside numbers or between them"),
        ("0.8, 1.2", r"0.8 could mean 0.8% or 80%"),
        ("0,9; 1%", r"0.9 could mean 0.9% or 90%"),
        ("0.9 1", r"1 could mean 1% or 100%"),
        ("3%", "from 2 to 10"),
        ("", "from 2 to 10"),
        ("3% " * 11, "from 2 to 10"),
        ("3%, 101%", "'101%' is not a rate"),
        ("3%, -1%", "'-1%' is not a rate"),
        ("3%, nan", "'nan' is not a rate"),
        ("3" * 401, "400 characters"),
        ([3, 3.3], "As a fraction, variant A's rate must be at most 1"),
        (0.03, "must be a list"),
    ],
)
def test_unclear_rates_get_a_message(value, message):
    with pytest.raises(InputError, match=message):
        parse_rates(value)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text("0123456789.,;% e-"))
def test_any_text_gives_rates_that_read_back_or_a_message(text):
    try:
        rates = parse_rates(f"{text} 5%")
    except InputError as error:
        assert error.field == "rates"
    else:
        assert len(rates) > 0 and all(0 <= rate <= 1 for rate in rates)
        assert parse_rates(", ".join(map(format_rate, rates))) == pytest.approx(rates)
