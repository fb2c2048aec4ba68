"""From the paths that a user gives to timelines."""

import logging
from collections.abc import Iterable
from contextlib import closing
from datetime import datetime
from functools import partial
from pathlib import Path

from byre.kept import Kept
from byre.parallel import Meter, advance, spread
from byre.sources import AnyPath, find_videos, optional_path
from byre.timelines.cameras import Group, grouped, owners
from byre.timelines.clocks import start_time, zone_named
from byre.timelines.files import File, surveyed
from byre.timelines.laying_out import Stated, lay_out
from byre.timelines.names import DATE_ORDERS
from byre.timelines.timeline import CameraTimeline
from byre_ingest.recording import Survey
from byre_shared.config.cameras import MOST_FPS
from byre_shared.errors import InputError

_log = logging.getLogger(__name__)

#: Opening a file costs as much as reading this many bytes of it.
_OPENING_BYTES = 2_000_000
#: Less is read in a few seconds, which is worth neither workers nor keeping the result.
_MUCH_BYTES = 400_000_000


def find_timelines(
    sources: AnyPath | Iterable[AnyPath],
    *,
    config: AnyPath | None = None,
    camera: str | None = None,
    fps: float | None = None,
    start: str | datetime | None = None,
    timezone: str | None = None,
    date_order: str | None = None,
    end_to_end: bool = False,
    all_cores: bool = False,
) -> tuple[list[CameraTimeline], list[str]]:
    """Also a sentence for each file that can't be read, and each source that holds no video.

    With `end_to_end`, the files make one undated timeline in the order given, up to the first that
    can't be read.
    """
    if fps is not None and not 0 < fps <= MOST_FPS:
        raise InputError(f"fps: give a frame rate above 0 and up to {MOST_FPS}")
    if date_order and date_order.lower() not in DATE_ORDERS:
        raise InputError(f"--date-order {date_order}: give dmy for the day first, or mdy")
    stated = Stated(
        start=start_time(start) if start else None,
        zone=zone_named(timezone) if timezone else None,
        date_order=date_order and date_order.lower(),
        end_to_end=end_to_end,
    )
    paths, problems = find_videos(sources)
    groups = _as_one(paths) if end_to_end else grouped(paths, by_folder=bool(start))
    owned = owners(groups, optional_path(config), camera)
    rates = {
        path: fps or owner.camera.source_fps
        for group, owner in owned.items()
        for path in group.readings
    }
    files = _read(rates, problems, all_cores)
    return lay_out(owned, files, stated), problems


def _as_one(paths: list[Path]) -> list[Group]:
    """It is named after the camera of its first file."""
    groups = grouped(paths[:1], by_folder=False)
    for group in groups:
        group.readings = dict.fromkeys(paths)
    return groups


def _read(
    rates: dict[Path, float | None], problems: list[str], all_cores: bool
) -> dict[Path, File]:
    effort = sum(map(_effort, rates))
    is_much = effort >= _MUCH_BYTES
    work = partial(_survey, Kept.in_cache(fresh=False) if is_much else Kept(None))
    files = {}
    with (
        Meter(f"Reading {len(rates):,} files", effort, shown=all_cores and is_much),
        closing(spread(work, list(rates.items()), all_cores and is_much)) as surveys,
    ):
        for (path, fps), survey in zip(rates.items(), surveys, strict=True):
            if isinstance(survey, str):
                problems.append(survey)
            else:
                files[path] = File(path, survey, fps)
                for note in survey.notes:
                    _log.warning("%s: %s", path, note)
    return files


def _effort(path: Path) -> int:
    return _OPENING_BYTES + (path.stat().st_size if path.is_file() else 0)


def _survey(kept: Kept, path_and_fps: tuple[Path, float | None]) -> Survey | str:
    survey = surveyed(kept, *path_and_fps)
    advance(_effort(path_and_fps[0]))
    return survey
