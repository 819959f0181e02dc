"""The lessons' figures in Chromium: from a change to its first drawing and to the whole result."""

from report import Measurement
from support.figures import FigureDriver
from support.site import open_fresh_page, serve_built_site

MEASURE_LINK_SCRIPT = """async (figure, pairs) => {
  const frame = () => new Promise(requestAnimationFrame);
  const before = figure.view, start = performance.now();
  figure.open(`try.${pairs}`);
  while (figure.view === before) await frame();
  const first = performance.now() - start;
  while (figure.dataset.banditState !== "live") await frame();
  return [first, (performance.now() - start) / 1000];
}"""
# Each change takes a new seed, so that nothing comes from the worker's cache.
PAGES = {
    "traps": [
        ("single-run", "One run against many", "seed = 1"),
        ("decay", "Decaying ε", "seed = 1"),
        ("scale", "c against scale", "seed = 1"),
        ("drift", "Drift", "seed = 1"),
    ],
    "testbed": [
        ("figure-2-2", "Testbed figure 2.2, 2,000 runs", "seed = 1"),
        ("parameter-study", "Testbed figure 2.6, 100 runs", "seed = 1, runs = 100"),
    ],
    "growth": [
        ("growth", "Growth, 10⁵ rounds", "seed = 1"),
        ("growth", "Growth, 10⁷ rounds", "seed = 1, rounds = 10_000_000"),
        ("published", "The published figures, 300 runs", "seed = 1"),
    ],
}


def generate_measurements():
    with serve_built_site([f"{name}.md" for name in PAGES]) as site:
        for name, changes in PAGES.items():
            with open_fresh_page(service_workers="block") as page:
                page.goto(f"{site.url}{name}/")
                FigureDriver(page, changes[0][0]).root.evaluate(
                    MEASURE_LINK_SCRIPT, "runs = 10"
                )  # boots Python
                for figure_id, title, pairs in changes:
                    figure = FigureDriver(page, figure_id).root
                    figure.scroll_into_view_if_needed()
                    first, final = figure.evaluate(MEASURE_LINK_SCRIPT, pairs)
                    yield Measurement(f"{title}: first drawing", first, "ms")
                    yield Measurement(f"{title}: whole", final, "s")
                yield Measurement(
                    f"Worker's memory, {name} page", figure.evaluate("f => f.heapBytes") / 1e6, "MB"
                )
