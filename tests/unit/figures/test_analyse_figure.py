"""The figure of "Read your test": its grids, uploads, schema and metrics."""

import numpy as np
import pytest

import bandits
from bandits import InputError, figures
from bandits.figures.workspace import Workspace, current_workspace
from support.exports import format_csv
from support.figures import flatten_nodes

TWO_OUTCOMES = b"userid,version,retention_1,retention_7\n" + b"".join(
    b"%d,A,TRUE,FALSE\n%d,B,FALSE,TRUE\n" % (2 * index, 2 * index + 1) for index in range(60)
)


class AnalysePage:
    """Applies a user's actions to the figure, as the worker does."""

    def __init__(self):
        self.figure = figures.create_figure("analyse")
        self.settings = self.figure.parse_settings({})

    def set_values(self, values):
        self.settings = self.figure.apply_control_values(self.settings, values)
        return self.compute()

    def upload(self, *files):
        self.settings = self.figure.receive_files(self.settings, list(files))
        return self.compute()

    def compute(self):
        self.result = self.figure.compute_final_result(self.settings)
        return self.result

    def find_nodes(self, node_type):
        nodes = flatten_nodes(self.figure.build_view(self.settings, self.result)["nodes"])
        return [node for node in nodes if node["type"] == node_type]

    def click_button(self, text):
        return self.set_values(
            next(node["values"] for node in self.find_nodes("Button") if text in node["label"])
        )

    def get_notes(self):
        return " ".join(node["text"] for node in self.find_nodes("Note"))


@pytest.fixture
def page():
    with current_workspace.set(Workspace()):
        yield AnalysePage()


def test_cells_can_be_typed_in_any_order(page):
    assert "568 conversions among 100" in str(page.set_values({"totals.0.1": "100"}).problem)
    assert page.set_values({"totals.0.2": "10"}).log.counts.tolist() == [100, 5601]


@pytest.mark.parametrize(
    ("cell", "text", "names"),
    [
        ("totals.0.0", "Arm\tVisitors\tOrders\r\nold\t3,000\t90\r\nnew\t3100\t150\r\n", ["old", "new"]),
        ("totals.0.1", "old\t3000\t90\nnew\t3100\t150", ["old", "new"]),
        ("totals.0.0", "3000\t90\n3100\t150", ["A", "B"]),
    ],
)
def test_pasted_block_replaces_the_grid(page, cell, text, names):
    page.set_values({"totals": [["A", 10, 1], ["B", 10, 1], ["C", 10, 1]]})
    page.set_values({cell: text})
    assert page.settings.to_data()["totals"] == [[names[0], 3000, 90], [names[1], 3100, 150]]


def test_pasted_block_adds_rows_and_must_fit(page):
    assert page.set_values({"totals.1.0": "B\t50\t5\nC\t60\t6"}).log.counts.tolist() == [5604, 50, 60]
    with pytest.raises(InputError, match="has 4 columns"):
        page.set_values({"totals.0.0": "A\t1\t2\t3"})


def test_typed_means_and_typed_sums_give_the_lift_of_the_events(page):
    arms = {"A": np.arange(400.0) % 7, "B": np.arange(500.0) % 9}
    events = bandits.Log.from_events(["A"] * 400 + ["B"] * 500, np.concatenate(list(arms.values())))
    expected = bandits.analyse(events, planned=True).rows()[1]
    grids = {
        "summaries": [[name, len(y), float(y.mean()), float(y.std(ddof=1))] for name, y in arms.items()],
        "sums": [[name, len(y), float(y.sum()), float(y @ y)] for name, y in arms.items()],
    }
    for source, rows in grids.items():
        actual = page.set_values({"source": source, source: rows, "planned": True}).analysis.rows()[1]
        assert (actual["lift"], actual["lift_se"]) == pytest.approx((expected["lift"], expected["lift_se"]))


def test_question_shows_what_each_answer_gives(page):
    assert isinstance(page.upload(("monday.csv", TWO_OUTCOMES)).problem, bandits.Question)
    assert "A 60 of 60, B 0 of 60" in page.get_notes()
    assert "A 0 of 60, B 60 of 60" in page.get_notes()
    page.click_button("retention_7")
    assert "Read from your file: A 0 of 60, B 60 of 60." in page.get_notes()
    assert isinstance(page.click_button("Undo").problem, bandits.Question)


def test_new_file_starts_clean_unless_the_last_schema_is_chosen(page):
    page.upload(("monday.csv", TWO_OUTCOMES))
    page.click_button("retention_7")
    assert isinstance(
        page.upload(("tuesday.csv", TWO_OUTCOMES + b"900,B,TRUE,TRUE\n")).problem, bandits.Question
    )
    assert page.click_button("like the last file").log.totals.tolist() == [0, 61]


@pytest.mark.parametrize("order", ["together", "schema first", "log first"])
def test_saved_schema_answers_the_question(page, order):
    page.upload(("monday.csv", TWO_OUTCOMES))
    result = page.click_button("retention_7")
    schema = ("schema.toml", page.figure.get_exports(page.settings, result)["schema.toml"]().encode())
    log = ("tuesday.csv", TWO_OUTCOMES)
    uploads = {"together": [[log, schema]], "schema first": [[schema], [log]], "log first": [[log], [schema]]}
    with current_workspace.set(Workspace()):
        page = AnalysePage()
        for files in uploads[order]:
            result = page.upload(*files)
    assert result.log.totals.tolist() == [0, 60]


def test_two_files_can_be_joined(page):
    visitors = format_csv([("user_id", "variant"), *((f"u{index}", "AB"[index % 2]) for index in range(200))])
    orders = format_csv([("user_id", "revenue"), *((f"u{index}", 10.5 + index % 2) for index in range(40))])
    page.upload(("visitors.csv", visitors.encode()), ("orders.csv", orders.encode()))
    log = page.set_values({"log.outcomes": 1}).log
    assert (log.counts.tolist(), log.totals.tolist()) == ([100, 100], [210, 230])


def test_added_guardrail_gives_the_librarys_decision(page):
    rng = np.random.default_rng(0)
    is_new = np.arange(3000) % 2
    columns = (
        np.where(is_new, "new", "old"),
        rng.normal(np.where(is_new, 55, 50), 10).round(2),
        rng.normal(np.where(is_new, 270, 250), 30).round(1),
    )
    content = format_csv(
        [("variant", "revenue", "latency_ms"), *zip(*map(np.ndarray.tolist, columns), strict=True)]
    ).encode()
    page.upload(("export.csv", content))
    assert page.set_values({"log.reward_column": "revenue"}).analysis.rows()[1]["ship"] == "yes"
    page.set_values({"metric.add": "latency_ms"})
    page.set_values({"metric.1.role": "guardrail"})
    rows = page.set_values({"metric.1.margin": "3"}).analysis.rows()
    log = bandits.read_log(content, metrics=["revenue"], guardrails=["latency_ms:direction=lower,margin=3%"])
    assert rows == bandits.analyse(log).rows()
    assert rows[1]["ship"] == "no"
    page.settings = page.figure.apply_action(page.settings, "metric.1.remove")
    assert page.compute().analysis.rows()[1]["ship"] == "yes"


def test_guardrail_example_stops_a_launch(page):
    primary = page.set_values({"source": "guardrail"}).analysis.rows()[1]
    assert (primary["vs_control"], primary["ship"]) == ("better", "no")


def test_plan_reaches_the_analysis_and_survives_an_upload(page):
    page.set_values({"horizon": "20,000", "alpha": "10%", "min_lift": "2%"})
    content = b"arm,visitors,conversions\nA,3000,90\nB,3000,120\n"
    expected = bandits.analyse(bandits.read_log(content), horizon=20_000, alpha=0.1, min_lift=0.02)
    assert page.upload(("export.csv", content)).analysis.rows() == expected.rows()


def test_second_file_is_not_the_one_planned_look(page):
    page.set_values({"planned": True})
    page.upload(("monday.csv", b"arm,visitors,conversions\nA,3000,90\nB,3000,120\n"))
    assert page.settings.planned
    page.upload(("tuesday.csv", b"arm,visitors,conversions\nA,4000,120\nB,4000,160\n"))
    assert not page.settings.planned


def test_restoring_earlier_settings_undoes_an_answer(page):
    page.upload(("monday.csv", TWO_OUTCOMES))
    before_answer = page.settings
    assert page.click_button("retention_7").log
    page.settings = before_answer
    assert isinstance(page.compute().problem, bandits.Question)
