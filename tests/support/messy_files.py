"""Simulated exports with equal arms or a known lift, read and analysed daily as a user would."""

from dataclasses import dataclass

import numpy as np

from bandits import analyse, read_log
from support.abtests import DAILY_HEADER, encode_csv, format_day

LATE, RETURNING, DAILY, TAILS, DEAR = CONDITIONS = (
    "late conversions",
    "returning visitors",
    "daily variation",
    "unequal tails",
    "cheap against dear",
)
CONVERSION_WINDOW = 4


@dataclass(frozen=True)
class Claims:
    """Whether each claim was made at any look."""

    winner: bool
    beaten: bool
    ship: bool


def collect_claims(results):
    claims = [
        (result.winner is not None, "beaten" in result.decisions, result.rows()[1]["ship"] == "yes")
        for result in results
    ]
    return Claims(*np.any(claims, axis=0).tolist())


def analyse_daily(log):
    return (analyse(log.where(log.time <= day)) for day in np.unique(log.time))


def run_event_test(conditions, seed, *, lift=0.0, day_count=14, daily_visitors=400):
    """A row for each visit and for each order. Late conversions and returning visitors come with a ramp."""
    rng, visitor_count = np.random.default_rng(seed), day_count * daily_visitors
    days = np.arange(visitor_count) // daily_visitors
    has_ramp = LATE in conditions or RETURNING in conditions
    shares = np.where(has_ramp & (np.arange(day_count) < day_count // 2), 0.1, 0.5)
    buckets = rng.random(visitor_count)
    arms = (buckets < shares[days]).astype(int)
    is_returning = rng.random(visitor_count) < (0.4 if RETURNING in conditions else 0)

    rates = np.where(is_returning, 0.4, 0.15) * (1 + lift * arms)
    if DAILY in conditions:
        rates *= 1 + 0.2 * rng.standard_normal(day_count)[days] * arms
    amounts = np.ones(visitor_count)
    if DEAR in conditions:
        prices = np.where(arms, 20, 1)
        rates, amounts = rates / prices, 9.99 * prices
    if TAILS in conditions:
        spreads = np.where(arms, 2.0, 0.5)
        amounts = np.round(10 * amounts * rng.lognormal(-(spreads**2) / 2, spreads), 2) + 0.01
    is_amount = DEAR in conditions or TAILS in conditions
    outcomes = np.where(rng.random(visitor_count) < rates, amounts, 0)
    delays = (
        rng.integers(0, CONVERSION_WINDOW + 1, visitor_count) if LATE in conditions else np.zeros_like(days)
    )

    rows = []
    for visitor, (day, outcome, delay) in enumerate(zip(days, outcomes, delays, strict=True)):
        visits = [(day, outcome)] if delay == 0 or outcome == 0 else [(day, 0), (day + delay, outcome)]
        if is_returning[visitor]:
            visits.append((day + rng.integers(1, day_count), 0))
        for visit_day, value in visits:
            if visit_day < day_count:
                arm = "B" if buckets[visitor] < shares[visit_day] else "A"
                rows.append((visit_day, f"u{visitor},{format_day(visit_day)},{arm},{value:g}"))
    rows.sort(key=lambda row: row[0])
    lines = ["user_id,date,variant," + ("revenue" if is_amount else "converted"), *(line for _, line in rows)]

    def read_lines(line_count):
        return read_log("\n".join(lines[:line_count]).encode(), user_column="user_id")

    if LATE not in conditions:
        return collect_claims(analyse_daily(read_lines(len(lines))))
    # A visitor's outcome changes after their first day, so each look needs that day's own export.
    line_counts = 1 + np.cumsum(np.bincount([day for day, _ in rows]))
    return collect_claims(analyse(read_lines(line_count)) for line_count in line_counts[1::2])


def run_totals_test(conditions, seed, *, lift=0.0, is_closed_loop=False, day_count=21, daily_visitors=10_000):
    """Daily totals. In a closed loop, each day's split is the previous day's advice."""
    rng, rows, results = np.random.default_rng(seed), [], []
    conversions = np.zeros((day_count + CONVERSION_WINDOW, 2), int)
    options = {"running_totals": False, "dated_by": "exposure"}
    if LATE in conditions:
        options |= {"dated_by": "conversion", "conversion_window": CONVERSION_WINDOW}
    for day in range(day_count):
        shares = [0.5, 0.5]
        if results:
            shares = results[-1].next_shares
        elif LATE in conditions and day >= 7:
            shares = [0.9, 0.1]
        visitors = rng.multinomial(daily_visitors, shares)
        variation = 0.2 * rng.standard_normal() if DAILY in conditions else 0
        rates = 0.03 * (0.8 + 0.4 * day / day_count) * np.array([1, max(1 + lift + variation, 0)])
        orders = rng.binomial(visitors, rates)
        if LATE in conditions:
            delay_shares = np.full(CONVERSION_WINDOW + 1, 1 / (CONVERSION_WINDOW + 1))
            conversions[day : day + len(delay_shares)] += rng.multinomial(orders, delay_shares).T
        else:
            conversions[day] = orders
        rows += [(format_day(day), "AB"[arm], visitors[arm], conversions[day, arm]) for arm in (0, 1)]
        if is_closed_loop:
            results.append(analyse(read_log(encode_csv(DAILY_HEADER, rows), **options)))
    return collect_claims(results or analyse_daily(read_log(encode_csv(DAILY_HEADER, rows), **options)))
