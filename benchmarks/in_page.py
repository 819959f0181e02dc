"""Time a figure in the browser."""

from bandits import figures

_MEASURE_LINK_SCRIPT = """(figure, link) => new Promise((resolve, reject) => {
  const start = performance.now();
  new MutationObserver((_, watcher) => {
    if (figure.dataset.banditState === "error") reject(new Error(figure.innerText));
    if (figure.view.link !== link || figure.dataset.banditState !== "live") return;
    watcher.disconnect();
    requestAnimationFrame(() => resolve((performance.now() - start) / 1000));
  }).observe(figure, {attributeFilter: ["data-bandit-state"]});
  figure.open(link);
})"""

MEASURE_INPUT_SCRIPT = """(box, text) => new Promise(resolve => {
  const figure = box.closest("bandit-figure"), start = performance.now();
  new MutationObserver((_, watcher) => {
    if (figure.dataset.banditState !== "live") return;
    watcher.disconnect();
    requestAnimationFrame(() => resolve((performance.now() - start) / 1000));
  }).observe(figure, {attributeFilter: ["data-bandit-state"]});
  box.value = text;
  box.dispatchEvent(new Event("change"));
})"""


def _build_link(kind, settings):
    figure = figures.create_figure(kind)
    return figure.encode_link(figure.apply_control_values(figure.parse_settings({}), settings))


def measure_render_seconds(page, kind, **settings):
    """From asking the page's figure of this kind for these settings, to the frame with the whole result."""
    return page.locator(f"bandit-figure#{kind}").evaluate(_MEASURE_LINK_SCRIPT, _build_link(kind, settings))


def start_computation(page, kind, **settings):
    page.locator(f"bandit-figure#{kind}").evaluate(
        "(figure, link) => figure.open(link)", _build_link(kind, settings)
    )
