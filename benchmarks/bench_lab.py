"""The lab's opening race (3 rules, 20 runs, 5,000 rounds) in Chromium, once Python has loaded."""

from statistics import median

from report import Measurement
from support.figures import FigureDriver
from support.site import open_fresh_page, serve_built_site

# Milliseconds from an input to the frame with the first new view, and to the frame with the whole one.
MEASURE_INPUT_SCRIPT = """async (input, [value, event]) => {
  const figure = input.closest("bandit-figure");
  const before = figure.view.link;
  const start = performance.now();
  const waitForFrame = async predicate => {
    await new Promise(resolve => {
      const observer = new MutationObserver(() => predicate() && resolve(observer.disconnect()));
      observer.observe(figure, {attributeFilter: ["data-bandit-state"]});
    });
    await new Promise(requestAnimationFrame);
    return performance.now() - start;
  };
  const first = waitForFrame(() => figure.view.link !== before);
  const whole = waitForFrame(() => figure.view.link !== before && figure.dataset.banditState === "live");
  input.value = value;
  input.dispatchEvent(new Event(event));
  return Promise.all([first, whole]);
}"""


def measure_input(control, values, event="input"):
    """The median times to the first view and to the whole one."""
    times = [control.evaluate(MEASURE_INPUT_SCRIPT, [value, event]) for value in values]
    return [median(column) for column in zip(*times, strict=True)]


def generate_measurements():
    with serve_built_site(["lab.md"]) as site, open_fresh_page(service_workers="block") as page:
        page.goto(f"{site.url}lab/")
        lab = FigureDriver(page, "lab")
        lab.root.evaluate("figure => figure.open('try.seed = 9')")
        page.wait_for_selector("#lab[data-bandit-state=live]")
        seed = lab.root.get_by_label("Seed", exact=True)
        first, final = measure_input(seed, [1, 2, 3], "change")  # a new seed leaves nothing to reuse
        yield Measurement("Opening race: first lines", first, "ms", target=300)
        yield Measurement("Opening race with a new seed: complete", final / 1000, "s", target=1)
        _, single_policy = measure_input(lab.root.get_by_label("ε", exact=True), [0.2, 0.3, 0.4])
        yield Measurement("Changing one rule", single_policy / 1000, "s", target=1)
        scrub_rounds = [25 * (1 + 37 * step % 199) for step in range(1, 31)]
        _, scrub = measure_input(lab.root.get_by_role("slider", name="Read at round"), scrub_rounds)
        yield Measurement("Scrubbing the race, median", scrub, "ms", target=50)
        lab.select_option("View", "Inside")
        page.wait_for_selector("#lab[data-bandit-state=live]")
        first, final = measure_input(lab.root.get_by_label("Run, of"), [2, 3, 4], "change")
        yield Measurement("Inside another run: first view", first, "ms", target=300)
        yield Measurement("Inside another run: every round", final / 1000, "s")
        _, scrub = measure_input(lab.root.get_by_role("slider", name="Round", exact=True), scrub_rounds)
        yield Measurement("Scrubbing inside, median", scrub, "ms", target=50)
