"""A whole site in one zip file, and back again, whichever database and store it uses.

The zip holds the database as an SQLite file. A later release brings that up to date with its
ordinary migrations, so a backup needs no format of its own beyond `manifest.json`.
"""

import json
import os
import re
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import IO, NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from sqlalchemy import Connection, delete, func, insert, select, text
from sqlalchemy.exc import ProgrammingError

from byre_notify.storage.database import Database
from byre_notify.storage.site import Site
from byre_notify.storage.tables import (
    Base,
    BudgetRow,
    CowRow,
    EventRow,
    HeatRow,
    SubscriptionRow,
    TokenRow,
)
from byre_shared.config import Camera, Config, kept_secrets
from byre_shared.config.load import load_config
from byre_shared.errors import InputError
from byre_shared.files import is_blank, make_folder, replacing
from byre_shared.settings import sqlite_url

FORMAT = 1
_MANIFEST, _DATABASE, _CONFIG, _TOKEN = "manifest.json", "byre.db", "byre.yaml", "api-token"
_STORE, _BESIDE_CONFIG = "store/", "config/"
BESIDES_CLIPS = ("models", "marks", "stills")
SCRATCH_PREFIX = "backup-"
#: A site that holds none of these has only been started, and a restore costs it nothing.
_WORTH_KEEPING = (EventRow, HeatRow, CowRow, BudgetRow, TokenRow, SubscriptionRow)
_REVISION = text("SELECT version_num FROM alembic_version")
_BATCH = 2000


class Summary(NamedTuple):
    events: int
    clips: int
    #: What the user has to see to.
    notes: list[str]


@contextmanager
def _scratch(site: Site) -> Iterator[Path]:
    """A name for a database. In a container, only the data folder is sure to have room."""
    make_folder(site.settings.data_dir)
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=site.settings.data_dir) as folder:
        yield Path(folder, _DATABASE)


@contextmanager
def _opened(path: Path) -> Iterator[Database]:
    database = Database(sqlite_url(path))
    try:
        yield database
    finally:
        database.engine.dispose()


def _copy_rows(source: Connection, target: Connection) -> None:
    for table in Base.metadata.sorted_tables:
        target.execute(delete(table))
        rows = source.execute(select(table), execution_options={"yield_per": _BATCH})
        for batch in rows.mappings().partitions(_BATCH):
            target.execute(insert(table), [dict(row) for row in batch])
        if target.dialect.name == "postgresql" and "seq" in table.c:
            counter = func.pg_get_serial_sequence(table.name, "seq")
            target.execute(select(func.setval(counter, func.max(table.c.seq))))


def _count_events(database: Database) -> int:
    with database.read() as session:
        return session.scalar(select(func.count()).select_from(EventRow)) or 0


def _snapshot(site: Site, path: Path) -> int:
    """The database at one moment, while it is in use. Returns how many events it has."""
    with _opened(path) as copy, site.database.engine.connect() as source:
        if source.dialect.name == "sqlite":
            source.execute(text("VACUUM INTO :path"), {"path": str(path)})
            return _count_events(copy)
        source.execution_options(isolation_level="REPEATABLE READ")
        copy.migrate()
        with copy.write() as session:
            try:
                revision = source.scalar(_REVISION)
            except ProgrammingError:
                raise InputError("Byre has stored nothing in this database") from None
            if revision != session.scalar(_REVISION):
                raise InputError("back this database up with the release of Byre that last used it")
            _copy_rows(source, session.connection())
        return _count_events(copy)


def _add_config(archive: ZipFile, path: Path) -> Iterator[str]:
    """With its model files and the secrets that Byre keeps, but no other that it refers to."""
    if not path.exists():
        yield f"there is no {path}, so the backup has no config; give --config"
        return
    config = path.read_bytes()
    archive.writestr(_CONFIG, config, ZIP_DEFLATED)
    for name in sorted(kept_secrets.names_in(config.decode(errors="replace"))):
        try:
            archive.write(path.parent / name, _BESIDE_CONFIG + name)
        except OSError as error:
            yield f"the secret in {path.parent / name} is left out: {error.strerror}"
    try:
        cameras = [camera for _, camera in load_config(path).cameras()]
    except InputError as error:
        yield f"any model files that the config names are left out: {error}"
        return
    folder = path.absolute().parent
    for file in sorted({f for c in cameras for f in (c.analysis.model, c.tracking.finder) if f}):
        inside = Path(os.path.normpath(file))
        if inside.is_relative_to(folder) and inside.is_file():
            archive.write(inside, _BESIDE_CONFIG + inside.relative_to(folder).as_posix())
        else:
            yield f"{file} is left out, as it is not in the config's folder"


def back_up(site: Site, file: IO[bytes], *, clips: bool = True) -> Summary:
    made_at = datetime.now(UTC).isoformat(timespec="seconds")
    with ZipFile(file, "w", strict_timestamps=False) as archive:
        # Rows first: a clip is in the store before its row is written.
        with _scratch(site) as path:
            events = _snapshot(site, path)
            archive.write(path, _DATABASE, ZIP_DEFLATED, compresslevel=1)
        notes = list(_add_config(archive, site.settings.config_path))
        if (token := site.settings.data_dir / _TOKEN).exists():
            archive.write(token, _TOKEN)
        for folder in (*BESIDES_CLIPS, "clips") if clips else BESIDES_CLIPS:
            for found in site.store.list(folder):
                if (data := site.store.get(found.key)) is not None:  # retention goes on meanwhile
                    archive.writestr(_STORE + found.key, data)
        # Last, since a zip that an error cut short is still closed as a valid one.
        manifest = {"format": FORMAT, "byre": version("byre"), "made_at": made_at}
        archive.writestr(_MANIFEST, json.dumps(manifest))
        return Summary(events, _count_clips(archive), notes)


def _count_clips(archive: ZipFile) -> int:
    return sum(name.endswith(".mp4") for name in archive.namelist())


def _checked(file: IO[bytes]) -> ZipFile:
    """All of it is read once before anything is changed."""
    try:
        archive = ZipFile(file)
        if json.loads(archive.read(_MANIFEST))["format"] > FORMAT:
            raise InputError("a later release of Byre made this backup")
        archive.getinfo(_DATABASE)
        damaged = archive.testzip()
    except BadZipFile, KeyError, TypeError, ValueError, EOFError, RuntimeError, zlib.error:
        raise InputError("this is not a whole backup from `byre backup`") from None
    if damaged:
        raise InputError(f"the backup is damaged, in {damaged}")
    for name in archive.namelist():
        if re.search(r"(^|/)(\.\.?)?/", name):
            raise InputError(f"the backup has a name that leads out of its folder: {name!r}")
    return archive


def _refuse_if_in_use(connection: Connection) -> None:
    for table in _WORTH_KEEPING:
        if connection.execute(select(table).limit(1)).first():
            raise InputError(
                f"this site already has {table.__tablename__}, which a restore would destroy; "
                "give it a new data folder or an empty database"
            )


def _is_untouched(config: Path) -> bool:
    """Whether it holds no more than `byre up` writes: a barn, and cameras' names."""
    if is_blank(config):
        return True
    try:
        found = load_config(config)
    except InputError:
        return False
    return found == Config(barns=found.barns) and all(
        camera == Camera(id=camera.id) for _, camera in found.cameras()
    )


def _put_file(
    path: Path, data: bytes, may_replace: Callable[[Path], bool] = lambda _: False
) -> Iterator[str]:
    """Nothing that the user wrote is replaced. The backup's file then goes beside it."""
    try:
        if path.exists() and path.read_bytes() == data:
            return
        kept = path.exists() and not may_replace(path)
        target = path.with_name(f"{path.name}.from-backup") if kept else path.resolve()
        make_folder(target.parent)
        with replacing(target, private=True) as draft:
            draft.write_bytes(data)
        if kept:
            yield f"{path} has changes of its own and stays in use; the backup's is {target.name}"
    except OSError as error:
        yield f"{path} is not restored: {error.strerror}"


def _restore_files(site: Site, archive: ZipFile) -> Iterator[str]:
    config = site.settings.config_path
    for name in (each.filename for each in archive.infolist() if not each.is_dir()):
        if name.startswith(_STORE):
            site.store.put(name.removeprefix(_STORE), archive.read(name))
        elif name.startswith(_BESIDE_CONFIG):
            path = config.parent / name.removeprefix(_BESIDE_CONFIG)
            yield from _put_file(path, archive.read(name))
        elif name == _CONFIG:
            yield from _put_file(config, archive.read(name), _is_untouched)
        elif name == _TOKEN:
            # Phones and programs hold the backup's token, and a new site's has opened nothing yet.
            yield from _put_file(site.settings.data_dir / name, archive.read(name), lambda _: True)


def restore(site: Site, file: IO[bytes]) -> Summary:
    """Into a site that holds nothing yet. Rows go in last and at once, so it can be tried again."""
    with _checked(file) as archive, _scratch(site) as path, _opened(path) as saved:
        with archive.open(_DATABASE) as packed, path.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
        saved.migrate()
        site.database.migrate()
        with site.database.engine.connect() as connection:
            _refuse_if_in_use(connection)
        notes = list(_restore_files(site, archive))
        with saved.engine.connect() as source, site.database.write() as session:
            _refuse_if_in_use(session.connection())
            _copy_rows(source, session.connection())
        return Summary(_count_events(saved), _count_clips(archive), notes)
