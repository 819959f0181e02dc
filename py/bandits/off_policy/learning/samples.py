"""A made-up test in which the best offer depends on the visitor."""

import numpy as np

from bandits import rng
from bandits.logs import Feature, Log

OFFER_VISITOR_COUNT = 20_000
_ARMS = ("discount", "free shipping", "plain")
_DEVICES = ("desktop", "phone")
_BLANK_AGE_SHARE = 0.05


def build_offer_log(*, has_gain: bool = True) -> Log:
    """With `has_gain`, young visitors on phones like the discount, and older ones free shipping."""
    keys = rng.derive_keys(0, rng.Stream.REWARD, range(1), 6)[0]
    draws = rng.draw_uniform(keys[:, None], np.arange(OFFER_VISITOR_COUNT, dtype=np.int64))
    age_draws, device_draws, order_draws, blank_draws, arm_draws, reward_draws = draws
    age = np.floor(18 + 52 * age_draws)
    device = np.where(device_draws < 0.6, 1.0, 0.0)
    past_orders = np.floor(-2 * np.log(order_draws))
    arm = (arm_draws * len(_ARMS)).astype(np.intp)
    rates = np.array([0.06, 0.065, 0.05])[arm] + 0.002 * past_orders
    if has_gain:
        rates += np.array([-1.0, 1.0, 0.0])[arm] * ((age - 44) / 800 - 0.035 * (device - 0.6))
    features = {
        "age": Feature(np.where(blank_draws < _BLANK_AGE_SHARE, np.nan, age), None),
        "device": Feature(device, _DEVICES),
        "past_orders": Feature(past_orders, None),
    }
    reward = np.where(reward_draws < rates, 1.0, 0.0)
    return Log.from_arrays(
        _ARMS, arm, reward, np.ones(len(arm)), features=features, notes=("This log is made up.",)
    )
