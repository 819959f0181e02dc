"""The command registry, and the handling of input errors."""

from collections.abc import Iterable, Sequence
from importlib import import_module

import typer

from bandits import InputError
from bandits_cli.output import format_examples, print_warning

EXIT_BAD_INPUT = 2
# Each command is the function of its name in this module, whose EXAMPLES end its help.
COMMAND_MODULES = {name: name for name in ("run", "policies", "plan", "analyse", "replay", "learn")} | {
    "serve": "site",
    "build": "site",
}


def _build_app(commands: Iterable[str]) -> typer.Typer:
    app = typer.Typer(
        help="Understand multi-armed bandits, and try them on your own problem.",
        epilog=format_examples(
            "bandits run --arms 0.6,0.5,0.4 -p greedy -p ucb1:c=0.5 -p thompson",
            "bandits plan --rates 3%,3.3% --visitors 4000",
            "bandits analyse export.csv",
            "bandits replay clicks.csv -p thompson",
            "bandits serve",
        ),
        callback=lambda: None,  # keeps a lone command a subcommand
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # plain help starts faster, and its examples can be copied
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name in commands:
        module = import_module(f"bandits_cli.{COMMAND_MODULES[name]}")
        app.command(epilog=getattr(module, "EXAMPLES", None))(getattr(module, name))
    return app


def dispatch_command(arguments: Sequence[str]) -> int:
    """Run a command, and return its exit status. Bad input prints one line on standard error."""
    arguments = list(arguments) or ["--help"]
    arguments[0] = arguments[0].replace("analyze", "analyse")
    # Only the requested command's module is imported.
    app = _build_app(arguments[:1] if arguments[0] in COMMAND_MODULES else COMMAND_MODULES)
    try:
        return int(app(arguments, prog_name="bandits", standalone_mode=False) or 0)
    except InputError as error:
        print_warning(f"Error: {error}")
    except typer.TyperException as error:
        print_warning(f"Error: {error.format_message()}")
    return EXIT_BAD_INPUT
