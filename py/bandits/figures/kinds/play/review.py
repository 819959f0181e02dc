"""A finished game: the player beside the policies on the same rewards, and among the policies' other runs."""

import numpy as np

from bandits.core.arrays import Floats
from bandits.core.formatting import MISSING, format_list, format_number, format_percent
from bandits.figures import (
    Axis,
    Cell,
    Line,
    LineChart,
    Mark,
    Node,
    Note,
    Reference,
    Row,
    RowChart,
    Sentence,
    Shape,
    Table,
)
from bandits.figures.kinds.play.game import OTHER_RUN_COUNT, Game
from bandits.simulation.outcome import Outcome
from bandits.simulation.result import Result
from bandits.stats.estimates import Share, estimate_mean


def build_review(game: Game, pulls: str, result: Result) -> list[Node]:
    pulled_arms = game.parse_pulls(pulls)
    player_curve = game.compute_regret(pulled_arms)
    player_regret = float(player_curve[-1].round(9))
    player_reward = game.compute_total_reward(np.bincount(pulled_arms, minlength=game.arm_count))
    player_row: list[str | Cell] = [
        Cell("You", dash=0, strong=True),
        Cell(str(player_reward), strong=True),
        Cell(format_number(player_regret, 2), strong=True),
        MISSING,
        MISSING,
    ]
    rows = [player_row, *(_build_policy_row(game, outcome, player_regret) for outcome in result)]
    columns = ["Player", "Coins", "Regret", "Usual regret", "Runs you beat"]
    return [
        Sentence(_format_verdict(game, pulls, player_regret, result)),
        Table("You and the rules, on the same draws", columns, rows),
        _build_regret_chart(player_curve, result),
        _build_other_runs_chart(player_regret, result),
        Note(
            f"One game is mostly luck. So each rule also played these arms {OTHER_RUN_COUNT} more times on "
            "fresh draws, which gives the histograms and the last two columns. Small figures are 95% margins."
        ),
    ]


def _get_final_regrets(outcome: Outcome) -> Floats:
    """By run, rounded so that equal pull counts tie exactly."""
    regrets: Floats = outcome.run_regret[-1].round(9)
    return regrets


def _format_verdict(game: Game, pulls: str, player_regret: float, result: Result) -> str:
    signs = [np.sign(_get_final_regrets(outcome)[0] - player_regret) for outcome in result]
    clauses = []
    for clause_sign, verb in ((1, "beat"), (0, "tied with"), (-1, "lost to")):
        labels = [outcome.label for outcome, sign in zip(result, signs, strict=True) if sign == clause_sign]
        if labels:
            clauses.append(f"{verb} {'every rule' if len(labels) == len(signs) else format_list(labels)}")
    best_arm = game.best_arm_name
    return (
        f"The best arm was {best_arm}, and you gave it {pulls.count(best_arm)} of your {len(pulls)} pulls. "
        "Your regret, the coins that the other pulls cost you on average, "
        f"is {format_number(player_regret, 2)}. On the same draws you {', and '.join(clauses)}."
    )


def _build_policy_row(game: Game, outcome: Outcome, player_regret: float) -> list[str | Cell]:
    regrets = _get_final_regrets(outcome)
    other_regrets = regrets[1:]
    mean_regret = estimate_mean(other_regrets)
    beaten = Share(int(np.count_nonzero(other_regrets > player_regret)), OTHER_RUN_COUNT)
    beaten_interval = "–".join(format_number(100 * end, 0) for end in beaten.interval)
    return [
        Cell(outcome.label, colour=outcome.policy.colour_index, dash=outcome.policy.dash_index),
        str(game.compute_total_reward(outcome.record.last_pulls[0])),
        format_number(regrets[0], 2),
        Cell(format_number(mean_regret.mean, 1), detail=f"± {format_number(mean_regret.margin, 1)}"),
        Cell(format_percent(beaten.fraction), detail=beaten_interval),
    ]


def _build_regret_chart(player_curve: Floats, result: Result) -> LineChart:
    rounds = np.arange(len(player_curve) + 1)
    lines = [
        Line(
            outcome.label,
            rounds,
            np.append(0, outcome.run_regret[:, 0]),
            colour=outcome.policy.colour_index,
            dash=outcome.policy.dash_index,
        )
        for outcome in result
    ]
    lines.append(Line("You", rounds, np.append(0, player_curve)))
    x_axis = Axis("Round", minimum=0, maximum=len(player_curve))
    return LineChart("Regret in this game", x_axis, Axis(minimum=0), lines, height=220)


def _build_other_runs_chart(player_regret: float, result: Result) -> RowChart:
    max_regret = int(max(player_regret, *(_get_final_regrets(outcome).max() for outcome in result))) + 1
    bin_edges = np.arange(2 * max_regret + 1) / 2
    rows = []
    for outcome in result:
        regrets = _get_final_regrets(outcome)
        counts, _ = np.histogram(regrets[1:], bin_edges)
        marks = [Mark(float(regrets[0]), "this game")]
        rows.append(
            Row(
                outcome.label, shape=Shape(bin_edges, counts), marks=marks, colour=outcome.policy.colour_index
            )
        )
    title = f"You among each rule's {OTHER_RUN_COUNT} other runs"
    x_axis = Axis("Final regret (less is better)", minimum=0, maximum=max_regret)
    return RowChart(title, x_axis, rows, references=[Reference(player_regret, "you")])
