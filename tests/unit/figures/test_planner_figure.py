"""The planner's figure, and the claims of its page."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bandits
from bandits import figures
from support.figures import flatten_nodes
from support.pages import load_page_figure, load_try_settings


def compute_page_result(**values):
    figure, initial = load_page_figure("planner.md", "planner")
    return figure.compute_final_result(figure.apply_control_values(initial, values))


def compute_case_result(link_text):
    figure, case_settings = load_try_settings("planner.md", link_text)
    return figure.compute_final_result(case_settings)


def test_a_bandit_loses_less_learns_less_and_overstates_the_lead():
    result = compute_page_result(runs=4000).comparison
    assert result.saved.low > 0
    assert max(result.thompson_power.interval) < min(result.even_power.interval)
    assert 0 < result.weighted.bias.low < result.weighted.bias.high < result.thompson.naive.bias.low


def test_the_pages_cases_give_the_advice_that_it_states():
    headlines = compute_case_result("Try five headlines")
    assert headlines.advice.text.startswith("Use the bandit")
    assert headlines.comparison.thompson.lost.high < headlines.comparison.even.lost.low / 2
    small = compute_case_result("Try a small change")
    assert small.advice.choice == "plain"
    assert small.comparison.even.lost_during.high < 0.01 * 0.03 * small.comparison.plan.total_visitors
    season = compute_case_result("Try a rising season")
    assert season.comparison.thompson.naive.power.fraction > 0.9
    assert season.comparison.weighted.power.fraction == pytest.approx(0.05, abs=0.023)
    assert season.comparison.even.naive.power.fraction == pytest.approx(0.05, abs=0.023)
    assert season.comparison.thompson_power.fraction < 0.05
    assert "as if it were an A/B test" in season.advice.warnings[0]


@pytest.mark.parametrize("rates", ["3%, 3.6%", "3%, 3.2%, 3.8%, 2.9%"])
def test_a_test_of_the_advised_length_shows_the_advised_power(rates):
    size = compute_page_result(rates=rates, runs=2).sample_size
    result = compute_page_result(rates=rates, runs=2, days=size.days)
    assert 0.8 <= result.comparison.even_power.fraction == size.power < 0.86
    assert result.comparison.plan.total_visitors == size.horizon


def test_the_figure_shows_how_it_read_the_rates_and_its_code_gives_its_advice(capsys):
    view = figures.render_figure("planner", {"rates": "3,0 0.035 4%", "days": "7", "visitors": "2,000"})
    nodes = {node.get("key", node["type"]): node for node in flatten_nodes(view["nodes"])}
    assert nodes["rates"]["help"].startswith("Read as A = 3%, B = 3.5% and C = 4%.")
    exec(nodes["Code"]["text"], {})
    assert capsys.readouterr().out.strip() == nodes["Sentence"]["text"]


def test_an_ambiguous_visitor_count_is_refused():
    with pytest.raises(bandits.InputError, match="could mean 4000 or 4"):
        compute_page_result(visitors="4.000")


def test_a_partial_result_gives_the_length_but_no_advice():
    figure, initial = load_page_figure("planner.md", "planner")
    progress, partial = next(figure.compute_results(initial))
    nodes = figure.build_view(initial, partial)["nodes"]
    length, status = (node["text"] for node in nodes if node["type"] == "Sentence")
    assert progress < 1 and length.startswith("A plain test needs") and status.startswith("Simulating day")


@settings(derandomize=True, max_examples=10, deadline=None)
@given(
    rates=st.lists(st.sampled_from([0, 1e-9, 0.03, 0.5, 0.999, 1]), min_size=2, max_size=10),
    visitors=st.sampled_from([20, 1000, 2 * 10**8]),
    update_hours=st.sampled_from([7, 24, 500]),
    floor=st.sampled_from([0, 0.1]),
    runs=st.sampled_from([2, 20]),
    correlation=st.sampled_from([0, 0.9]),
)
def test_extreme_plans_give_a_complete_view(**plan):
    text = json.dumps(figures.render_figure("planner", plan | {"days": 5})["nodes"], ensure_ascii=False)
    assert "null" not in text and "nan" not in text and '"–"' not in text
