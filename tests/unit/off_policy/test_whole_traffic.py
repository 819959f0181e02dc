import pytest

import bandits


def test_the_gain_over_all_traffic_matches_the_simulator():
    log = bandits.Log.from_totals({"A": (600, 10_000), "B": (750, 10_000), "C": (900, 10_000)})
    gain = bandits.replay(log, ["uniform"], runs=2, matches=20).whole_traffic
    experiment = bandits.Experiment([0.06, 0.075, 0.09], ["thompson"], 30_000, 60, delay="batch:1000")
    assert gain.mean == pytest.approx(30_000 * 0.015 - bandits.run(experiment).regret(0).mean, rel=0.05)
    assert 0 < gain.low < gain.mean < gain.high


def test_too_few_outcomes_give_no_gain():
    log = bandits.Log.from_totals({"A": (3, 900), "B": (5, 900)})
    assert bandits.replay(log, ["uniform"]).whole_traffic is None
