"""Puts the steps together: cameras, times, joins."""

import logging
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from tzlocal import get_localzone_name

from byre.timelines import dating
from byre.timelines.cameras import Group, Owner
from byre.timelines.clocks import start_in
from byre.timelines.dating import Times
from byre.timelines.files import FOLLOWS_WITHIN_S, File
from byre.timelines.joining import joined
from byre.timelines.timeline import CameraTimeline
from byre_ingest.footage import Footage
from byre_shared.errors import InputError

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stated:
    """What the user says of the files' times."""

    start: datetime | None = None
    zone: ZoneInfo | None = None
    date_order: str | None = None
    #: The files follow each other in the order given, whatever their names say.
    end_to_end: bool = False


@dataclass(eq=False)
class _Found:
    owner: Owner
    zone: ZoneInfo
    folder: Path
    times: Times
    is_by_names: bool = False


def lay_out(
    owners: Mapping[Group, Owner], files: Mapping[Path, File], stated: Stated
) -> list[CameraTimeline]:
    """`files` are those of the groups that can be read."""
    found = [
        each for group, owner in owners.items() for each in _dated(group, owner, files, stated)
    ]
    if stated.start:
        _shift(stated.start, [each for each in found if each.is_by_names])
    return [timeline for each in _merged(found) for timeline in _timelines(each)]


def _dated(
    group: Group, owner: Owner, files: Mapping[Path, File], stated: Stated
) -> Iterator[_Found]:
    zone = stated.zone or ZoneInfo(owner.timezone or get_localzone_name() or "UTC")
    paths = list(group.readings)
    readings = {path: each for path, each in group.readings.items() if each}
    readable = [files[path] for path in paths if path in files]
    if not readable:
        return
    if stated.end_to_end:
        all_times = list(dating.end_to_end(paths, files, 0.0, None))[: paths[0] in files]
    elif readings and (order := dating.date_order_of(readings, stated.date_order)):
        parts = dating.later_parts(paths)
        later = {path for its in parts.values() for path in its}
        named = {file: readings[file.path] for file in readable if file.path not in later}
        times = dating.by_names(named, order, zone) if named else Times({}, None)
        all_times = list(dating.with_parts(times, parts, files))
        if named:
            yield _Found(owner, zone, group.folder, times, is_by_names=True)
    elif readings:
        doubt = f"{paths[0]}: which is the day and which the month? Give --date-order dmy or mdy"
        if stated.start:
            raise InputError(doubt)
        _log.warning("%s. Without it, such files have no time and are not joined.", doubt)
        all_times = [Times({file: 0.0}, None) for file in readable]
    elif stated.start:
        paths, start_s = dating.in_counting_order(paths), start_in(zone, stated.start)
        all_times = list(dating.end_to_end(paths, files, start_s, "--start"))
    else:
        all_times = [dating.by_container(file) for file in readable]
    yield from (_Found(owner, zone, group.folder, times) for times in all_times)


def _shift(start: datetime, found: list[_Found]) -> None:
    """For a recorder whose clock is wrong: its first file starts then, and the rest move too."""
    if first := min(found, key=lambda each: each.times.start_s, default=None):
        by_s = start_in(first.zone, start) - first.times.start_s
        for each in found:
            starts_s = {file: start_s + by_s for file, start_s in each.times.starts_s.items()}
            each.times = Times(starts_s, "--start, and the steps between the files' names")


def _merged(found: list[_Found]) -> list[_Found]:
    """Groups become one if they are said to be one camera's and do not overlap in time.

    So do clips of one folder and picture size whose containers show that they follow each other.
    """
    latest: dict[object, tuple[_Found, float]] = {}
    absorbed = set()
    for each in sorted((f for f in found if f.times.source), key=lambda f: f.times.start_s):
        owner, times = each.owner, each.times
        if owner.is_stated:
            key, longest_gap_s = (owner.barn, owner.camera.id), math.inf
        elif times.source == dating.FROM_CONTAINER:
            (file,) = times.starts_s
            key, longest_gap_s = (str(each.folder), str(file.survey.source_size)), FOLLOWS_WITHIN_S
        else:
            continue
        earlier, end_s = latest.get(key, (each, math.inf))
        if -FOLLOWS_WITHIN_S <= times.start_s - end_s <= longest_gap_s:
            earlier.times.starts_s |= times.starts_s
            absorbed.add(each)
        latest[key] = earlier if each in absorbed else each, times.end_s
    return [each for each in found if each not in absorbed]


def _timelines(found: _Found) -> Iterator[CameraTimeline]:
    owner, times = found.owner, found.times
    fps = next(iter(times.starts_s)).fps
    for number, pieces in enumerate(joined(times.starts_s), 1):
        camera = owner.camera
        if number > 1 and not owner.is_stated:
            camera = camera.model_copy(update={"id": f"{camera.id}-{number}"})
        yield CameraTimeline(
            barn=owner.barn,
            camera=camera,
            footage=Footage(tuple(pieces), fps),
            dated=times.source is not None,
            zone=found.zone,
            time_from=times.source or "nothing",
            camera_from=owner.source,
        )
