"""Simulated tests whose visitors have features, with each visitor's true rates."""

from dataclasses import dataclass

import numpy as np

import bandits
from bandits.logs import Feature, Log

ARMS = ["A", "B", "C"]
FEATURES = ["age", "spend", "country", "device"]


@dataclass(frozen=True)
class Traffic:
    columns: dict
    """The log, as a mapping from names to columns. It has blanks, a skewed feature and a rare level."""
    rates: np.ndarray
    """Each visitor's mean reward under each arm."""

    def to_csv(self):
        rows = zip(*(map(str, column.tolist()) for column in self.columns.values()), strict=True)
        return "\n".join(map(",".join, [self.columns, *rows])).replace("nan", "").encode()

    def read_log(self, **options):
        return bandits.read_log(self.to_csv(), features=FEATURES, **options)

    def compute_gain(self, arms):
        """The true gain of showing `arms` to these visitors, over the best single arm."""
        indices = np.searchsorted(ARMS, arms)
        return self.rates[np.arange(len(indices)), indices].mean() - self.rates.mean(0).max()

    @property
    def possible_gain(self):
        return self.rates.max(1).mean() - self.rates.mean(0).max()


def simulate_traffic(seed, row_count, effect=0.0, arm_lifts=(0, 0, 0), *, is_revenue=False, has_ramp=False):
    """With `effect` 1, the possible gain is 2 points. A ramp comes with rates that rise over time."""
    rng = np.random.default_rng(seed)
    age, spend = rng.integers(18, 70, row_count).astype(float), rng.lognormal(3, 1, row_count).round(2)
    country = rng.choice(["DE", "FR", "US", "LU"], row_count, p=[0.4, 0.3, 0.29, 0.01])
    device = rng.choice(["phone", "desktop"], row_count)
    day = np.arange(row_count) * 14 // row_count
    spend_effect, device_effect = np.where(spend > 30, 0.02, 0), np.where(device == "desktop", 0.015, 0)
    base = 0.05 + spend_effect + device_effect + (0.003 * day if has_ramp else 0)
    interactions = np.column_stack(
        [(43.5 - age) / 1000, (age - 43.5) / 1000, 0.04 * ((country == "US") - 0.29)]
    )
    rates = base[:, None] + np.array(arm_lifts) + 1.1 * effect * interactions
    shares = np.where((has_ramp & (day < 7))[:, None], [0.8, 0.1, 0.1], 1 / 3)
    arm = (rng.random(row_count)[:, None] > shares.cumsum(1)[:, :2]).sum(1)
    reward = (rng.random(row_count) < rates[np.arange(row_count), arm]).astype(float)
    if is_revenue:
        reward, rates = (reward * rng.lognormal(3, 1, row_count)).round(2), rates * np.exp(3.5)
    age[rng.random(row_count) < 0.02] = np.nan
    columns = {"variant": np.array(ARMS)[arm], "revenue" if is_revenue else "converted": reward}
    if has_ramp:
        columns["date"] = (np.datetime64("2026-03-02") + day.astype("timedelta64[D]")).astype(str)
    return Traffic(columns | {"age": age, "spend": spend, "country": country, "device": device}, rates)


def build_targeted_log(exploration, *, has_propensities=True, has_features=True, row_count=6000):
    """The logger shows A to the young and B to the old, as suits them, except when it explores."""
    rng = np.random.default_rng(0)
    age = rng.uniform(20, 60, row_count)
    suited_arm = np.where(age < 40, 0, 1)
    arm = np.where(rng.random(row_count) < exploration, rng.integers(0, 2, row_count), suited_arm)
    propensity = np.where(arm == suited_arm, 1 - exploration / 2, exploration / 2)
    reward = (rng.random(row_count) < np.where(arm == suited_arm, 0.3 + 0.1 * arm, 0.1)).astype(float)
    features = {"age": Feature(age)} if has_features else {}
    return Log.from_arrays(
        ARMS[:2], arm, reward, np.ones(row_count), propensity if has_propensities else None, features=features
    )
