"""Drive a figure in the browser, and check that it shows what CPython computes for the same settings."""

import json
import re
from math import isclose, log

from playwright.sync_api import expect

from bandits import figures

# What is on the screen, read back from the elements and not from the data behind them.
READ_SCREEN = """figure => {
  const all = (root, selector, read) => [...root.querySelectorAll(selector)].map(read);
  const text = element => element.textContent;
  const cell = element => all(element, "span, strong, small", text).join(" ");
  const ticks = (chart, axis, place) =>
    all(chart, `.bf-${axis}-axis [data-value]`, tick => [Number(tick.dataset.value), place(tick.firstChild)]);
  const across = line => parseFloat(line.getAttribute("x1")) / 100;
  return {
    sentences: all(figure, ".bf-sentence, .bf-note", text),
    tables: all(figure, "table.bf-table", table => all(table, "tr", row => all(row, "th, td", cell))),
    rows: all(figure, ".bf-row", row => row.lastChild.textContent),
    charts: all(figure, ".bf-chart:not(.bf-rows)", chart => {
      const box = chart.querySelector(".bf-plot svg[viewBox]");
      const up = line => 1 - (line.getAttribute("y1") - box.getAttribute("y")) / box.getAttribute("height");
      const paths = kind => all(box, kind, path => path.getAttribute("d"));
      const [x, y] = [ticks(chart, "x", across), ticks(chart, "y", up)];
      return {x, y, lines: paths(".bf-line"), bands: paths(".bf-band")};
    }),
  };
}"""
GRID = 10_000
# As a fraction of the plot: about half a pixel.
DRAWING_TOLERANCE = 2e-3


class FigureDriver:
    """`FigureOnPage(page, "simulator").slide("ε", 0.23).assert_matches_cpython(epsilon=0.23)`"""

    def __init__(self, page, figure_id):
        self.page = page
        self.root = page.locator(f"bandit-figure#{figure_id}")

    @property
    def view(self):
        return self.root.evaluate("figure => figure.view")

    @property
    def settings(self):
        return self.view["settings"]

    def wait_for_state(self, state="live"):
        expect(self.root).to_have_attribute("data-bandit-state", state)
        return self

    def set_slider(self, label, position):
        """Moves a slider. One with stops, or on a log scale, takes the index of a position."""
        self.root.get_by_role("slider", name=label).and_(self.root.locator("input")).fill(str(position))
        return self

    def select_option(self, label, option):
        segments = self.root.get_by_role("group", name=label, exact=True)
        select = self.root.get_by_role("combobox", name=label, exact=True)
        if segments.or_(select).evaluate("element => element.tagName") == "SELECT":
            select.select_option(label=option)
        else:
            segments.get_by_role("radio", name=option, exact=True).check()
        return self

    def enter_text(self, label, text):
        box = self.root.get_by_role("textbox", name=label)
        box.fill(str(text))
        box.press("Enter")
        return self

    def click_button(self, label):
        self.root.get_by_role("button", name=label).click()
        return self

    def expand_section(self, title):
        self.root.locator("summary", has_text=title).click()
        return self

    def download_file(self, label):
        """The text of the file behind "CSV", "TOML" or the first "SVG"."""
        with self.page.expect_download() as download:
            self.root.get_by_role("button", name=f"Download {label}").first.click()
        return download.value.path().read_text("utf-8")

    def assert_matches_cpython(self, figure=None, **settings):
        """Checks that the figure has these settings, and that its data, text and lines are CPython's.

        Pass `figure` for one that holds more than its settings, such as an uploaded file.
        """
        self.page.mouse.move(0, 0)
        view = self.wait_for_state().view
        assert_json_close({key: view["settings"][key] for key in settings}, settings, "settings")
        kind = json.loads(self.root.locator("> [hidden]").text_content())["kind"]
        figure = figure or figures.create_figure(kind)
        settled = figure.parse_settings(view["settings"])
        nodes = figure.build_view(settled, figure.compute_final_result(settled))["nodes"]
        assert_json_close(view["nodes"], nodes)
        _assert_drawn(self.root.evaluate(READ_SCREEN), list(flatten_nodes(nodes)))
        return self


def flatten_nodes(nodes):
    for node in nodes:
        yield node
        yield from flatten_nodes(node.get("children", ()))


def assert_json_close(actual, expected, path="view"):
    """Text and whole numbers must be equal, and other numbers within 10⁻¹²."""
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys(), path
        for key in expected:
            assert_json_close(actual[key], expected[key], f"{path}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), path
        for index, (actual_item, expected_item) in enumerate(zip(actual, expected, strict=True)):
            assert_json_close(actual_item, expected_item, f"{path}[{index}]")
    else:
        close = (
            isinstance(expected, float)
            and actual is not None
            and isclose(actual, expected, rel_tol=1e-12, abs_tol=1e-12)
        )
        assert close or actual == expected, f"{path}: the browser has {actual!r} and CPython {expected!r}"


def _assert_drawn(screen, nodes):
    def select_nodes(*types):
        return [node for node in nodes if node["type"] in types]

    def format_cell(cell):
        return (
            cell if isinstance(cell, str) else " ".join([cell["text"], *filter(None, [cell.get("detail")])])
        )

    assert screen["sentences"] == [node["text"] for node in select_nodes("Sentence", "Note")]
    tables = [[table["columns"], *table["rows"]] for table in select_nodes("Table")]
    assert screen["tables"] == [[[format_cell(cell) for cell in row] for row in table] for table in tables]
    assert screen["rows"] == [row["text"] for chart in select_nodes("RowChart") for row in chart["rows"]]
    for drawn, chart in zip(screen["charts"], select_nodes("LineChart"), strict=True):
        scale_x, scale_y = _build_scale(drawn["x"], chart["x"]), _build_scale(drawn["y"], chart["y"])
        lines = [line for line in chart["lines"] if line["style"] != "points"]
        for path, line in zip(drawn["lines"], lines, strict=True):
            _assert_path(path, _project_points(scale_x, scale_y, line["x"], line["y"]), line["label"])
        banded = [line for line in lines if "low" in line and "high" in line]
        for path, line in zip(drawn["bands"], banded, strict=True):
            upper = _project_points(scale_x, scale_y, line["x"], line["high"])
            if path.count("M") == 1 and not chart["y"]["log"]:
                _assert_path(
                    path,
                    upper + _project_points(scale_x, scale_y, line["x"], line["low"])[::-1],
                    line["label"],
                )


def _build_scale(ticks, axis):
    """A function from a value to its coordinate, interpolated between the axis's first and last ticks."""
    warp = log if axis["log"] else float
    (first, start), (last, end) = ticks[0], ticks[-1]

    def scale_value(value):
        if value is None or (axis["log"] and value <= 0):
            return None
        return start + (end - start) * (warp(value) - warp(first)) / (warp(last) - warp(first))

    return scale_value


def _project_points(scale_x, scale_y, xs, ys):
    return [point for point in zip(map(scale_x, xs), map(scale_y, ys), strict=True) if None not in point]


def _assert_path(path, expected_points, label):
    points = [(int(x) / GRID, 1 - int(y) / GRID) for x, y in re.findall(r"(-?\d+),(-?\d+)", path)]
    assert len(points) == len(expected_points), label
    for point, expected_point in zip(points, expected_points, strict=True):
        for actual, expected in zip(point, expected_point, strict=True):
            is_close = isclose(actual, expected, rel_tol=DRAWING_TOLERANCE, abs_tol=DRAWING_TOLERANCE)
            assert is_close, (label, point, expected_point)
