"""The figure that learns a policy, on the Replay page."""

import json

import pytest

from bandits import InputError
from bandits.figures import create_figure

ROWS = [
    f"{'AB'[index % 2]},{int((index % 4 in (0, 3)) == (index % 5 < 4))},{'XY'[index % 4 // 2]}-land"
    for index in range(2000)
]
EXPORT = "\n".join(["variant,converted,country", *ROWS]).encode()


def render_view(figure, settings):
    return figure.build_view(settings, figure.compute_final_result(settings))


def render_text(figure, settings):
    return json.dumps(render_view(figure, settings)["nodes"])


def test_the_examples_give_both_answers_and_a_cost_changes_who_gets_what():
    figure = create_figure("learn")
    settings = figure.parse_settings({})
    assert "Personalising pays" in render_text(figure, settings)
    assert "does not pay here" in render_text(figure, figure.parse_settings({"source": "offers-alike"}))
    costly = figure.apply_control_values(settings, {"cost.discount": "0.2"})
    assert figure.compute_final_result(costly).learned.shares["discount"] == 0
    with pytest.raises(InputError, match="must be a number"):
        figure.apply_control_values(settings, {"cost.discount": "much"})


def test_a_file_asks_for_its_features_and_no_link_holds_their_names():
    figure = create_figure("learn")
    settings = figure.receive_files(figure.parse_settings({}), [("export.csv", EXPORT)])
    assert "Tick the columns" in render_text(figure, settings) and "feature.country" in render_text(
        figure, settings
    )
    ticked = figure.apply_control_values(settings, {"feature.country": True})
    assert "country is X-land" in render_text(figure, ticked)
    assert render_view(figure, ticked)["link"] == render_view(figure, settings)["link"]


def test_a_feature_that_the_next_file_lacks_is_dropped():
    figure = create_figure("learn")
    settings = figure.receive_files(figure.parse_settings({}), [("export.csv", EXPORT)])
    render_view(figure, settings)
    settings = figure.apply_control_values(settings, {"feature.country": True})
    settings = figure.receive_files(settings, [("next.csv", EXPORT.replace(b"country", b"region"))])
    assert "Tick the columns" in render_text(figure, settings)
