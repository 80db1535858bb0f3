"""The command tree. Modules in `commands/` hang their commands on `app`, `score` and `train`."""

import importlib
import os
import pkgutil
import sys
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(
    help="See how sports tracking works and where it fails. With no command, starts the dashboard.",
    add_completion=False,
    pretty_exceptions_enable=False,
)
score = typer.Typer(help="Score predictions against labels.", no_args_is_help=True)
train = typer.Typer(help="Train or fine-tune a model.", no_args_is_help=True)
app.add_typer(score, name="score")
app.add_typer(train, name="train")

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
DeviceOption = Annotated[str | None, typer.Option(help="cpu, cuda or cuda:N. By default CUDA where present.")]


def run(arguments: list[str], default_command: str) -> None:
    """Run a command line. Bad input ends in one message and exit code 2."""
    commands = importlib.import_module("touchline.core.cli.commands")
    for module in pkgutil.iter_modules(commands.__path__, f"{commands.__name__}."):
        importlib.import_module(module.name)
    arguments = _take_workspace(arguments)
    if not arguments or (arguments[0].startswith("-") and arguments[0] != "--help"):
        arguments = [default_command, *arguments]
    try:
        app(arguments, prog_name="touchline")
    except Exception as error:
        from touchline.core.workspace.failures import explain

        if (message := explain(error)) is None:
            raise
        print(f"Error: {message}", file=sys.stderr)
        sys.exit(2)


@app.callback()
def _options(
    workspace: Annotated[
        Path | None,
        typer.Option(envvar="TOUCHLINE_WORKSPACE", help="Where clips and runs are kept.", show_default="~/.touchline"),
    ] = None,
) -> None:
    """Only here for the help: `_take_workspace` has already read the option."""


def _take_workspace(arguments: list[str]) -> list[str]:
    """Accept --workspace before or after any command, and pass it on through the environment."""
    import argparse

    parser = argparse.ArgumentParser(prog="touchline", add_help=False, allow_abbrev=False)
    parser.add_argument("--workspace")
    known, rest = parser.parse_known_args(arguments)
    if known.workspace:
        os.environ["TOUCHLINE_WORKSPACE"] = known.workspace
    return rest
