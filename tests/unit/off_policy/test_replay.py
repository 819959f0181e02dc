import csv
import io
import json
import subprocess
import sys
from math import sqrt

import numpy as np
import pytest

import bandits
from bandits import InputError, Log, NoEstimate, replay, rng
from bandits.engine.fast_forward.throughput import ThroughputEstimator
from bandits.logs.samples import HEADLINE_TESTS, NEWS_RATES, create_headline_log, synthetic_log
from bandits.off_policy.replay.events import select_usable_events
from bandits.off_policy.replay.shuffles import ClickTable, PermutedRewards
from bandits.policies import parse_policy
from support.exports import read_rows

LARGE_GAP_LOG = Log.from_totals({"A": (60, 600), "B": (180, 600)})


def test_a_policy_that_keeps_to_one_arm_earns_that_arms_rate():
    class SecondArmPolicy(bandits.Policy):
        def choose(self, state):
            return np.ones(state.runs, dtype=np.intp)

    outcome = replay(LARGE_GAP_LOG, [SecondArmPolicy()], runs=200)[0]
    assert (outcome.matches, outcome.mean_reward.mean, outcome.lift.mean) == pytest.approx((600, 0.3, 0.1))
    # Every shuffle gives the same total, yet the log's noise remains.
    assert outcome.mean_reward.se == pytest.approx(sqrt(0.3 * 0.7 / 600), rel=0.1)


def test_more_runs_do_not_remove_the_logs_own_noise():
    assert replay(LARGE_GAP_LOG, ["thompson"], runs=300)[0].mean_reward.se > 0.9 * sqrt(0.3 * 0.7 / 600)


def test_the_reference_replay_of_real_headlines():
    result = replay(create_headline_log(next(iter(HEADLINE_TESTS))), ["uniform", "ucb1", "thompson"])
    for outcome, reference in zip(result, [0.0875, 0.0986, 0.1119], strict=True):
        noise = outcome.score.run_means.std() * sqrt(2 / 20)
        assert outcome.mean_reward.mean == pytest.approx(reference, abs=4 * noise)
    assert "Thompson" in result.verdict() and "would have earned" in result.verdict()
    assert "Rebuilt" in result.log.notes[0] and "CC BY 4.0" in result.log.notes[0]


def test_the_synthetic_log_has_its_rates():
    log = synthetic_log()
    assert (log.events, len(log.names)) == (300_000, 10)
    assert log.rates == pytest.approx(NEWS_RATES, abs=4 * sqrt(0.07 / 30_000))


def test_the_order_of_the_file_changes_nothing():
    generator = np.random.default_rng(1)
    rows = [
        f"{generator.choice(['A', 'B'])},{generator.integers(2)},{0.3 if i % 10 < 3 else 0.7}"
        for i in range(400)
    ]
    orders = [rows, rows[::-1], sorted(rows), sorted(rows, key=lambda row: row[2])]
    logs = [read_rows("\n".join(["arm,click,propensity", *order])) for order in orders]
    assert len({replay(log, ["thompson"]).to_csv() for log in logs}) == 1


def test_an_uneven_split_is_corrected_and_explained():
    result = replay(Log.from_totals({"old": (990, 9900), "new": (50, 100)}), ["uniform"])
    assert result[0].mean_reward.mean == pytest.approx(0.3, abs=0.04)
    assert "matches 100 of the 10,000 events" in result.notes()[0]
    assert "'new' has 1.00% of the events" in result.notes()[0] and "200 usable" in result.notes()[0]


def test_thinning_undoes_a_logger_that_shows_an_arm_on_its_good_days():
    # Both arms pay 0.8 on one day and 0.2 on the other. Arm A gets 90% of the good day.
    cells = [("A", 0.8, 0.9), ("B", 0.8, 0.1), ("A", 0.2, 0.1), ("B", 0.2, 0.9)]
    events = [
        (arm, i < rate * share * 10_000, share)
        for arm, rate, share in cells
        for i in range(int(share * 10_000))
    ]
    log = Log.from_events(*zip(*events, strict=True))
    assert log.rates == pytest.approx([0.74, 0.26], abs=0.001)
    outcome = replay(log, ["thompson"])[0]
    assert outcome.mean_reward.low < 0.5 < outcome.mean_reward.high < 0.55
    assert not outcome.lift.clear


@pytest.mark.parametrize(
    ("log", "reason"),
    [
        (Log.from_totals({"A": (99, 990), "B": (2, 10)}), "match 10 of its 1,000 events.*uneven"),
        (Log.from_totals({"A": (0, 500), "B": (0, 500)}), "every event has the reward 0"),
        (Log.from_events([0, 1] * 500, [0, 0, 1, 1] * 250, [0.001] + [0.5] * 999), "as low as 0.001"),
    ],
)
def test_a_log_that_cannot_support_an_estimate_gets_the_reason(log, reason):
    with pytest.raises(NoEstimate, match=reason):
        replay(log)


def test_verdicts():
    def get_verdict(totals, *policies, **options):
        return replay(Log.from_totals(dict(zip("AB", totals, strict=True))), policies, **options).verdict()

    assert "too small to tell: a replay matches about one click" in get_verdict([(1, 300), (2, 400)], "ucb1")
    assert "too small to tell whether" in get_verdict([(60, 600), (66, 600)], "thompson", "greedy")
    assert "own allocation did better" in get_verdict([(1800, 6000), (60, 600)], "uniform")
    assert "One run" in get_verdict([(60, 600), (180, 600)], "thompson", runs=1)
    assert "too close to call" in get_verdict([(60, 600), (180, 600)], "thompson", "kl-ucb")
    assert "too close" not in get_verdict([(60, 600), (180, 600)], "thompson", "uniform")


def test_a_billion_impressions_play_a_stated_number_and_a_clear_tie_is_called_one():
    log = Log.from_totals({"A": (10**8, 10**9), "B": (10**8, 10**9)})
    result = replay(log, ["greedy"], matches=20_000)
    assert "matches 20,000 of the 2,000,000,000 events. It could match 1,000,000,000" in result.notes()[0]
    assert result.verdict().startswith("It is a tie")
    assert next(bandits.stream_replay(log, every=0)).matches == 100_000


def test_revenue_works_with_the_default_rules_which_are_scaled_unless_set():
    generator = np.random.default_rng(0)
    arms = generator.integers(2, size=12_000)
    is_converted = generator.random(12_000) < 0.04 + 0.03 * arms
    log = Log.from_events(arms, np.where(is_converted, generator.lognormal(3.5, 0.6, 12_000), 0))
    result = replay(log, runs=10)
    assert result["gaussian-thompson"].lift.mean > 0.6 * np.ptp(log.rates) / 2
    assert "scaled to their spread: UCB1 (c = " in result.notes()[1]
    assert "noise" not in replay(log, ["gaussian-thompson:noise=1"], runs=1)[0].scaled


def test_every_policy_replays_and_idle_elimination_is_pointed_out():
    names = [name for name in bandits.POLICIES if not parse_policy(name).needs_context]
    result = replay(Log.from_totals({"A": (8, 200), "B": (12, 200)}), names, runs=3)
    assert len(result.outcomes) == len(names) > 20
    assert all(outcome.matches == 200 and outcome.mean_reward.se > 0 for outcome in result)
    assert result["se"].label in result.notes()[1] and "rarely drop anything" in result.notes()[1]


def test_delays_count_matched_events():
    def get_shares(delay):
        return replay(LARGE_GAP_LOG, ["ucb1"], delay=delay)[0].shares.tolist()

    assert get_shares("fixed:0") == get_shares("instant") != get_shares("fixed:100")
    assert get_shares("fixed:600") == [0.5, 0.5]
    assert "delay batch:50" in replay(LARGE_GAP_LOG, ["ucb1"], delay="batch:50").notes()[1]


def test_rewards_of_any_size_need_a_rule_that_takes_them():
    log = Log.from_events(["A", "B"] * 200, [0, 5, 2, 9] * 100)
    with pytest.raises(InputError, match=r"thompson needs rewards between 0 and 1, but got 9\. gaussian"):
        replay(log, ["thompson"])
    assert 6.5 < replay(log, ["gaussian-thompson"])[0].mean_reward.mean < 7.1


def test_results_do_not_depend_on_slicing_other_policies_or_the_cache():
    expected_rows, cache = replay(LARGE_GAP_LOG, ["thompson"]).rows(), {}
    partials = list(bandits.stream_replay(LARGE_GAP_LOG, ["ucb1", "thompson"], every=0, kept=cache))
    assert 0 < partials[0].progress < partials[-1].progress == 1
    assert partials[-1].rows()[1:] == expected_rows
    assert [r.rows() for r in bandits.stream_replay(LARGE_GAP_LOG, ["thompson"], every=0, kept=cache)] == [
        expected_rows
    ]
    assert replay(LARGE_GAP_LOG, ["thompson"], seed=1).rows() != expected_rows


def test_exports():
    log = Log.from_totals({"=1+1": (60, 600), "<b>a,b</b>": (180, 600)})
    result = replay(log, ["ucb1:c=0.5"], runs=1)
    assert result.to_csv().startswith("policy,events,matches,mean_reward,mean_reward_se,")
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["results"][0]["mean_reward_se"] is None
    assert next(csv.reader(io.StringIO(result.to_csv())))[-2:] == ["share_<b>a,b</b>", "share_=1+1"]


def test_importing_the_library_does_not_load_replay():
    code = "import bandits, sys; assert not {'bandits.logs', 'bandits.off_policy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=bandits.__path__[0] + "/..")


def test_names_cannot_act_on_a_terminal_or_a_spreadsheet():
    log = Log.from_totals({"\x1b[31mred": (50, 500), "=1+1": (70, 500)})
    result = replay(log, [bandits.own_rule(lambda mean, pulls, t: mean, "=rule.py")], runs=2)
    assert "\x1b" not in str(result) + result.to_csv() and "\\x1b[31mred" in str(result)
    assert result.to_csv().splitlines()[1].startswith("'=rule.py,")


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_the_click_table_equals_the_permuted_rewards(lower_is_better):
    log = Log.from_totals({"A": (0, 700), "B": (31, 640), "C": (900, 900), "D": (300, 5000)})
    if lower_is_better:
        log = bandits.read_log(b"arm,visitors,conversions\nA,700,9\nB,640,300\n", lower_is_better=True)
    events = select_usable_events(log, seed=0)
    keys = rng.derive_keys(0, rng.Stream.RESAMPLE, range(5), len(log.names))
    cells, first = np.arange(keys.size), np.zeros(keys.size, np.int64)
    expected = PermutedRewards(events, keys)(cells, first, 640)
    assert np.array_equal(ClickTable(events, keys)(cells, first, 640), expected)


def test_a_contextual_policy_is_refused_on_a_log_without_features():
    with pytest.raises(InputError, match="linucb chooses by each visitor's features, and the log has none"):
        replay(LARGE_GAP_LOG, ["linucb"])


@pytest.mark.parametrize("policy", ["uniform", "epsilon-greedy", "decaying-epsilon"])
def test_fast_forwarding_equals_stepping(policy, monkeypatch):
    log = Log.from_totals({"A": (150, 4000), "B": (230, 4000), "C": (200, 5000)})
    monkeypatch.setattr(ThroughputEstimator, "record_fast_forward", lambda *arguments: True)
    cache = {}
    *_, forwarded = bandits.stream_replay(log, [policy], kept=cache)
    assert [replayer._forwarder is not None for replayer in cache.values()] == [True]
    monkeypatch.setattr(ThroughputEstimator, "should_try_fast_forward", lambda *arguments: False)
    stepped = replay(log, [policy])
    assert forwarded[0].curve == stepped[0].curve and forwarded.to_csv() == stepped.to_csv()
