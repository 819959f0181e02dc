"""Logs to try the tools on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bandits import rng
from bandits.environments.arms import format_arm_name
from bandits.logs import Direction, Log, Metric, MetricRole, MetricValues, read_log
from bandits.logs.log import create_unit_weights
from bandits.rng.binomial import compute_binomial_quantile

NEWS_RATES = (0.031, 0.046, 0.022, 0.058, 0.037, 0.027, 0.072, 0.041, 0.019, 0.050)
NEWS_EVENTS = 300_000
_GUARDRAIL_VISITORS = 28_000
_MARCH_2026 = 20_513  # in days since 1970

# Each headline's (clicks, impressions), by the archive's id for the experiment.
HEADLINE_TESTS = {
    "5419ed6f3088cfcf1f0000c0": ((702, 6417), (360, 6519), (356, 6600), (811, 6602), (615, 6579)),
    "530e906bff24f84145000005": ((138, 3598), (304, 3615), (123, 3646), (40, 3629)),
    "5344236b227a27552100001d": ((264, 5443), (60, 5431), (119, 5616), (128, 5363)),
    "53307897cfaa913cae000067": ((44, 5120), (48, 5055), (35, 4966), (51, 5060)),
}


def synthetic_log(rates: Sequence[float] = NEWS_RATES, events: int = NEWS_EVENTS, seed: int = 0) -> Log:
    """Made-up news clicks: each visitor sees a random article, and clicks with that article's rate."""
    arm_key, click_key = rng.derive_keys(seed, rng.Stream.LOG, range(2))[:, None]
    visitors = np.arange(events)
    arms = (rng.draw_uniform(arm_key, visitors) * len(rates)).astype(np.intp)
    clicks = (rng.draw_uniform(click_key, visitors) < np.asarray(rates)[arms]).astype(np.float64)
    log = Log.from_codes([f"Article {format_arm_name(arm)}" for arm in range(len(rates))], arms, clicks, None)
    return replace(log, notes=("These clicks are made up: each visitor saw an article picked at random.",))


def create_headline_log(experiment: str) -> Log:
    """A log rebuilt from the totals of one of `HEADLINE_TESTS`."""
    totals = HEADLINE_TESTS[experiment]
    credit = (
        f"Rebuilt from the real totals of experiment {experiment} in the Upworthy Research Archive (Matias, "
        "Munger, Aubin Le Quere and Ebersole 2021; CC BY 4.0), read from a third party's copy. The archive "
        "holds no single events."
    )
    log = Log.from_totals({f"Headline {format_arm_name(arm)}": pair for arm, pair in enumerate(totals)})
    return replace(log, notes=(credit,))


def create_ramp_log() -> Log:
    """Made-up daily totals of two equal pages. The new one gets more traffic as the season improves."""
    day = np.arange(28.0)
    shares = np.where(day < 14, 0.1, 0.5)
    visitors = 4000 * np.stack([1 - shares, shares])
    uniforms = rng.draw_uniform(rng.derive_keys(0, rng.Stream.LOG, range(1), 2).T, np.arange(28))
    conversions = compute_binomial_quantile(uniforms, visitors.round(), 0.03 + 0.0008 * day)
    lines = [
        f"2026-03-{index + 1:02},{name},{visitors[arm, index]:.0f},{conversions[arm, index]:.0f}\n"
        for index in range(28)
        for arm, name in enumerate(["Old page", "New page"])
    ]
    log = read_log(
        f"date,page,visitors,conversions\n{''.join(lines)}".encode(), arm_column="page", dated_by="exposure"
    )
    return replace(log, notes=("These totals are made up, and the two pages are truly equal.",))


def create_guardrail_log() -> Log:
    """Made-up visitors over two weeks. The new page earns more, but is slower than its guardrail allows."""
    visitors = np.arange(_GUARDRAIL_VISITORS)
    arm_key, order_key, amount_key, latency_key = rng.derive_keys(1, rng.Stream.LOG, range(4))[:, None]
    is_new = rng.draw_uniform(arm_key, visitors) < 0.5
    has_order = rng.draw_uniform(order_key, visitors) < np.where(is_new, 0.125, 0.1)
    amounts = 20 + 40 * rng.draw_uniform(amount_key, visitors)
    revenue = np.where(has_order, amounts.round(2), 0.0)
    latency = np.where(is_new, 1.06, 1) * (150 + 200 * rng.draw_uniform(latency_key, visitors))
    guardrail = Metric("latency_ms", margin=0.02, direction=Direction.LOWER, role=MetricRole.GUARDRAIL)
    return Log.from_arrays(
        ["old", "new"],
        is_new.astype(np.intp),
        revenue,
        create_unit_weights(len(visitors)),
        time=_MARCH_2026 + 14 * visitors / len(visitors),
        has_dates=True,
        metrics=(
            MetricValues(Metric("revenue", direction=Direction.HIGHER), revenue),
            MetricValues(guardrail, latency.round()),
        ),
        notes=("These visitors are made up: the new page truly earns 25% more, and is 6% slower.",),
    )
