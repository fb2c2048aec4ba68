"""A backup each night, of which a few are kept. It has no clips, and never fills a disk.

notify takes it on a box. Where there is a database server, notify's own disk may not last, so a
job takes it there, with `byre backup --nightly`.
"""

import logging
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import delete, func, select, text

from byre_notify.storage import backup
from byre_notify.storage.context import Context
from byre_notify.storage.site import DATABASE_OUTAGES, Site
from byre_notify.storage.tables import TurnRow
from byre_notify.units import DAY_S, HOUR_S
from byre_shared import problems
from byre_shared.clock import EARLIEST_S
from byre_shared.errors import InputError, describe
from byre_shared.files import make_folder, replacing
from byre_shared.problems import Problem
from byre_shared.storage.store import STORE_ERRORS

_log = logging.getLogger(__name__)

LOOK_EVERY_S = 60
#: By the clock of the first barn.
_HOUR = 3
_RETRY_S = HOUR_S
_NAME = "byre-%Y-%m-%d-%H%M%SZ.zip"
_GB = 10**9
#: Left free whatever `free_gb` says, so that the disk's reserve is never touched.
_LEAST_FREE_BYTES = 256 << 20
#: Older backups go once together they pass this share of the data's disk, or they would cost clips.
_MOST_SHARE = 0.1
#: When a job's next backup is overdue.
_JOB_DUE, _JOB_PATIENCE_S = "backup due", 3 * HOUR_S


class Kept(NamedTuple):
    made_s: float
    path: Path
    size: int


def own_folder(site: Site) -> Path | None:
    """Where notify puts them. None if it takes none."""
    wanted = site.config.backups
    if not wanted.keep or (site.settings.database_url and not wanted.folder):
        return None
    return wanted.folder or site.settings.data_dir / "backups"


def kept_in(folder: Path) -> list[Kept]:
    """Oldest first. A file of any other name is the user's, and is never touched."""
    found = []
    for path in folder.glob("byre-*.zip"):
        with suppress(ValueError, FileNotFoundError):
            made = datetime.strptime(path.name, _NAME).replace(tzinfo=UTC)
            found.append(Kept(made.timestamp(), path, path.stat().st_size))
    return sorted(found)


class Nightly:
    """Look every minute. A night that the box was off is made up for at the next look."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._failed: tuple[Path, float] | None = None

    def look(self) -> None:
        site, folder = self._site, own_folder(self._site)
        if folder is None or site.clock() < EARLIEST_S or not self._is_due(folder):
            problems.clear("backup")
        elif self._may_try(folder):
            try:
                summary = take(site, folder)
            except BlockingIOError:  # another replica is at it
                return
            except Exception as error:
                self._failed = folder, site.clock()
                problems.report("backup", f"The nightly backup failed: {_reason(error)}.")
            else:
                problems.clear("backup")
                with site.write() as context:  # no job is expected any more
                    context.session.execute(delete(TurnRow).filter_by(name=_JOB_DUE))
                _log.info("; ".join([f"backed up to {folder}", *summary.notes]))

    def _is_due(self, folder: Path) -> bool:
        barns, now_s = self._site.config.barns, self._site.clock()
        now = datetime.fromtimestamp(now_s, ZoneInfo(barns[0].timezone if barns else "UTC"))
        night = now.replace(hour=_HOUR, minute=0, second=0, microsecond=0)
        night -= timedelta(days=now.hour < _HOUR)
        return not any(night.timestamp() <= each.made_s <= now_s for each in kept_in(folder))

    def _may_try(self, folder: Path) -> bool:
        if self._failed is None or self._failed[0] != folder:
            return True
        return abs(self._site.clock() - self._failed[1]) >= _RETRY_S


def _reason(error: Exception) -> str:
    if isinstance(error, DATABASE_OUTAGES):
        return f"cannot copy the database: {getattr(error, 'orig', 'it is busy')}".partition("\n")[
            0
        ]
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if not isinstance(error, (InputError, *STORE_ERRORS)):
        _log.error("the nightly backup failed", exc_info=error)
    return describe(error)


def take(site: Site, folder: Path) -> backup.Summary:
    """Adds one to the folder, and deletes those that are too many."""
    if folder != site.settings.data_dir / "backups" and not folder.is_dir():
        # Making it would hide that its disk is not mounted.
        raise InputError(f"there is no folder {folder}")
    make_folder(folder)
    with _alone_in(folder):
        _delete_leftovers(site, folder)
        _make_room(site, folder)
        path = folder / datetime.fromtimestamp(site.clock(), UTC).strftime(_NAME)
        with replacing(path, private=True) as draft, draft.open("wb") as file:
            summary = backup.back_up(site, file, clips=False)
        _delete_surplus(site, path)
    return summary


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    import fcntl  # which Windows lacks

    with (folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


def _delete_leftovers(site: Site, folder: Path) -> None:
    """Of backups that a power cut ended. A fresh copy may be that of `byre backup`, at work."""
    for draft in folder.glob(".*.byre-*.zip"):
        draft.unlink()
    for copy in site.settings.data_dir.glob(f"{backup.SCRATCH_PREFIX}????????/byre.db"):
        if time.time() - copy.stat().st_mtime > DAY_S / 2:
            shutil.rmtree(copy.parent)


def _database_bytes(site: Site) -> int:
    with site.database.engine.connect() as connection:
        if connection.dialect.name == "postgresql":
            return int(connection.scalar(select(func.pg_database_size(func.current_database()))))
        used = "(page_count - freelist_count) * page_size"
        pragmas = "pragma_page_count, pragma_freelist_count, pragma_page_size"
        return int(connection.scalar(text(f"SELECT {used} FROM {pragmas}")))


def _share_a_disk(one: Path, other: Path) -> bool:
    return one.stat().st_dev == other.stat().st_dev


def _make_room(site: Site, folder: Path) -> None:
    """For a copy of the database, and a zip that may be as large. The newest backup stays."""
    data_dir, copy_bytes = site.settings.data_dir, _database_bytes(site)
    stored = (each for name in backup.BESIDES_CLIPS for each in site.store.list(name))
    zip_bytes = copy_bytes + sum(each.size for each in stored)
    # Below `free_gb`, clips would be deleted for it.
    spare_bytes = max(site.config.retention.free_gb * _GB, _LEAST_FREE_BYTES)
    if _share_a_disk(folder, data_dir):
        _free(folder, zip_bytes + copy_bytes + spare_bytes, kept_in(folder)[:-1])
    else:
        _free(data_dir, copy_bytes + spare_bytes, [])
        _free(folder, zip_bytes + _LEAST_FREE_BYTES, kept_in(folder)[:-1])


def _free(folder: Path, needed_bytes: float, may_go: list[Kept]) -> None:
    """Deletes nothing unless that is enough."""
    free_bytes = shutil.disk_usage(folder).free
    if free_bytes + sum(each.size for each in may_go) < needed_bytes:
        raise InputError(
            f"it needs {needed_bytes / _GB:.1f} GB free in {folder}, which has "
            f"{free_bytes / _GB:.1f} GB"
        )
    for each in may_go:
        if free_bytes < needed_bytes:
            each.path.unlink()
            free_bytes += each.size


def _delete_surplus(site: Site, newest: Path) -> None:
    folder, total_bytes = newest.parent, newest.stat().st_size
    beside_clips = not site.settings.store_url and _share_a_disk(folder, site.settings.data_dir)
    most_bytes = shutil.disk_usage(folder).total * (_MOST_SHARE if beside_clips else 1)
    older = [each for each in reversed(kept_in(folder)) if each.path != newest]
    for number, each in enumerate(older, 2):
        total_bytes += each.size
        if number > site.config.backups.keep or total_bytes > most_bytes:
            each.path.unlink()


def take_as_job(site: Site, folder: Path) -> backup.Summary:
    """Also writes down when the next is due, so that notify can show that one is missing."""
    with site.write() as context:
        if context.session.get(TurnRow, _JOB_DUE) is None:
            context.session.add(TurnRow(name=_JOB_DUE, next_s=context.now_s + _JOB_PATIENCE_S))
    summary = take(site, folder)
    with site.write() as context:
        context.session.merge(
            TurnRow(name=_JOB_DUE, next_s=context.now_s + DAY_S + _JOB_PATIENCE_S)
        )
    return summary


def problems_of_job(context: Context) -> Iterator[Problem]:
    due = context.session.get(TurnRow, _JOB_DUE)
    if due and due.next_s < context.now_s and context.config.backups.keep:
        yield Problem("backup", "The nightly backup's job has failed or not run. See its log.")
