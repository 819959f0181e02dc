"""For the lessons' tests: a page's results on its own settings, and many runs split into groups."""

from dataclasses import replace
from functools import cache

from bandits import Experiment, Result, run
from bandits_site.blocks import NUMBERS_LANGUAGE, find_fences
from support.pages import DOCS_DIRECTORY, find_try_links, load_page_figure, load_try_settings

OTHER_SEED = 2027


def compute_page_result(page, figure_id=None, button=None, **changes):
    """The result behind a figure as the page opens it, or as a button sets it."""
    figure, settings = load_try_settings(page, button) if button else load_page_figure(page, figure_id)
    return figure.compute_final_result(figure.apply_control_values(settings, changes))


@cache
def evaluate_page_numbers(page):
    """The variables that the page's `bandit-numbers` blocks define."""
    variables = {}
    for fence in find_fences((DOCS_DIRECTORY / page).read_text("utf-8").split("\n")):
        if fence.language == NUMBERS_LANGUAGE:
            exec(fence.text, variables)
    return variables


def get_button_labels(page):
    return [link.text for link in find_try_links(page)]


def is_significantly_positive(estimate):
    """Whether the mean is more than four standard errors above 0."""
    return estimate.mean > 4 * estimate.se


@cache
def run_large_experiment():
    """The published three-arm experiment with 20 times its runs, on another seed than the page's."""
    return run(Experiment([0.6, 0.5, 0.4], ["greedy", "epsilon-greedy", "ucb1"], 100_000, 600, OTHER_SEED))


def slice_runs(outcome, start, count):
    """An outcome that has only these runs."""
    runs, record = slice(start, start + count), outcome.record
    by_checkpoint = {name: getattr(record, name)[:, runs] for name in ("regret", "reward", "best_pulls")}
    by_run = {name: getattr(record, name)[runs] for name in ("last_pulls", "last_means")}
    return replace(outcome, record=replace(record, **by_checkpoint, **by_run))


def split_result(result, count):
    """A result as several independent ones of `count` runs."""
    starts = range(0, result.experiment.runs - count + 1, count)
    return [
        Result(result.experiment, [slice_runs(outcome, start, count) for outcome in result])
        for start in starts
    ]
