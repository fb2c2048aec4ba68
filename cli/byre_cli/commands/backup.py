"""Backing a site up, and restoring it."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

import typer

from byre_cli.commands.options import new_file
from byre_cli.commands.site import ConfigOption, DataDirOption, open_site
from byre_shared.errors import InputError
from byre_shared.files import replacing

if TYPE_CHECKING:
    from byre_notify.storage.backup import Summary

app = typer.Typer()

_PIPE = Path("-")


@contextmanager
def _naming_failures() -> Iterator[None]:
    from byre_shared.storage.store import STORE_ERRORS

    try:
        yield
    except STORE_ERRORS as error:
        raise InputError(str(error).partition("\n")[0]) from None


@contextmanager
def _output(path: Path) -> Iterator[IO[bytes]]:
    """A file gets its name only when it is whole. Only its owner may read it: it holds keys."""
    if path == _PIPE:
        if sys.stdout.isatty():
            raise InputError("name a file, or send the output to one")
        yield sys.stdout.buffer
        return
    new_file(path)
    with replacing(path, private=True) as draft, draft.open("wb") as file:
        yield file


@contextmanager
def _input(path: Path, folder: Path) -> Iterator[IO[bytes]]:
    if path != _PIPE:
        with path.open("rb") as file:
            yield file
        return
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=folder) as copy:  # a zip's index is at its end
        shutil.copyfileobj(sys.stdin.buffer, copy)
        yield copy


def _tell(done: str, summary: Summary) -> None:
    for note in summary.notes:
        typer.echo(f"byre: {note}", err=True)
    typer.echo(f"{done}. Events: {summary.events:,}. Clips: {summary.clips:,}.", err=True)


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="A new .zip, or - for standard output.")],
    clips: Annotated[bool, typer.Option(help="Leave them out where S3 keeps copies.")] = True,
    nightly: Annotated[
        bool,
        typer.Option(
            "--nightly", help="FILE is a folder: add a backup with no clips, and keep a few."
        ),
    ] = False,
    data_dir: DataDirOption = None,
    config: ConfigOption = None,
) -> None:
    """Save the database, config, clips and models in one file. Byre may go on running."""
    from byre_notify.storage.backup import back_up
    from byre_notify.storage.nightly import take_as_job

    with open_site(data_dir, config, migrate=False) as site, _naming_failures():
        if not nightly:
            with _output(file) as out:
                summary = back_up(site, out, clips=clips)
        elif site.config.backups.keep:
            summary = take_as_job(site, file)
        else:
            typer.echo("No backup is taken, as the config's backups.keep is 0.", err=True)
            return
    _tell("Backed up", summary)


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="From `byre backup`, or - for standard input.")],
    data_dir: DataDirOption = None,
    config: ConfigOption = None,
) -> None:
    """Fill a new site from a backup. Start Byre, or restart it, afterwards."""
    from byre_notify.storage import backup

    with (
        open_site(data_dir, config, make=True, migrate=False) as site,
        _naming_failures(),
        _input(file, site.settings.data_dir) as saved,
    ):
        summary = backup.restore(site, saved)
    _tell("Restored", summary)
