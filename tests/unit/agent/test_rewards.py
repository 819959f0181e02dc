"""Reward windows, missing zeros, reward scales and the exported log."""

import math
import random
from datetime import timedelta

import numpy as np
import pytest

import bandits
from bandits import Agent, InputError
from support.agents import ARMS, get_share, serve_clicks

CLICK_RATES = {"red": 0.05, "green": 0.25, "blue": 0.1}


def test_a_choice_counts_as_zero_once_its_window_has_passed(store, clock):
    agent = Agent("uniform", ["a", "b"], store=store, reward_window=timedelta(hours=1))
    choices = agent.choose(20)
    clock.now += 3599
    agent.reward(choices[0].id, 1)
    clock.now += 2
    with pytest.raises(InputError, match="past reward_window"):
        agent.reward(choices[1].id, 1)
    log = agent.export_log()
    assert (log.events, log.totals.sum()) == (20, 1)


def test_with_a_window_choices_past_max_pending_count_as_zero(store):
    agent = Agent("uniform", ["a", "b"], store=store, reward_window=3600, max_pending=10)
    choices = agent.choose(10) + agent.choose(10) + agent.choose(5)
    assert agent.export_log().events == 15
    agent.reward(choices[15].id, 1)


def test_successes_inside_the_window_stay_out_of_the_log(clock):
    agent = Agent("uniform", ["a", "b"], reward_window=60)
    agent.reward(agent.choose(20)[0].id, 1)
    clock.now += 61
    for choice in agent.choose(20)[5:10]:
        agent.reward(choice.id, 1)
    log = agent.export_log()
    assert log.mean_reward == 1 / 20 and "5 rewards still inside reward_window" in " ".join(log.notes)


def test_clicks_alone_find_the_best_arm_with_a_window(clock):
    agent, rng, choices = Agent("ucb1", ARMS, reward_window=10), random.Random(0), []
    for _ in range(300):
        clock.now += 11
        choices += serve_clicks(agent, 10, rng, CLICK_RATES, report_zeros=False)
    assert get_share(choices, "green") > 0.6


def test_clicks_alone_without_a_window_give_a_warning_and_still_find_the_best_arm(store):
    agent = Agent("ucb1", ARMS, store=store)
    with pytest.warns(RuntimeWarning, match="only successes.*reward_window"):
        choices = serve_clicks(agent, 2500, random.Random(0), CLICK_RATES, report_zeros=False)
    assert get_share(choices, "green") > 0.55
    with pytest.raises(InputError, match="only successes"):
        agent.export_log()


def test_zeros_that_are_reported_late_are_counted_once():
    agent = Agent("thompson", ["a", "b"], min_probability=0.5)
    with pytest.warns(RuntimeWarning):
        choices = [agent.choose()]
        for index in range(1, 1000):
            choices.append(agent.choose())
            if index % 5 == 0:
                agent.reward(choices[index].id, 1)
    for index, choice in enumerate(choices):
        if index % 5 or not index:
            agent.reward(choice.id, 0)
    agent.choose()
    state = agent._session.model.state
    assert (state.counts.sum(), state.sums.sum(), agent.export_log().events) == (1000, 199, 1000)


def test_an_infinite_window_leaves_missing_rewards_unknown(tmp_path):
    agent = Agent("uniform", ARMS, reward_window=math.inf)
    serve_clicks(agent, 1000, random.Random(0), CLICK_RATES, report_zeros=False)
    agent.save(tmp_path / "agent.json")
    assert Agent.load(tmp_path / "agent.json").export_log().mean_reward == 1


def serve_revenue(agent, scale, seed, visitor_count=1500):
    rng, choices = random.Random(seed), []
    for _ in range(visitor_count // 10):
        for choice in agent.choose(10):
            is_sale, amount = rng.random() < CLICK_RATES[choice.arm], rng.lognormvariate(0, 0.5)
            agent.reward(choice.id, scale * amount if is_sale else 0)
            choices.append(choice)
    return choices


@pytest.mark.parametrize("name", ["gaussian-thompson", "ucb1", "softmax", "discounted-ucb"])
def test_the_choices_do_not_depend_on_the_unit_of_revenue(name):
    arms = [
        [choice.arm for choice in serve_revenue(Agent(name, ARMS), scale, 0, 400)]
        for scale in (2**-10, 2**10)
    ]
    assert arms[0] == arms[1]


def test_gaussian_thompson_never_locks_onto_a_worse_arm_on_revenue():
    shares = [
        get_share(serve_revenue(Agent("gaussian-thompson", ARMS, seed), 500, seed)[750:], "green")
        for seed in range(20)
    ]
    assert min(shares) > 0.6


def test_gaussian_thompson_suits_click_rates():
    rates = {"red": 0.01, "green": 0.04, "blue": 0.02}
    scaled, unscaled = (
        get_share(
            serve_clicks(Agent("gaussian-thompson", ARMS, auto_scale=flag), 5000, random.Random(0), rates),
            "green",
        )
        for flag in (True, False)
    )
    assert scaled > 0.7 > unscaled


@pytest.mark.parametrize(
    ("spec", "options"), [("gaussian-thompson:noise=1", {}), ("ucb1", {"auto_scale": False})]
)
def test_a_scale_that_the_caller_set_is_kept(spec, options):
    arms = {"means": [3, 5, 4], "rewards": "gaussian", "noise": 4}
    run = bandits.trace(bandits.Experiment(arms, [spec], 100))
    agent, chosen = Agent(spec, range(3), **options), []
    for reward in run.rewards:
        arm, choice_id = agent.choose()
        agent.reward(choice_id, reward)
        chosen.append(arm)
    assert chosen == run.arms.tolist()


def test_the_exported_log_is_read_with_no_questions(store, clock, tmp_path):
    agent, rng, choices = Agent("thompson", ARMS, store=store, min_probability=0.1), random.Random(0), []
    for _ in range(1500):
        clock.now += 600
        visitor = {"age": rng.choice([None, 20, 35, 60]), "country": rng.choice(["DE", "FR"])}
        choices.append(choice := agent.choose(context=visitor))
        agent.reward(choice.id, rng.random() < CLICK_RATES[choice.arm])
    exported = agent.export_log(tmp_path / "log.csv")
    for log in (exported, bandits.read_log(tmp_path / "log.csv", features=["age", "country"])):
        assert np.sort(log.propensity) == pytest.approx(sorted(choice.probability for choice in choices))
        assert log.totals.tolist() == exported.totals.tolist()
        assert bandits.analyse(log).winner == "green"
        assert bandits.replay(log, ["thompson"], runs=2).matches > 100
        assert bandits.learn_policy(log).best_arm == "green"


def test_the_history_is_bounded_and_the_log_says_so():
    agent = Agent("uniform", ARMS, max_history=50)
    serve_clicks(agent, 200, random.Random(0))
    log = agent.export_log()
    assert log.events == 51 and "first 149 rewards" in log.notes[0]
