"""What every view of the lab shows first: the scenario, and the editors folded under it."""

from collections.abc import Iterable
from functools import lru_cache

from bandits.core.formatting import format_count, format_list
from bandits.environments.arms import Arms
from bandits.environments.delays import DELAY_KINDS, Delay
from bandits.environments.scenarios import SCENARIOS
from bandits.experiment import TIE_RULES, Experiment
from bandits.figures import Button, Choice, Controls, Group, Node, Note, Option
from bandits.figures.editors.arms import build_arms_editor
from bandits.figures.editors.delay import build_delay_editor
from bandits.figures.editors.rules import build_policy_editor
from bandits.figures.experiments import build_count_entry, build_seed_entry
from bandits.figures.kinds.lab.edits import GO_GAUSSIAN_ACTION, RESET_SCENARIO_ACTION, find_scenario
from bandits.figures.kinds.lab.settings import SCENARIO_EXPERIMENTS
from bandits.policies import Policy, parse_policy


@lru_cache(maxsize=1)  # scrubbing rebuilds the view of the same experiment many times a second
def build_setup_nodes(experiment: Experiment, original_policies: tuple[Policy, ...] | None) -> list[Node]:
    nodes: list[Node] = [Controls(_build_scenario_controls(experiment))]
    if original_policies:
        nodes.append(Note(_describe_replacements(original_policies), "warning"))
    return [*nodes, Group("Change the rules, arms and feedback", _build_editors(experiment), folded=True)]


def _build_scenario_controls(experiment: Experiment) -> list[Node]:
    name = find_scenario(experiment.arms, experiment.delay)
    options = [Option(key, scenario.title) for key, scenario in SCENARIOS.items()]
    buttons: list[Node] = []
    if name is None:
        options.append(Option(None, "Your own"))
        sentences = [_describe_arms(experiment.arms), _describe_delay(experiment.delay)]
    else:
        sentences = [SCENARIOS[name].description]
        suggested = SCENARIO_EXPERIMENTS[name]
        if experiment.rounds == suggested.rounds and set(suggested.policies) <= set(experiment.policies):
            sentences.append(SCENARIOS[name].observation)
        else:
            buttons.append(Button("Use this scenario's rules and rounds", RESET_SCENARIO_ACTION))
    if any(switch.round > experiment.rounds for switch in experiment.arms.switches):
        sentences.append("The race ends before that change.")
    choice = Choice("scenario", "Scenario", name, options, style="select")
    return [choice, Note(" ".join(sentences), "info"), *buttons]


def _describe_replacements(original_policies: Iterable[Policy]) -> str:
    sentences = [
        f"{policy.title} needs rewards from 0 to 1, so {parse_policy(alternative).title} plays in its place."
        for policy in original_policies
        if (alternative := policy.unbounded_alternative)
    ]
    return " ".join(dict.fromkeys(sentences))


def _build_editors(experiment: Experiment) -> list[Node]:
    arms_editor = build_arms_editor(experiment.arms)
    bounded_titles = dict.fromkeys(
        policy.title for policy in experiment.policies if policy.unbounded_alternative
    )
    if bounded_titles and not experiment.arms.environment:
        arms_editor += [
            Note(f"Gaussian rewards and revenue do not fit {format_list(list(bounded_titles))}."),
            Controls([Button("Go Gaussian, with rules that fit", GO_GAUSSIAN_ACTION)]),
        ]
    means = experiment.arms.draw_initial_means(experiment.seed, range(1))[0]
    size_controls = [
        build_count_entry("rounds", "Rounds", experiment.rounds),
        build_count_entry("runs", "Runs", experiment.runs),
        build_seed_entry(experiment.seed),
        Choice("ties", "Ties", experiment.ties, [Option(rule, rule.capitalize()) for rule in TIE_RULES]),
    ]
    return [
        Group("Rules", build_policy_editor(experiment.policies), folded=True),
        Group("Arms", arms_editor, folded=True),
        Group("Feedback", build_delay_editor(experiment.delay, means, experiment.rounds), folded=True),
        Group("Rounds, runs and seed", [Controls(size_controls)], folded=True),
    ]


def _format_numbers(values: Iterable[float]) -> str:
    return format_list([f"{value:,.10g}" for value in values])


def _describe_arms(arms: Arms) -> str:
    if arms.environment:
        return f"{arms.count} arms pay as {arms.environment.title} says."
    if arms.linear:
        return f"{arms.count} arms pay by {format_count(arms.features, 'feature')} of each visitor."
    if arms.distribution.level_range == (0, 1):
        predicate = "pay with chances"
    else:
        predicate = f"pay {arms.distribution.title} rewards with means"
    means = "drawn afresh for each run" if arms.random else _format_numbers(arms.means)
    sentences = [f"{arms.count} arms {predicate} {means}."]
    if arms.switches:
        noun = "round" if len(arms.switches) == 1 else "rounds"
        sentences.append(
            f"They change in {noun} {_format_numbers(switch.round for switch in arms.switches)}."
        )
    if arms.adversary:
        sentences.append("Each pays exactly that, but 0 whenever UCB1 would pull it.")
    if arms.drift:
        sentences.append(f"They drift by about {arms.drift:g} a round.")
    return " ".join(sentences)


def _describe_delay(delay: Delay) -> str:
    kind = DELAY_KINDS[delay.kind]
    return (
        f"{kind.label} ({kind.value_label}: {_format_numbers(delay.values)})." if delay.values else kind.help
    )
