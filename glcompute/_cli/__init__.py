"""The `glcompute` command. Each subcommand is the function `command` in the module of its name."""

from __future__ import annotations

import importlib
import sys
from typing import Annotated

import typer

from .. import __version__
from .._model.errors import ArgumentError, Error
from .output import BAD_USAGE, FAILED, complain

_COMMANDS = ("info", "ids", "demo", "inspect", "run", "play", "new")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"glcompute {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Learn, write, debug and test OpenGL compute shaders."""


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    # Import only the command that runs, so that it starts quickly.
    for name in [name for name in arguments[:1] if name in _COMMANDS] or _COMMANDS:
        app.command(name)(importlib.import_module(f".{name}", __name__).command)
    try:
        app(arguments, prog_name="glcompute")
    except Error as error:
        complain(error, as_json="--json" in arguments)
        sys.exit(BAD_USAGE if isinstance(error, ArgumentError) else FAILED)
