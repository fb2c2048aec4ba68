"""The notify process: the stream reader, the chores, the chat's answers and the web server."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing, nullcontext
from functools import partial

from redis import RedisError

from byre_notify import chores
from byre_notify.alerts import heartbeat
from byre_notify.alerts.channels import check_channels
from byre_notify.alerts.telegram.polling import Pollers
from byre_notify.api.app import create_app
from byre_notify.api.server import SHUTDOWN_S, WebServer
from byre_notify.cameras import restarts
from byre_notify.herd.redating import Redating
from byre_notify.storage import nightly
from byre_notify.storage.site import DATABASE_OUTAGES, Site, first_token, with_command_line
from byre_shared import problem_board, problems, streams
from byre_shared.clock import ClockSteps
from byre_shared.config import Config
from byre_shared.errors import InputError
from byre_shared.runner.consumer import Consumer
from byre_shared.runner.process import Outage, stop_on_signal
from byre_shared.settings import Settings
from byre_shared.storage.store import STORE_ERRORS

_log = logging.getLogger(__name__)

_OUTBOX_POLL_S = 0.5
#: A longer time between two looks at the cameras means that notify was not listening.
_AWAY_S = 4 * chores.WATCH_EVERY_S


def _repeat(
    what: str, stop: threading.Event, work: Callable[[], None], pause: Callable[[], object]
) -> None:
    outage = Outage(what, RedisError, *DATABASE_OUTAGES, *STORE_ERRORS)
    while not stop.is_set():
        try:
            with outage.tolerated():
                work()
        except Exception:
            _log.exception("%s failed", what)
        pause()


def _back_up_nightly(site: Site, stop: threading.Event) -> None:
    pause = partial(stop.wait, nightly.LOOK_EVERY_S)
    pause()  # the cameras start first
    _repeat("the nightly backup", stop, nightly.Nightly(site).look, pause)


def _report_bad_channels(config: Config) -> None:
    """A mistake in one recipient's address must not keep the others from their alerts."""
    try:
        check_channels(config.alerts)
    except InputError as error:
        problems.report("recipients", f"Someone gets no alerts: {error}.")
    else:
        problems.clear("recipients")


def serve(site: Site, stop: threading.Event) -> None:
    """Runs until `stop` is set."""
    settings = site.settings
    checked = site.config
    check_channels(with_command_line(Config(), settings).alerts)
    _report_bad_channels(checked)
    outage = Outage("opening the database", *DATABASE_OUTAGES)
    while True:
        with outage.tolerated():
            site.database.migrate()
            break
        if stop.wait(1):
            return
    redis = streams.connect(settings.events_redis_url)
    listening_since_s = looked_s = site.clock()
    started_s = time.monotonic()
    redating = Redating(site, ClockSteps(site.clock))
    consumer = Consumer(
        settings,
        "notify",
        streams.TO_NOTIFY,
        redating.take_in,
        DATABASE_OUTAGES,
        # Each batch takes the one writer's turn, which a mount needs three times on its way out.
        unhurried=(streams.STATUS, streams.ACTIVITY),
    )

    def watch() -> None:
        nonlocal listening_since_s, looked_s
        # After a step of the clock, or an outage here, a camera's silence is not its own fault.
        if not 0 <= site.clock() - looked_s < _AWAY_S:
            listening_since_s = site.clock()
        redating.catch_up()
        redis.ping()
        chores.watch(site, redis, listening_since_s)
        restarts.tell(site, time.monotonic() - started_s, listening_since_s)
        looked_s = site.clock()

    def call_worker() -> None:
        site.written.clear()
        chores.call_worker(site, redis)

    def tidy() -> None:
        chores.tidy(site)
        # An idle job has the worker load its code.
        chores.call_worker(site, redis, anyway=True)

    server = WebServer(create_app(site, first_token(settings), redis, stop), settings)
    loops = [
        ("the outbox", stop, call_worker, lambda: site.written.wait(_OUTBOX_POLL_S)),
        ("the watch on cameras and heats", stop, watch, lambda: stop.wait(chores.WATCH_EVERY_S)),
        ("tidying up", stop, tidy, lambda: stop.wait(chores.TIDY_EVERY_S)),
        (
            "the heartbeat",
            stop,
            lambda: heartbeat.beat(site),
            lambda: stop.wait(chores.WATCH_EVERY_S),
        ),
    ]
    threads = [threading.Thread(target=_repeat, args=loop, daemon=True) for loop in loops]
    threads.append(threading.Thread(target=consumer.run, args=(stop,), daemon=True))
    threads.append(threading.Thread(target=server.run, args=(stop,), daemon=True))
    threads.append(threading.Thread(target=_back_up_nightly, args=(site, stop), daemon=True))
    for thread in threads:
        thread.start()
    with problem_board.posting(redis), closing(Pollers(site)) as pollers:
        while not stop.wait(1):
            if not all(thread.is_alive() for thread in threads) and not stop.is_set():
                stop.set()
                raise RuntimeError("a part of notify has died")
            if site.config is not checked:
                _report_bad_channels(checked := site.config)
            pollers.follow_config()
    for thread in threads:
        thread.join(SHUTDOWN_S + 1)


def run(settings: Settings) -> None:
    site = Site(settings)
    # With a database server, nothing that matters is on this disk.
    with nullcontext() if settings.database_url else site.reserve.tended():
        serve(site, stop_on_signal())
