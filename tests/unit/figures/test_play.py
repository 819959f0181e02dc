"""The game, and the claims of its page."""

import numpy as np
import pytest

import bandits
from bandits import figures
from bandits.figures.kinds.play.game import ROUND_COUNT, Game
from support.figures import flatten_nodes

ARM_NAMES = "ABC"


def render_nodes(**settings):
    return {node["type"]: node for node in flatten_nodes(figures.render_figure("play", settings)["nodes"])}


def test_every_game_has_one_best_arm_and_it_can_be_any():
    means = np.array([Game(number).means for number in range(1, 151)])
    gaps = np.diff(np.sort(means)).round(9)
    assert means.min() >= 0.15 and means.max() <= 0.8 and gaps.min() == 0.1 and gaps.max() == 0.2
    assert np.bincount(means.argmax(1)).min() > 30


@pytest.mark.parametrize("number", [1, 2, 999_999])
def test_the_rewards_are_what_the_engine_pays_in_run_0(number):
    game, observed = Game(number), [[] for _ in ARM_NAMES]

    class RoundRobin(bandits.Policy):
        def choose(self, state):
            return np.full(state.runs, state.t % 3, dtype=np.intp)

        def learn(self, state, arrivals):
            observed[arrivals.arm[0]].append(arrivals.reward[0])

    bandits.run(game.experiment.replace(policies=[RoundRobin()], rounds=3 * ROUND_COUNT))
    assert game.rewards.tolist() == observed


def test_the_review_waits_for_the_last_pull():
    during, after = render_nodes(pulls="A" * 49), render_nodes(pulls="A" * 50)
    assert "Table" in after and "Table" not in during
    truths = after["Custom"]["props"]["deals"][0]["truths"]
    assert [truth["text"] for truth in truths] == [f"{mean:.0%}" for mean in Game(1).means]


def test_the_players_row_matches_a_manual_calculation():
    game = Game(1)
    a, b, c = (max(game.means) - mean for mean in game.means)
    total_reward = game.rewards[0, :10].sum() + game.rewards[1, :15].sum() + game.rewards[2, :25].sum()
    player_row = render_nodes(pulls="AB" * 10 + "C" * 25 + "B" * 5)["Table"]["rows"][0]
    assert [cell["text"] for cell in player_row[:3]] == [
        "You",
        str(total_reward),
        f"{10 * a + 15 * b + 25 * c:.2f}",
    ]


def test_playing_as_a_rule_did_ties_with_it():
    counts = bandits.run(Game(1).experiment)["ucb1"].record.last_pulls[0]
    nodes = render_nodes(pulls="".join(name * count for name, count in zip(ARM_NAMES, counts, strict=True)))
    player_row, _, _, ucb1, _ = nodes["Table"]["rows"]
    assert [player_row[1]["text"], player_row[2]["text"]] == ucb1[1:3]
    assert "tied with UCB1" in nodes["Sentence"]["text"]


def test_perfect_play_beats_every_rule_in_nearly_every_run():
    nodes = render_nodes(pulls=ARM_NAMES[np.argmax(Game(1).means)] * ROUND_COUNT)
    assert nodes["Sentence"]["text"].endswith("is 0.00. On the same draws you beat every rule.")
    assert min(int(row[4]["text"][:-1]) for row in nodes["Table"]["rows"][1:]) > 95
    assert [sum(row["shape"]["y"]) for row in nodes["RowChart"]["rows"]] == [400] * 4


def test_another_game_starts_with_no_pulls_and_the_numbers_wrap():
    figure = figures.create_figure("play")
    assert figure.apply_control_values(figure.parse_settings({"pulls": "AB"}), {"game": "7"}).to_data() == {
        "game": 7,
        "pulls": "",
    }
    assert [deal["game"] for deal in render_nodes(game=999_998)["Custom"]["props"]["deals"]] == [
        999_998,
        999_999,
        1,
        2,
    ]


@pytest.mark.parametrize("settings", [{"pulls": "AD"}, {"pulls": "A" * 51}, {"pulls": [0]}, {"game": 0}])
def test_a_bad_link_is_refused(settings):
    with pytest.raises(bandits.InputError):
        figures.render_figure("play", settings)


@pytest.mark.parametrize("number", range(1, 6))
def test_greedy_has_the_best_and_worst_games_and_ucb1_pays_off_only_later(number):
    experiment = Game(number).experiment
    short = bandits.run(experiment)
    greedy = short["greedy"].run_regret[-1]
    assert np.mean(greedy < 1) > 0.25
    assert np.quantile(greedy, 0.95) >= max(np.quantile(outcome.run_regret[-1], 0.95) for outcome in short)
    assert short.ranking()[-1].name == "ucb1"
    long = bandits.run(experiment.replace(policies=["greedy", "ucb1"], rounds=5000, runs=200))
    assert long.regret("ucb1").high < long.regret("greedy").low
