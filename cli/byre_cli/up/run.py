"""`byre up`: the Redis servers, the four services and the workers, on one machine."""

import fcntl
import json
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import typer
from pydantic import SecretStr

from byre_cli.up import last_start, sign_in
from byre_cli.up.private_redis import Kind, start_redis
from byre_cli.up.probes import http_ok
from byre_cli.up.remembering import remember
from byre_cli.up.supervisor import Child, stop_all
from byre_shared import problem_board
from byre_shared.config import Config
from byre_shared.config.live import LiveConfig, last_good_path
from byre_shared.config.load import load, load_config
from byre_shared.config.repair import refill_blank_config
from byre_shared.config.starter import start_own_config
from byre_shared.errors import InputError
from byre_shared.files import is_blank
from byre_shared.runner.process import start_logging, stop_on_signal
from byre_shared.settings import Settings
from byre_shared.storage.reserve import Reserve
from byre_shared.streams import answers, connect

_BYRE = (sys.executable, "-P", "-m", "byre_cli")
#: The first of each listens on the port that the user chose.
_WHOLE = ("notify", "classify", "mhi", "ingest", "clip", "deliver", "train")
_REMOTE_BARN = ("relay", "classify", "mhi", "ingest", "clip")
_WORKERS = ("clip", "deliver", "train")


def run_all_services(settings: Settings) -> None:
    start_logging("up")
    with ExitStack() as stack:
        Reserve(settings.data_dir).release()
        _claim_data_dir(settings, stack)
        _check_port(settings)
        refill_blank_config(settings)
        _check_new_config(settings)
        if settings.hub_url:
            from byre_notify.relay.barn.mirror import start_empty

            start_empty(settings)
        else:
            if not settings.config:
                start_own_config(settings)
            settings = remember(settings)
        config = LiveConfig(settings).current()
        _name_missing_secrets(config)
        _check_files(config)
        if not settings.motion_only:
            _fetch_weights()
        stop = stop_on_signal()
        servers: list[Child] = []
        services: list[Child] = []
        stack.callback(stop_all, servers)
        stack.callback(stop_all, services)
        env = _start_servers(settings, servers, stop)
        events_url = env.get("BYRE_EVENTS_REDIS_URL")
        events = connect(SecretStr(events_url) if events_url else settings.events_redis_url)
        stack.enter_context(problem_board.posting(events))
        addresses = _start_services(settings, env, services)
        ready = partial(_all_ready, list(addresses.values()))
        if _wait_until(ready, services, stop):
            last_start.record(settings)
            _greet(settings, config)
        while not stop.wait(0.5):
            for child in (*servers, *services):
                child.keep_alive()
        typer.echo("\nStopping.", err=True)
    typer.echo(f"Stopped. Events and clips are kept in {settings.data_dir}", err=True)


def _claim_data_dir(settings: Settings, stack: ExitStack) -> None:
    """Lock it, and link its `run` to a private folder whose path is short enough for sockets."""
    link = settings.data_dir / "run"
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = stack.enter_context((settings.data_dir / "lock").open("w"))
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        link.unlink(missing_ok=True)
        link.symlink_to(stack.enter_context(tempfile.TemporaryDirectory(prefix="byre-")))
    except BlockingIOError:
        raise InputError(
            f"Byre is already running on {settings.data_dir}; `byre link` signs you in to it"
        ) from None
    except OSError as error:
        raise InputError(f"cannot keep data in {settings.data_dir}: {error.strerror}") from None
    stack.callback(link.unlink, missing_ok=True)


def _check_port(settings: Settings) -> None:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        socket.create_server((settings.host, settings.port), family=family).close()
    except OSError as error:
        where, why = f"{settings.host}:{settings.port}", str(error.strerror).partition(" (")[0]
        raise InputError(f"cannot listen on {where}: {why}; try another --port") from None


def _check_new_config(settings: Settings) -> None:
    """A config that has never run must be sound. Later, Byre starts in spite of a slip."""
    if not is_blank(settings.config_path) and not last_good_path(settings).exists():
        config = load_config(settings.config_path)
        # A remote barn goes on watching without its secrets, and needs its hub to raise alerts.
        unwatched = [each.missing_secret and not barn.remote for barn, each in config.cameras()]
        if unwatched and all(unwatched):
            load(settings.config_path, may_lack=lambda _: False)  # which names each by its line
        alerts = config.alerts
        if any(recipient.notify for recipient in alerts.recipients):
            from byre_notify.alerts.channels import check_channels

            check_channels(alerts)


def _name_missing_secrets(config: Config) -> None:
    owners = [
        *((f"camera {camera.label} of {barn.label}", camera) for barn, camera in config.cameras()),
        *((f"recipient {r.name or n}", r) for n, r in enumerate(config.alerts.recipients, 1)),
    ]
    for who, owner in owners:
        if owner.missing_secret:
            typer.echo(f"byre: {who} is out of use: {owner.missing_secret}", err=True)


def _check_files(config: Config) -> None:
    """A camera may come back, but a bad file won't: with nothing else to watch, give up."""
    urls = [(c.url.get_secret_value(), c.source_fps) for _, c in config.local_cameras() if c.url]
    faults = []
    for path, fps in ((Path(url), fps) for url, fps in urls if "://" not in url):
        from byre_ingest.recording import Recording

        try:
            Recording(path, fps)
        except InputError as error:
            faults.append(str(error))
    if faults and len(faults) == len(urls):
        raise InputError("\n".join(faults))


def _fetch_weights() -> None:
    # In a process of its own, which takes the network's memory with it.
    status = subprocess.run([*_BYRE, "weights"], check=False).returncode
    if status == 2:
        raise typer.Exit(2)
    if status:
        typer.echo(
            "Going on without the missing weights, which Byre will try again to get.", err=True
        )


def _start_servers(
    settings: Settings, servers: list[Child], stop: threading.Event
) -> dict[str, str]:
    """Returns the variables that name the servers which it started."""
    env = {}
    kinds: tuple[Kind, ...] = ("media", "events")
    for kind in kinds:
        field = f"{kind}_redis_url"
        if field in settings.model_fields_set:
            if not answers(getattr(settings, field)):
                raise InputError(f"the Redis server at BYRE_{field.upper()} does not answer")
            continue
        path = (settings.data_dir / "run").resolve() / f"{kind}.sock"
        servers.append(start_redis(kind, path, settings.data_dir))
        env[f"BYRE_{field.upper()}"] = url = f"unix://{path}"
        try:
            _wait_until(partial(answers, SecretStr(url)), servers, stop)
        except InputError as error:
            raise InputError(f"{error}: see {settings.data_dir}/redis/{kind}/redis.log") from None
    return env


def _start_services(
    settings: Settings, env: dict[str, str], services: list[Child]
) -> dict[str, tuple[str, int]]:
    """Returns where each serves its health and metrics."""
    names = _REMOTE_BARN if settings.hub_url else _WHOLE
    with ExitStack() as held:
        free = (held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in names)
        addresses = {name: s.getsockname() for name, s in zip(names, free, strict=True)}
    addresses[names[0]] = settings.host, settings.port
    for name, (host, port) in addresses.items():
        words = "worker" if name in _WORKERS else "serve", name
        # The first has the user's host, or none, which leaves it to the network switch.
        own = {"BYRE_PORT": str(port)} | ({} if name == names[0] else {"BYRE_HOST": host})
        own["BYRE_REPLICA"] = settings.replica or f"{socket.gethostname()}-{settings.port}"
        responds = partial(http_ok, (host, port), "/healthz")
        services.append(Child(name, [*_BYRE, *words], env | own, responds))
    targets = [
        {"targets": [f"{host}:{port}"], "labels": {"process": name}}
        for name, (host, port) in addresses.items()
    ]
    (settings.data_dir / "run" / "targets.json").write_text(json.dumps(targets, indent=2))
    return addresses


def _all_ready(addresses: list[tuple[str, int]]) -> bool:
    return all(http_ok(address, "/readyz") for address in addresses)


def _wait_until(ready: Callable[[], bool], children: list[Child], stop: threading.Event) -> bool:
    """False if stopped first. A child that fails at the start would only fail again."""
    while not ready():
        for child in children:
            if (child.process.poll() or 0) > 0:
                raise InputError(f"{child.name} could not start")
            child.keep_alive()
        if stop.wait(0.1):
            return False
    return True


def _greet(settings: Settings, config: Config) -> None:
    if settings.hub_url:
        typer.echo("\nByre is up, and takes its cameras from the hub. Ctrl-C stops it.\n")
        return
    base = sign_in.addresses(settings)[0]
    cameras = ", ".join(camera.label for _, camera in config.cameras())
    token_file = settings.data_dir / "api-token"
    # A person's terminal gets a link that signs in; a log never gets the token.
    in_link = sys.stdout.isatty() and not settings.api_token
    links = sign_in.sign_in_links(settings) if in_link else [f"{base}/ (`byre link` signs you in)"]
    lines = {
        "Web app": f"\n{'':11}".join(links),
        "API": f"{base}/api/v1",
        "Token": "in BYRE_API_TOKEN" if settings.api_token else f"in the file {token_file}",
        "Cameras": cameras or "none yet: add one in the web app",
        "Config": f"{settings.config_path} (edits apply at once)",
    }
    listed = "".join(f"  {name:9}{text}\n" for name, text in lines.items())
    typer.echo(f"\nByre is up. Ctrl-C stops it.\n\n{listed}")
