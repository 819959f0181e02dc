"""The A/B planner: a million visitors in 30 daily batches, 1,000 runs, from Enter to the whole answer."""

from statistics import median

from bandits.planner import Plan, compare
from in_page import MEASURE_INPUT_SCRIPT
from report import Measurement, measure_seconds
from support.browser import wait_until_live
from support.figures import FigureDriver
from support.site import open_fresh_page, serve_built_site


def generate_measurements():
    plan = Plan("3%, 3.3%", 33_334, 30)
    yield Measurement(
        "Planner, a million visitors, 2 variants, CPython", measure_seconds(lambda: compare(plan)), "s"
    )
    with serve_built_site(["planner.md"]) as site, open_fresh_page() as page:
        page.goto(site.url + "planner/")
        figure = FigureDriver(page, "planner")
        figure.enter_text("Days of testing", plan.days).enter_text("Visitors a day", plan.visitors)
        wait_until_live(page)
        box = figure.root.get_by_role("textbox", name="Conversion rates")
        for variant_count in (2, 10):
            texts = [
                " ".join(f"{3 + step * index:.2f}%" for index in range(variant_count))
                for step in (0.1, 0.2, 0.3)
            ]
            seconds = median(box.evaluate(MEASURE_INPUT_SCRIPT, text) for text in texts)
            assert len(figure.settings["rates"]) == variant_count and figure.settings["runs"] == plan.runs
            yield Measurement(
                f"Planner, a million visitors, {variant_count} variants, Chromium", seconds, "s", target=2
            )
