"""Running Byre: all of it on one box, or one process of it."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from byre_cli.commands.options import JsonOption, MotionOnlyOption, WeightsOption
from byre_shared.errors import InputError

if TYPE_CHECKING:
    from redis import Redis

    from byre_shared.settings import Settings

app = typer.Typer()

_Config = Annotated[Path | None, typer.Option(help="The byre.yaml of barns, cameras and alerts.")]
_Port = Annotated[int | None, typer.Option(min=1, max=65535, show_default="8470")]
_Host = Annotated[
    str | None, typer.Option(help="0.0.0.0 lets other machines in.", show_default="127.0.0.1")
]
_DataDir = Annotated[
    Path | None, typer.Option(help="For the database, clips and keys.", show_default="yours")
]


def _settings(**options: object) -> Settings:
    """Options become variables, so that child processes and jobs see the same."""
    for name, value in options.items():
        if value:
            text = json.dumps(value) if isinstance(value, list | bool) else str(value)
            os.environ[f"BYRE_{name.upper()}"] = text
    from byre_shared.settings import load_settings

    return load_settings()


@app.command()
def up(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SOURCE]...",
            help="Cameras' addresses, which are remembered, or files to play in real time.",
        ),
    ] = None,
    config: _Config = None,
    port: _Port = None,
    host: _Host = None,
    data_dir: _DataDir = None,
    webhook: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="Post each alert here. It is remembered."),
    ] = None,
    notify: Annotated[
        list[str] | None,
        typer.Option(metavar="APPRISE_URL", help="Tell a person of each alert. It is remembered."),
    ] = None,
    motion_only: MotionOnlyOption = False,
    weights: WeightsOption = None,
) -> None:
    """Run the whole system on this machine, until Ctrl-C."""
    has_address = any("://" in source for source in sources or ())
    # Addresses join the config that a bare `byre up` reads. Files are played apart from it.
    plays_files = (sources and not has_address) or os.environ.get("BYRE_SOURCES")
    if not (config or os.environ.get("BYRE_CONFIG") or plays_files) and Path("byre.yaml").exists():
        config = Path("byre.yaml")
    settings = _settings(
        sources=sources,
        config=config,
        port=port,
        host=host,
        data_dir=data_dir,
        webhook_urls=webhook,
        notify_urls=notify,
        motion_only=motion_only,
        weights=weights,
    )
    if notify or webhook or has_address:
        # Every user of the machine can read a command line, and addresses hold secrets.
        os.execv(sys.executable, [sys.executable, "-P", "-m", "byre_cli", "up"])
    from byre_cli.up.run import run_all_services

    run_all_services(settings)


@app.command()
def serve(
    service: Literal["ingest", "mhi", "classify", "notify", "relay"],
    config: _Config = None,
    port: _Port = None,
    host: _Host = None,
    data_dir: _DataDir = None,
    motion_only: MotionOnlyOption = False,
) -> None:
    """Run one service, as in a container. BYRE_* variables name its servers."""
    settings = _settings(
        config=config, port=port, host=host, data_dir=data_dir, motion_only=motion_only
    )
    _refuse_unfit_redis(settings)
    from byre_cli.services import run_service

    run_service(service, settings)


@app.command()
def worker(
    role: Literal["clip", "deliver", "train"],
    config: _Config = None,
    port: _Port = None,
    host: _Host = None,
    data_dir: _DataDir = None,
) -> None:
    """Run the background jobs of one role."""
    settings = _settings(config=config, port=port, host=host, data_dir=data_dir)
    _refuse_unfit_redis(settings)
    from byre_shared import jobs
    from byre_shared.runner.process import start_logging, yield_to_frames

    start_logging(role)
    if role != "deliver":
        yield_to_frames()
    jobs.work(settings, role)


@app.command()
def weights() -> None:
    """Download the pretrained networks now, so that Byre can later run offline."""
    folder = _settings().weights
    from byre_shared.vision.backbone import BackboneUnavailable, load_backbone
    from byre_shared.vision.siglip import load_siglip

    try:
        load_backbone(folder)
        load_siglip(folder)
    except BackboneUnavailable as error:
        typer.echo(f"byre: {error}", err=True)
        raise typer.Exit(1) from None


@app.command("dead-letters")
def dead_letters(
    replay: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Send this one again, or `all`.")
    ] = None,
    data_dir: _DataDir = None,
    as_json: JsonOption = False,
) -> None:
    """List the messages that failed their reader, or send them again."""
    redis = _running_redis(_settings(data_dir=data_dir))
    from byre_shared.runner import dead_letters as dead

    letters = list(dead.dead_letters(redis))
    if replay:
        if unknown := set(replay) - {"all", *(letter.id for letter in letters)}:
            raise InputError(f"there is no dead letter {min(unknown)}")
        letters = [letter for letter in letters if {"all", letter.id} & set(replay)]
    for letter in letters:
        at = letter.at.isoformat(timespec="seconds")
        row: dict[str, Any] = {"id": letter.id, "at": at, "stream": letter.stream}
        row["error"] = letter.error
        if replay:
            dead.replay(redis, letter)
            row["outcome"] = "replayed" if letter.body else "discarded"
        typer.echo(json.dumps(row) if as_json else "  ".join(row.values()))
    if not letters:
        typer.echo("There are no dead letters.", err=True)


def _refuse_unfit_redis(settings: Settings) -> None:
    """One that does not answer yet is waited for later."""
    from byre_shared.streams import answers

    for name in settings.model_fields_set & {"events_redis_url", "media_redis_url"}:
        answers(getattr(settings, name))


def _running_redis(settings: Settings) -> Redis:
    """The events server that the environment names, or else that of `byre up`."""
    from pydantic import SecretStr
    from redis import RedisError

    from byre_shared.streams import connect

    url = settings.events_redis_url
    if "events_redis_url" not in settings.model_fields_set:
        url = SecretStr(f"unix://{(settings.data_dir / 'run' / 'events.sock').resolve()}")
    with suppress(RedisError):
        redis = connect(url)
        redis.ping()
        return redis
    raise InputError("cannot reach Redis: start `byre up`, or set BYRE_EVENTS_REDIS_URL")
