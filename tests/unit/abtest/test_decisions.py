"""What an analysis of one metric decides, and how it says so."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandits import Log, Question, analyse, read_log
from support.abtests import analyse_totals, encode_csv, get_column, read_daily_totals


def draw_daily_cells(days, arms, seed=0):
    """`arms` maps each name to (daily visitors, rate)."""
    rng = np.random.default_rng(seed)
    counts = [
        (day, name, rng.poisson(visitors), rate) for day in days for name, (visitors, rate) in arms.items()
    ]
    return [(day, name, visitors, rng.binomial(visitors, rate)) for day, name, visitors, rate in counts]


def test_a_winner_must_beat_every_arm():
    result = analyse_totals((702, 6417), (360, 6519), (750, 6602))
    assert result.decisions == ["open", "beaten", "open"]
    assert "B is beaten" in result.verdict()
    assert get_column(result, "vs_control") == [None, "worse", "open"]
    assert get_column(result, "ship") == [None, "no", "wait"]
    assert analyse_totals((702, 6417), (360, 6519), (950, 6602)).decisions == ["beaten", "beaten", "winner"]


def test_two_variants_that_beat_the_control_are_named_first():
    result = analyse_totals((1200, 40_000), (1560, 40_000), (1575, 40_000))
    assert result.winner is None
    assert get_column(result, "ship") == [None, "yes", "yes"]
    assert result.verdict().startswith("B and C both beat A, so you may ship either.")


@pytest.mark.parametrize(
    ("conversions", "vs_control", "ship"),
    [
        (100_100, "equivalent", "no"),
        (99_000, "open", "no"),
        (101_000, "open", "wait"),
        (104_000, "better", "yes"),
    ],
)
def test_min_lift_ends_a_flat_test(conversions, vs_control, ship):
    result = analyse_totals((100_000, 10**6), (conversions, 10**6), min_lift="2%")
    assert (result.rows()[1]["vs_control"], result.rows()[1]["ship"]) == (vs_control, ship)
    assert result.verdict().startswith("No difference worth having") == (ship == "no")


def test_the_verdict_says_when_one_planned_look_would_disagree():
    totals = (568, 5604), (636, 5601)
    assert "calculator would call B the winner (p = 0.037)" in analyse_totals(*totals).verdict()
    assert "names no winner yet" in analyse_totals(*totals, planned=True).verdict()
    assert "calculator" not in analyse_totals((90, 3000), (150, 3000)).verdict()


def test_the_control_is_found_by_name_and_a_cost_is_minimised():
    log = read_log(b"variant,visitors,churned\nalpha,3000,90\nbaseline,3000,150\n", lower_is_better=True)
    control_row, row = analyse(log).rows()
    assert (control_row["arm"], control_row["decision"]) == ("baseline", "beaten")
    assert (row["decision"], row["vs_control"], row["ship"]) == ("winner", "better", "yes")
    assert row["relative_lift"] == pytest.approx(-0.4)
    assert row["chance_best"] > 0.999
    assert analyse(log, control="ALPHA").rows()[0]["arm"] == "alpha"


def test_the_visitors_asked_for_would_prove_the_lead():
    totals = np.array([(568, 5604), (636, 5601)])
    growth = analyse_totals(*totals).growth_needed
    assert analyse_totals(*np.rint(totals * 0.98 * growth)).winner is None
    assert analyse_totals(*np.rint(totals * 1.01 * growth)).winner == "B"


def test_the_visitors_asked_for_use_the_current_split():
    def build_log(even_day_count):
        ramp = [(day, *cell) for day in range(20) for cell in (("A", 9500, 285), ("B", 500, 16))]
        even_days = range(20, 20 + even_day_count)
        even = [(day, *cell) for day in even_days for cell in (("A", 5000, 150), ("B", 5000, 160))]
        return read_daily_totals(ramp + even)

    result = analyse(build_log(2))
    extra_days = (result.growth_needed - 1) * 22
    assert f"({np.ceil(extra_days):.0f} days at this pace)" in result.verdict()
    assert analyse(build_log(2 + int(0.95 * extra_days))).winner is None
    assert analyse(build_log(3 + int(extra_days))).winner == "B"


def test_a_short_dated_test_waits_unless_its_end_was_planned():
    log = read_daily_totals(draw_daily_cells(range(3), {"A": (5000, 0.03), "B": (5000, 0.09)}))
    assert get_column(analyse(log), "vs_control") == [None, "better"]
    assert get_column(analyse(log), "ship") == [None, "wait"]
    assert "it has run for 3 days, and a decision needs 7" in analyse(log).verdict()
    assert get_column(analyse(log, horizon=log.events), "ship") == [None, "yes"]
    assert get_column(analyse(log, planned=True), "ship") == [None, "yes"]


def test_day_numbers_count_as_days():
    cells = draw_daily_cells(range(1, 4), {"A": (5000, 0.03), "B": (5000, 0.09)})
    log = read_log(encode_csv(("day", "variant", "visitors", "conversions"), cells), running_totals=False)
    assert get_column(analyse(log), "ship") == [None, "wait"]


def test_a_lift_that_varies_by_day_is_not_called():
    conversions = [400, 120, 380, 110, 420, 130, 390, 100]
    cells = [(day, "A", 5000 + day, 200) for day in range(8)]
    cells += [(day, "B", 5007 - day, count) for day, count in enumerate(conversions)]
    result = analyse(read_daily_totals(sorted(cells)))
    assert result.winner is None
    assert "varies from day to day" in result.verdict()
    assert analyse_totals((1600, 40_028), (sum(conversions), 40_028)).winner == "B"


def test_arms_that_join_and_leave_get_one_consistent_answer():
    cells = draw_daily_cells(range(7), {"A": (5000, 0.03), "B": (5000, 0.04)})
    cells += draw_daily_cells(range(7, 14), {"B": (5000, 0.02), "C": (5000, 0.03)}, seed=1)
    result = analyse(read_daily_totals(cells))
    assert result.winner == "C"
    assert get_column(result, "lift")[2] == pytest.approx(0.02, abs=0.005)
    assert result.next_shares == pytest.approx([0, 0.05, 0.95], abs=1e-3)
    assert "A is retired" in result.verdict()


def test_a_rollout_of_one_arm_retires_no_other():
    cells = draw_daily_cells(range(8), {"A": (5000, 0.03), "B": (5000, 0.04)})
    result = analyse(read_daily_totals(cells + draw_daily_cells(range(8, 11), {"A": (10_000, 0.03)})))
    assert result.winner == "B"


@pytest.mark.parametrize("stray", [(0, 8), (8, 8), (12, 40)])
def test_an_arm_with_a_handful_of_visitors_blocks_nothing(stray):
    result = analyse_totals((900, 30_000), (1500, 30_000), stray)
    assert result.winner == "B"
    assert result.next_shares[2] == 0
    assert result.mismatch is None


def test_an_untested_arm_gets_no_large_share():
    assert analyse_totals((60, 30_000), (0, 8)).next_shares == pytest.approx([0.95, 0.05])
    assert analyse_totals((20, 10_000), (22, 10_000), (1, 500)).next_shares[2] <= 1 / 3 + 1e-9


def test_arms_that_never_ran_together_raise_a_question():
    with pytest.raises(Question, match="No period shows two arms"):
        analyse(read_daily_totals([(day, "AB"[day > 3], 1000 + day, 50 + 9 * day) for day in range(8)]))


def test_a_broken_split_comes_before_the_result():
    assert analyse_totals((300, 10_000), (368, 9200)).verdict().startswith("The split is off: A has 52.1%")
    assert analyse_totals((165, 5500), (135, 4500)).verdict().startswith("The split is off: A has 55.0%")
    for split in ("90,10", "90/10", "90% 10%", [0.9, 0.1], {"B": 1, "A": 9}):
        assert analyse_totals((270, 9000), (30, 1000), split=split).mismatch is None
    assert analyse_totals((270, 9000), (30, 1000), split=[90, 10], control="B").mismatch.is_stated


def test_nothing_ships_on_a_split_that_differs_from_the_stated_one():
    result = analyse_totals((300, 10_000), (568, 9000), split="50,50")
    assert get_column(result, "ship") == [None, "wait"]
    assert "you may stop" not in result.verdict()


def test_a_result_that_rests_on_a_few_visitors_is_not_called():
    rewards = np.random.default_rng(0).gamma(2, 1, 4000)
    rewards[-5:] = 50_000
    result = analyse(Log.from_events(["A"] * 2000 + ["B"] * 2000, rewards), planned=True)
    assert result.rows()[1]["p_value"] < 0.05
    assert result.winner is None
    assert get_column(result, "ship") == [None, "wait"]
    assert "rests on a few visitors: 5 visitors" in result.verdict()


def analyse_countries(conversions_by_country, **options):
    rows = [
        (country, arm, 5000, count)
        for country, conversions in conversions_by_country.items()
        for arm, count in zip("AB", conversions, strict=False)
    ]
    text = encode_csv(("country", "variant", "visitors", "conversions"), rows)
    return analyse(read_log(text, running_totals=False, test_column="none"), by="country", **options)


def test_segments_share_alpha_and_a_different_leader_is_no_proof():
    result = analyse_countries({"de": (250, 400), "fr": (260, 250), "it": (255,)})
    assert not result.best_differs
    assert "Nothing shows" in result.verdict()
    assert result.left_out == ["it"]
    assert (
        result["fr"].rows()[1]["lift_high"] > analyse_totals((260, 5000), (250, 5000)).rows()[1]["lift_high"]
    )
    assert get_column(result, "segment") == ["de", "de", "fr", "fr"]
    assert analyse_countries({"de": (250, 400), "fr": (400, 250)}).best_differs
    assert analyse_countries({"de": (250, 400), "fr": (240, 410)}).verdict().startswith("B wins for every")


def test_segments_share_the_horizon():
    result = analyse_countries({"de": (250, 400), "fr": (260, 250)}, horizon=40_000)
    assert result["de"].progress == 0.5


OPTIONS = st.sampled_from([{}, {"planned": True}, {"horizon": 10_000}, {"min_lift": 0.05}])


def assert_coherent(result):
    assert result.chance_best.sum() == pytest.approx(1)
    assert result.next_shares.sum() == pytest.approx(1)
    assert result.decisions.count("winner") == (result.winner is not None)
    assert result.decisions[result.leader] != "beaten"
    assert "nan" not in result.to_html() + json.dumps(result.to_dict(), allow_nan=False)


@given(st.lists(st.tuples(st.integers(1, 10**9), st.floats(0, 1)), min_size=2, max_size=6), OPTIONS)
def test_any_totals_give_a_coherent_answer(arms, options):
    assert_coherent(
        analyse_totals(*[(round(visitors * rate), visitors) for visitors, rate in arms], **options)
    )


@given(st.integers(0, 10**6), st.integers(2, 4), st.integers(5, 600), st.sampled_from([0, 0.1, 1]), OPTIONS)
def test_any_dated_amounts_give_a_coherent_answer(seed, arm_count, row_count, order_rate, options):
    rng = np.random.default_rng(seed)
    days = np.sort(rng.integers(0, 9, row_count))
    arms = (rng.integers(0, 2, row_count) + days // 4) % arm_count  # arms join and leave
    arms[:2] = 0, 1
    days[:2] = days[0]
    amounts = rng.binomial(1, order_rate, row_count) * (rng.lognormal(0, 2, row_count) - rng.integers(0, 2))
    log = Log.from_arrays(
        "ABCD"[:arm_count], arms, amounts, np.ones(row_count), time=days + 0.0, has_dates=True
    )
    assert_coherent(analyse(log, **options))


def test_a_placebo_is_the_control_and_the_direction_is_stated_once():
    result = analyse(read_log(b"arm,n,died\ndrug,300,44\nplacebo,300,128\n", lower_is_better=True))
    assert [(row["arm"], row["ship"]) for row in result.rows()] == [("placebo", None), ("drug", "yes")]
    assert result.report().count("Lower is better.") == 1
