"""From moving a slider to the frame that shows the new chart, in Chromium."""

from statistics import median

from report import Measurement
from support.figures import FigureDriver
from support.site import open_fresh_page, serve_built_site

# Each slider steps through more values than the worker's cache predicate, so every change is computed afresh.
MEASURE_SLIDER_SCRIPT = """async (figure, [slider, changes]) => {
  const input = figure.querySelectorAll("input[type=range]")[slider];
  const times = [];
  for (let change = 0; change < changes; change++) {
    const live = new Promise(resolve => {
      const observer = new MutationObserver(() => {
        if (figure.dataset.banditState === "live") resolve(observer.disconnect());
      });
      observer.observe(figure, {attributeFilter: ["data-bandit-state"]});
    });
    const start = performance.now();
    const steps = Math.min(50, Math.round(input.max / input.step));
    input.value = input.step * (1 + (Math.round(input.value / input.step) % steps));
    input.dispatchEvent(new Event("input"));
    await live;
    await new Promise(requestAnimationFrame);
    times.push(performance.now() - start);
  }
  return times;
}"""
EPSILON, C, ROUND = range(3)


def generate_measurements():
    with serve_built_site(["index.md"]) as site, open_fresh_page(service_workers="block") as page:
        page.goto(site.url)
        for name in ("estimate", "stuck", "toll", "bounds", "hills", "pile", "simulator"):
            figure = FigureDriver(page, name)
            figure.root.scroll_into_view_if_needed()
            figure.root.and_(page.locator("[data-bandit-state=live]")).wait_for()
            if name != "simulator":
                # The gap has few stops, and a second visit to one would come from the cache.
                times = figure.root.evaluate(MEASURE_SLIDER_SCRIPT, [0, 3 if name == "stuck" else 15])
                yield Measurement(f"Small figure: {name}, median", median(times), "ms", target=50)

        def measure_slider(slider, changes=50):
            return median(figure.root.evaluate(MEASURE_SLIDER_SCRIPT, [slider, changes]))

        def get_heap_megabytes():
            return figure.root.evaluate("figure => figure.heapBytes") / 1e6

        yield Measurement("ε slider, 500 rounds, median", measure_slider(EPSILON), "ms", target=33)
        yield Measurement("c slider, 500 rounds, median", measure_slider(C), "ms", target=33)
        yield Measurement("Round slider, median", measure_slider(ROUND), "ms", target=50)
        before = get_heap_megabytes()
        measure_slider(EPSILON, 250), measure_slider(C, 250)
        yield Measurement(
            "Worker's memory after 500 more changes", get_heap_megabytes(), "MB", before, "before", target=1
        )
        figure.click_button("Reset").select_option("Rounds", "2,000").wait_for_state()
        yield Measurement("ε slider, 2,000 rounds, median", measure_slider(EPSILON), "ms", target=66)
        yield Measurement("c slider, 2,000 rounds, median", measure_slider(C), "ms", target=66)
