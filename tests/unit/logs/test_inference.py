"""People's own files are read right, or asked about once."""

import pickle
import random

import numpy as np
import polars
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bandits
from bandits import InputError, Question
from support.exports import (
    EXPORTS,
    HEADER,
    VISITOR_TOTALS,
    VISITORS,
    generate_ramp_rows,
    get_arm_totals,
    get_date,
    get_question,
    list_readings,
    read_rows,
)


@pytest.mark.parametrize("kind", EXPORTS)
def test_each_kind_is_read_right_after_at_most_one_question(kind):
    rows, expected, answer = EXPORTS[kind]
    if answer:
        assert get_question(rows).answers[0].options == answer
    assert get_arm_totals(read_rows(rows, **answer or {})) == expected


def test_a_total_alone_and_dates_as_the_reward_end_in_a_message():
    with pytest.raises(InputError, match="no events"):
        read_rows("arm,visitors,clicks\nTotal,6000,240\n")
    answers = get_question(
        [["date", *HEADER], *([get_date(1), *row] for row in VISITORS)], reward_column="date"
    ).answers
    assert answers and all("success" in answer.options for answer in answers)


def test_bad_rows_are_listed_together():
    rows = [HEADER, *VISITORS, *([900 + i, "control", "?"] for i in range(13))]
    text = get_question(rows).text
    assert text.count("Line ") == 10 and "Line 602, column 3" in text and text.endswith("And 3 more.")
    assert read_rows(rows, skip_bad_rows=True).row_counts.left_out == {"that cannot be read": 13}


def test_a_cost_is_not_maximised_unasked():
    rng = random.Random(0)
    rows = [
        ["action", "Kosten"],
        *([arm, round(rng.gauss(mean, 0.5), 2)] for arm, mean in [("cheap", 2), ("dear", 3)] * 150),
    ]
    assert get_question(rows, reward_column="Kosten").answers[0].options == {"lower_is_better": True}
    result = bandits.replay(read_rows(rows, lower_is_better=True))
    assert result["epsilon-greedy"].shares[0] > 0.8 and result["epsilon-greedy"].lift.high < 0
    assert "would have cost" in result.verdict()


def test_a_propensity_under_any_name_is_noticed_if_it_fits():
    rows = [
        [arm, converted, (0.9, 0.1)[arm == "B"] if i < 1500 else 0.5]
        for i, (_, arm, converted) in enumerate(generate_ramp_rows(random.Random(0)))
    ]
    assert read_rows([[*HEADER[1:], "pscore"], *rows]).propensity is not None
    assert get_question([[*HEADER[1:], "chance"], *rows]).answers[0].options == {
        "propensity_column": "chance"
    }


def test_tests_with_the_same_arms_are_not_pooled_but_segments_are():
    def build_rows(name, *values):
        return [
            [name, "variant", "visitors", "clicks"],
            *([v, arm, 900 + n, 30 + n] for v in values for n, arm in enumerate("AB")),
        ]

    assert get_question(build_rows("Versuch", "Kasse", "Suche")).answers[0].options == {
        "only": ["Versuch=Kasse"]
    }
    assert read_rows(build_rows("country", "DE", "FR")).events == 3602
    events = [[*row, f"exp_{row[0] % 2}"] for row in VISITORS]
    assert "2 tests" in get_question([[*HEADER, "Feld"], *events]).text


def test_each_column_that_could_name_the_test_is_offered():
    header, *body = EXPORTS["several tests"].rows
    rows = [
        ["place", "x", *header[1:]],
        *([["Oslo", "Köln"][index % 2], *row] for index, row in enumerate(body)),
    ]
    assert EXPORTS["several tests"].expected in list_readings(rows)


def test_a_log_keeps_its_other_columns_even_in_a_pickle():
    log = read_rows([[*HEADER, "device"], *([*row, ["phone", "desk"][row[0] > 200]] for row in VISITORS)])
    parts = pickle.loads(pickle.dumps(log)).split("device")
    assert {name: part.events for name, part in parts.items()} == {"desk": 400, "phone": 200}


FOREIGN_NAMES = ["Kennung", "groupe", "résultat", "Anzahl", "fecha", "目標", "x", "Feld 7", "valore"]
EXTRA_COLUMNS = {
    "coin": lambda rng: rng.randrange(2),
    "age": lambda rng: rng.randrange(18, 70),
    "score": lambda rng: round(rng.random(), 3),
    "place": lambda rng: rng.choice(["Köln", "Lyon", "Oslo"]),
    "token": lambda rng: f"k{rng.getrandbits(40):x}",
    "constant": lambda rng: "web",
}


@settings(max_examples=2)
@pytest.mark.parametrize("kind", [kind for kind in EXPORTS if kind != "column per arm"])
@given(
    rng=st.integers().map(random.Random), extras=st.sets(st.sampled_from(sorted(EXTRA_COLUMNS)), max_size=2)
)
def test_renaming_reordering_or_adding_columns_never_changes_a_result_unasked(kind, rng, extras):
    (header, *body), expected, _ = EXPORTS[kind]
    others = rng.sample(FOREIGN_NAMES, len(FOREIGN_NAMES))
    header = [others.pop() if rng.random() < 0.5 else name for name in header] + others[: len(extras)]
    rows = [header, *([*row, *(EXTRA_COLUMNS[extra](rng) for extra in sorted(extras))] for row in body)]
    order = rng.sample(range(len(header)), len(header))
    assert expected in list_readings([[row[index] for index in order] for row in rows]), [
        header[index] for index in order
    ]


@pytest.mark.parametrize("name", ["died", "Beschwerden", "checkout_time", "order_problems", "not_converted"])
def test_an_outcome_whose_name_shows_no_direction_is_asked_about(name):
    rows = [[*HEADER[:2], name], *VISITORS]
    answers = get_question(rows, reward_column=name).answers
    assert sorted(answer.options["lower_is_better"] for answer in answers) == [False, True]
    assert read_rows(rows, lower_is_better=True).lower_is_better


def test_several_open_matters_make_one_question_whose_answers_need_no_other():
    rows = [
        ["group", "mobil", "Beschwerde"],
        *([arm, user % 2, value or ""] for user, arm, value in VISITORS),
    ]
    answers = get_question(rows).answers
    assert "control 36 of 301, treatment 54 of 299; lower is better" in [answer.preview for answer in answers]
    assert [read_rows(rows, **answer.options).schema for answer in answers] == [
        answer.schema for answer in answers
    ]


def test_no_answer_leads_to_an_error():
    with pytest.raises(InputError, match="Line 2, column 2") as raised:
        read_rows("Page,Visitors,Clicks\nA,#REF!,3\nB,5000,7\n")
    assert not isinstance(raised.value, Question)


def test_the_probability_of_treatment_is_not_taken_for_each_rows_propensity():
    rng = np.random.default_rng(0)
    for low in (0.2, 0.4):
        probability = rng.choice([low, 1 - low], 40_000)
        is_treated = rng.random(40_000) < probability
        frame = polars.DataFrame(
            {"arm": is_treated.astype(int), "propensity": probability, "reward": is_treated}
        )
        with pytest.raises(Question) as raised:
            bandits.read_log(frame)
        (answer,) = raised.value.answers
        assert answer.preview.endswith("; weighted means 0, 1")
        expected = np.where(is_treated, probability, 1 - probability)
        assert bandits.read_log(frame, **answer.options).propensity.tolist() == expected.tolist()


def test_a_marker_for_several_arms_is_no_arm():
    log = read_rows([HEADER, *VISITORS, *([900 + index, "__multiple__", 1] for index in range(90))])
    assert get_arm_totals(log) == VISITOR_TOTALS
    assert log.row_counts.left_out == {"with no arm of the test ('__multiple__')": 90}


@pytest.mark.parametrize("name", ["signouts", "signed_out"])
def test_signing_out_is_not_assumed_to_be_a_gain(name):
    question = get_question([["variant", "visitors", name], ["A", 3000, 90], ["B", 3000, 150]])
    assert question.answers[0].options == {"lower_is_better": True}
