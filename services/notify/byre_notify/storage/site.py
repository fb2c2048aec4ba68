"""The database, clip store and config that the service, its workers and the commands share."""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError
from sqlalchemy.exc import ArgumentError, InterfaceError, OperationalError, TimeoutError
from sqlalchemy.orm import Session

from byre_notify.storage.context import Context
from byre_notify.storage.database import Database
from byre_notify.storage.links import Links
from byre_notify.storage.network import own_url
from byre_notify.storage.strays import fetch_stray_database
from byre_notify.units import DAY_S
from byre_shared.config import Config
from byre_shared.config.editing import Edit, editing
from byre_shared.config.live import LiveConfig
from byre_shared.errors import InputError
from byre_shared.files import is_blank, make_folder, replacing
from byre_shared.settings import Settings
from byre_shared.storage.reserve import Reserve
from byre_shared.storage.store import Store

#: What a database raises when it is down, locked or full.
DATABASE_OUTAGES = (OperationalError, InterfaceError, TimeoutError)


def first_token(settings: Settings) -> str:
    """The administrator's token: `BYRE_API_TOKEN`, or one kept in the data folder."""
    if settings.api_token:
        return settings.api_token.get_secret_value()
    path: Path = settings.data_dir / "api-token"
    if is_blank(path):
        make_folder(path.parent)
        with replacing(path, private=True) as draft:
            draft.write_text(f"byre_{secrets.token_urlsafe(32)}\n")
    return path.read_text().strip()


def with_command_line(config: Config, settings: Settings) -> Config:
    """Adds the recipients of `byre up --webhook` and `--notify` that the file could not take."""
    try:
        alerts = config.alerts.with_recipients(
            [url.get_secret_value() for url in settings.webhook_urls],
            [url.get_secret_value() for url in settings.notify_urls],
        )
    except ValidationError as error:
        problem = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(f"--webhook: {problem}") from None
    return config.model_copy(update={"alerts": alerts})


class Site:
    def __init__(self, settings: Settings, clock: Callable[[], float] = time.time) -> None:
        self.settings = settings
        self.clock = clock
        if not settings.database_url:
            fetch_stray_database(settings.data_dir)
        try:
            self.database = Database(settings.database)
        except ArgumentError, ImportError, ValueError:
            raise InputError(
                "BYRE_DATABASE_URL must be sqlite:///PATH or postgresql://USER@HOST/NAME"
            ) from None
        self.store = Store(settings)
        self.reserve = Reserve(settings.data_dir)
        #: Set after each write, which may have put something in the outbox.
        self.written = threading.Event()
        self._configs: tuple[Config, Config] | None = None

    @cached_property
    def _live(self) -> LiveConfig:
        if not self.settings.config and not self.settings.config_path.exists():
            raise InputError(
                f"there is no {self.settings.config_path}; name the file with --config"
            )
        return LiveConfig(self.settings)

    @property
    def config(self) -> Config:
        """Read when first needed, since tokens and migrations need none."""
        in_file = self._live.current()
        if self._configs is None or in_file is not self._configs[0]:
            self._configs = in_file, with_command_line(in_file, self.settings)
        return self._configs[1]

    @contextmanager
    def editing(self) -> Iterator[Edit]:
        """Changes `byre.yaml`. Afterwards, `config` is the new one."""
        with editing(self.settings.config_path) as edit:
            yield edit
        self._live.settled()

    @contextmanager
    def read(self, base_url: str | None = None) -> Iterator[Context]:
        with self.database.read() as session:
            yield self._context(session, base_url)

    @contextmanager
    def write(self) -> Iterator[Context]:
        with self.database.write() as session:
            yield self._context(session, None)
        self.written.set()

    def _context(self, session: Session, base_url: str | None) -> Context:
        config, now_s = self.config, self.clock()
        base_url = (base_url or config.alerts.public_url or own_url(self.settings)).rstrip("/")
        expires_s = now_s + config.alerts.link_days * DAY_S
        return Context(
            session, config, now_s, Links(base_url, self.database.keys["links"], expires_s)
        )
