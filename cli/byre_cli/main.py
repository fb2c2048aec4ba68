"""The entry point: gathers the commands, and turns bad input into exit status 2."""

import logging
import os
import platform
import sys
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from byre_cli.commands import (
    alerts,
    analyze,
    autostart,
    backup,
    bench,
    calibrate,
    cameras,
    drill,
    evaluate,
    export,
    importing,
    migrate,
    models,
    simulate,
    system,
    tokens,
    track,
    train,
)
from byre_shared.errors import InputError

#: The sections of `byre --help`, and the commands of each, in order.
_SECTIONS = {
    "Watching a herd": (
        "up",
        "autostart",
        "link",
        "analyze",
        "import",
        "export",
        "backup",
        "restore",
    ),
    "Setting up cameras and alerts": ("probe", "check", "calibrate", "test-alert", "weights"),
    "Running a hub or a cluster": (
        "serve",
        "worker",
        "migrate",
        "token",
        "webhook-secret",
        "model",
        "dead-letters",
        "drill",
    ),
    "Research": ("track", "simulate", "train", "evaluate", "bench"),
}
#: They need Unix's sockets, locks and signals.
_NOT_ON_WINDOWS = ("up", "autostart", "serve", "worker", "drill")


class _InSections(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for section, names in _SECTIONS.items():
            for name in names:
                command = self.commands[name] = self.commands.pop(name)  # now the last
                assert isinstance(command, TyperCommand | TyperGroup)
                command.rich_help_panel = section


app = typer.Typer(
    cls=_InSections, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)
for _module in (
    alerts,
    analyze,
    autostart,
    backup,
    bench,
    calibrate,
    cameras,
    drill,
    evaluate,
    export,
    importing,
    migrate,
    models,
    simulate,
    system,
    tokens,
    track,
    train,
):
    app.add_typer(_module.app)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"byre {version('byre')}")
        raise typer.Exit


@app.callback()
def _byre(
    context: typer.Context,
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    """Watch cattle through barn cameras, and hear when one is in heat."""
    if platform.system() == "Windows" and context.invoked_subcommand in _NOT_ON_WINDOWS:
        raise InputError(
            f"`byre {context.invoked_subcommand}` does not run on Windows. Use Linux: a machine "
            "of its own, WSL 2, or Docker Compose"
        )


def _print_warnings() -> None:
    """What the library logs goes to standard error, in the same form as the commands' errors."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("byre: %(message)s"))
    logging.getLogger("byre").addHandler(handler)


def main() -> None:
    # Cameras and files are what runs in parallel. Pools of threads would fight over the cores.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")
    # As on standard error: a file's name that the terminal cannot spell must not end a long run.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    _print_warnings()
    try:
        app()
    except InputError as error:
        print(f"byre: {error}", file=sys.stderr)
        sys.exit(2)
