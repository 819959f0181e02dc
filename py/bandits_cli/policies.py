"""`bandits policies`, and the loading of the Python files that `-p` and `--arms` name."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer

from bandits import POLICIES, Policy, load_rule
from bandits.core import validation
from bandits.core.parameters import get_parameters
from bandits.core.user_code.loading import EXTERNAL_RNG_WARNING, uses_external_rng
from bandits.environments.custom.loading import OwnEnvironment, load_environment
from bandits.policies.custom import OwnRule
from bandits.policies.reference import format_default, format_range, get_summary
from bandits.views.blocks import Table
from bandits.views.tables import ReportParts, render_csv
from bandits_cli.output import FormatOption, OutputFormat, format_examples, print_warning, write_output

EXAMPLES = format_examples(
    "bandits policies", "bandits policies epsilon-greedy", "bandits policies --format json"
)
# A path, then optional settings: "my_rule.py" or "my_rule.py:c=2".
_PYTHON_FILE = re.compile(r"(?P<path>[^=]+?\.py|[^:]+?\.py)(?::(?P<settings>.*))?", re.IGNORECASE | re.DOTALL)


def load_policies(specs: Sequence[str]) -> list[Policy | str]:
    """Load each spec that names a Python file. Return the others unchanged."""
    return [_load_if_python_file(spec, load_rule) for spec in specs]


def load_arms(text: str) -> OwnEnvironment | str:
    """Load the environment if `text` names a Python file. Return other text unchanged."""
    return _load_if_python_file(text, load_environment)


def _load_if_python_file[T: (OwnRule, OwnEnvironment)](text: str, load: Callable[[str, str], T]) -> T | str:
    if not (match := _PYTHON_FILE.fullmatch(text)):
        return text
    loaded = load(match["path"], match["settings"] or "")
    if uses_external_rng(loaded.code or ""):
        print_warning(f"Note: {match['path']}: {EXTERNAL_RNG_WARNING}")
    return loaded


def policies(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="NAME...", help="Show these in full.", show_default=False)
    ] = None,
    format: FormatOption = None,
) -> None:
    """List the built-in policies and their parameters."""
    selected = [POLICIES[validation.validate_choice(name, "policy", POLICIES)] for name in names or POLICIES]
    if format is OutputFormat.JSON:
        write_output(json.dumps([_serialise_policy(policy) for policy in selected], indent=2) + "\n")
    elif format is OutputFormat.CSV:
        rows = [(policy.name, _format_defaults(policy), get_summary(policy)) for policy in selected]
        write_output(render_csv(["policy", "parameters", "summary"], rows))
    elif names:
        write_output([block for policy in selected for block in _build_details(policy)])
    else:
        write_output(_build_overview())


def _format_defaults(policy: type[Policy]) -> str:
    return " ".join(f"{entry.name}={format_default(entry)}" for entry in get_parameters(policy))


def _build_overview() -> ReportParts:
    summaries = [(name, get_summary(policy)) for name, policy in POLICIES.items()]
    defaults = [
        (name, _format_defaults(policy)) for name, policy in POLICIES.items() if get_parameters(policy)
    ]
    return [
        Table("Policies", ["Name", "What it does"], summaries, prose=[1]),
        Table("Parameters", ["Name", "Defaults"], defaults, prose=[1]),
        "Set parameters and a label after a colon, as in -p ucb1:c=0.5,label=Cautious. "
        "`bandits policies NAME` explains the parameters.",
    ]


def _build_details(policy: type[Policy]) -> ReportParts:
    heading = f"{policy.name}: {get_summary(policy)}"
    if policy.source:
        heading += f" Source: {policy.source}."
    rows = [
        (entry.name, format_default(entry), format_range(entry), entry.help)
        for entry in get_parameters(policy)
    ]
    if not rows:
        return [heading]
    columns = ["Name", "Default", "Range", "Meaning"]
    return [heading, Table(f"Parameters of {policy.name}", columns, rows, prose=[1, 2, 3])]


def _serialise_policy(policy: type[Policy]) -> dict[str, Any]:
    keys = ("name", "default", "minimum", "maximum", "help")
    return {
        "name": policy.name,
        "title": policy.title,
        "summary": get_summary(policy),
        "formula": policy.formula,
        "source": policy.source,
        "parameters": [{key: getattr(entry, key) for key in keys} for entry in get_parameters(policy)],
    }
