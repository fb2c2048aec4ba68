"""The entry point: gathers the commands, and turns bad input into exit status 2."""

import importlib.util
import sys

import typer

from byre_shared.errors import InputError

app = typer.Typer(
    help="Watch cattle through barn cameras, and hear when one is in heat.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for _name in ("analyze", "system", "cameras", "farm", "track", "calibrate", "lab"):
    if importlib.util.find_spec(f"byre_cli.{_name}"):
        app.add_typer(importlib.import_module(f"byre_cli.{_name}").app)


def main() -> None:
    try:
        app()
    except InputError as error:
        print(f"byre: {error}", file=sys.stderr)
        sys.exit(2)
