"""The arms editor. A control's key is "arms." and an attribute of `Arms`."""

from collections.abc import Iterable
from typing import Any

from bandits.core import limits
from bandits.core.errors import InputError, build_unknown_name_error
from bandits.core.parameters import get_parameters
from bandits.core.validation import format_exact, validate_choice, validate_number_list
from bandits.environments.arms import Arms
from bandits.environments.distributions import DISTRIBUTIONS
from bandits.figures.controls import Choice, Controls, Entry, Option, Toggle
from bandits.figures.fields import FloatField, FloatListField, IntegerField
from bandits.views.blocks import Note
from bandits.views.nodes import Node

ARMS_KEY_PREFIX = "arms."
MAX_EDITOR_ARMS = 26

_NUMBER_FIELDS = {
    parameter.name: FloatField(None, parameter.minimum, parameter.maximum, label=parameter.label)
    for distribution in DISTRIBUTIONS.values()
    for parameter in get_parameters(distribution)
} | {
    "drift": FloatField(
        None, 0, limits.MAX_MAGNITUDE, label="Drift a round", help="Typical step, such as 0.005"
    )
}
_LINEAR_LABELS = {"linear": "Number of arms", "features": "Features of a visitor"}
_SWITCH_HELP = (
    "“2000” swaps the best and the worst in that round. “2000: 0.1, 0.9; 3000” first sets new means."
)


def build_arms_editor(arms: Arms, *, nonstationary: bool = True) -> list[Node]:
    """With `nonstationary` false, it omits switches, drift, the adversary and contexts."""
    if arms.environment:
        return [Note(f"The code of {arms.environment.title} sets the arms.")]
    source_options = [Option(False, "As given"), Option(True, "Drawn for each run")]
    if nonstationary:
        source_options.append(Option("linear", "By visitor"))
    source = "linear" if arms.linear else bool(arms.random)
    source_choice = Choice(f"{ARMS_KEY_PREFIX}drawn", "Means", source, source_options)
    if arms.linear:
        count_entries = [
            Entry(ARMS_KEY_PREFIX + name, label, str(getattr(arms, name)), keyboard="numeric")
            for name, label in _LINEAR_LABELS.items()
        ]
        return [Controls([source_choice]), Controls([*count_entries, _build_number_entry(arms, "noise")])]

    reward_options = [Option(name, distribution.title) for name, distribution in DISTRIBUTIONS.items()]
    kind_controls: list[Node] = [
        Choice(f"{ARMS_KEY_PREFIX}rewards", "Rewards", arms.rewards, reward_options),
        source_choice,
    ]
    if nonstationary and arms.rewards == "bernoulli":
        kind_controls.append(Toggle(f"{ARMS_KEY_PREFIX}adversary", "An adversary of UCB1", arms.adversary))
    if arms.random:
        means_entry = Entry(
            f"{ARMS_KEY_PREFIX}random", "Number of arms", str(arms.random), keyboard="numeric"
        )
    else:
        label = f"Each arm's {arms.distribution.level_label}"
        means_entry = Entry(f"{ARMS_KEY_PREFIX}means", label, _format_means(arms.means), wide=True)
    parameter_names = _list_applicable_parameters(arms.rewards, is_random=bool(arms.random))
    parameter_entries = [_build_number_entry(arms, name) for name in parameter_names]
    nodes: list[Node] = [Controls(kind_controls), Controls([means_entry, *parameter_entries])]
    if nonstationary:
        nodes.append(Controls([_build_switches_entry(arms), _build_number_entry(arms, "drift")]))
    return nodes


def _build_number_entry(arms: Arms, name: str) -> Entry:
    text = format_exact(getattr(arms, name))
    field = _NUMBER_FIELDS[name]
    return Entry(ARMS_KEY_PREFIX + name, field.label, text, help=field.help or None)


def _build_switches_entry(arms: Arms) -> Entry:
    text = "; ".join(
        f"{switch.round}: {_format_means(switch.means)}" if switch.means else str(switch.round)
        for switch in arms.switches
    )
    return Entry(f"{ARMS_KEY_PREFIX}switches", "Switch at rounds", text, wide=True, help=_SWITCH_HELP)


def apply_arms_control(arms: Arms, key: str, value: Any) -> Arms:
    """The arms after the control `key`, which starts with `ARMS_KEY_PREFIX`, is set to `value`."""
    name = key.removeprefix(ARMS_KEY_PREFIX)
    table = _edit_table(arms, name, value)
    # Another distribution's parameters would be refused.
    rewards = table.get("rewards", "gaussian" if "linear" in table else "bernoulli")
    applicable = {name, "drift", *_list_applicable_parameters(rewards, is_random=bool(table.get("random")))}
    inapplicable = _NUMBER_FIELDS.keys() - applicable
    return Arms.parse({key: item for key, item in table.items() if key not in inapplicable})


def _edit_table(arms: Arms, name: str, value: Any) -> dict[str, Any]:
    table = arms.to_table()
    match name:
        case "means":
            means = FloatListField(None, max_length=MAX_EDITOR_ARMS).parse_value(value, "The means")
            return table | {"means": means, "random": 0}
        case "random":
            arm_count = IntegerField(None, 2, MAX_EDITOR_ARMS).parse_value(value, "The number of arms")
            return table | {"means": (), "random": arm_count}
        case "linear":
            return table | {
                name: IntegerField(None, 2, MAX_EDITOR_ARMS).parse_value(value, "The number of arms")
            }
        case "features":
            field = IntegerField(None, 1, limits.MAX_FEATURES)
            return table | {name: field.parse_value(value, _LINEAR_LABELS[name])}
        case "adversary":
            return {key: table[key] for key in ("means", "random") if key in table} | {name: value}
        case "drawn":
            return _change_means_source(arms, value)
        case "rewards":
            return table | {"rewards": value, "adversary": False}
        case "switches":
            return table | {name: _parse_switches(value) if isinstance(value, str) else value}
        case _ if name in _NUMBER_FIELDS:
            number_field = _NUMBER_FIELDS[name]
            return table | {name: number_field.parse_value(value or 0, number_field.label)}
    known_names = ["means", "random", "rewards", "switches", *_NUMBER_FIELDS]
    raise build_unknown_name_error("setting of the arms", name, known_names)


def _change_means_source(arms: Arms, source: object) -> dict[str, Any]:
    """`source` is "linear", True for random means, or False for fixed ones."""
    if source == "linear":
        return {"linear": arms.count, "noise": 0.5}
    table = arms.to_table()
    if arms.linear:
        table = {"rewards": "gaussian", "noise": arms.noise}
        arms = Arms(random=arms.count, rewards="gaussian")
    if source:
        return table | {"means": (), "random": arms.count}
    means = arms.means or arms.draw_initial_levels(0, range(1))[0].round(2).tolist()
    return table | {"means": means, "random": 0}


def validate_arm_count(arms: Arms) -> None:
    if arms.count > MAX_EDITOR_ARMS:
        raise InputError(
            f"There is room for {MAX_EDITOR_ARMS} arms here, not {arms.count:,}. "
            f"The command line takes up to {limits.MAX_ARMS:,}.",
            "arms",
        )


def _list_applicable_parameters(rewards: str, *, is_random: bool) -> list[str]:
    distribution = DISTRIBUTIONS[validate_choice(rewards, "kind of rewards", DISTRIBUTIONS, "arms")]
    names = [parameter.name for parameter in get_parameters(distribution)]
    return [name for name in names if is_random or name not in distribution.random_arm_parameters]


def _format_means(means: Iterable[float]) -> str:
    return ", ".join(map(format_exact, means))


def _parse_switches(text: str) -> list[dict[str, Any]]:
    round_field = IntegerField(None, 2, limits.MAX_ROUNDS)
    switches = []
    for part in filter(str.strip, text.split(";")):
        round_text, _, means_text = part.partition(":")
        switch_round = round_field.parse_value(round_text.strip(), "A switch's round")
        switches.append({"round": switch_round, "means": validate_number_list(means_text, "arms")})
    return switches
