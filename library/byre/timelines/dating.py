"""When a camera's files start: by their names, by their containers, or by `--start`."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from byre.timelines.clocks import in_unix_time
from byre.timelines.files import File
from byre.timelines.names import DATE_ORDERS, Reading
from byre_shared.errors import InputError

_log = logging.getLogger(__name__)

FROM_CONTAINER = "the date in the container"


@dataclass
class Times:
    """Files of one camera, and when each is said to start."""

    starts_s: dict[File, float]
    #: What said so, in words for the user. None if they only count from the first file.
    source: str | None

    @property
    def start_s(self) -> float:
        return min(self.starts_s.values())

    @property
    def end_s(self) -> float:
        return max(start_s + file.duration_s for file, start_s in self.starts_s.items())


def date_order_of(readings: Mapping[Path, Reading], stated: str | None) -> str | None:
    """None if day and month could be either way round, and it matters."""
    orders = [o for o in DATE_ORDERS if all(o in each.times for each in readings.values())]
    if stated and stated not in orders:
        path = next(path for path, each in readings.items() if stated not in each.times)
        raise InputError(f"{path}: its date cannot be read with --date-order {stated}")
    if stated or len(orders) == 1:
        return stated or orders[0]
    matters = not orders or any(len(set(each.times.values())) > 1 for each in readings.values())
    return None if matters else orders[0]


def by_names(readings: Mapping[File, Reading], order: str, zone: ZoneInfo) -> Times:
    named = {file: reading.times[order] for file, reading in readings.items()}
    file, reading = next(iter(readings.items()))
    return Times(in_unix_time(named, zone), f"{reading.source}, {_zone_words(named[file], zone)}")


def _zone_words(time: datetime, zone: ZoneInfo) -> str:
    return f"in {time.tzname() if time.tzinfo else zone}"


def later_parts(paths: Iterable[Path]) -> dict[Path, list[Path]]:
    """Hikvision splits a long export into NAME, NAME_1, NAME_2 and so on, all with one time.

    Returns the parts that follow each first one. A part that is missing is listed too. Where there
    is no first one, the numbers may be those of cameras.
    """
    present = set(paths)
    last: dict[Path, int] = {}
    for path in present:
        found = re.fullmatch(r"(.*\d{14})_([1-9]\d{0,2})", path.stem)
        if found and (first := path.with_stem(found[1])) in present:
            last[first] = max(last.get(first, 0), int(found[2]))
    return {
        first: [first.with_stem(f"{first.stem}_{n}") for n in range(1, count + 1)]
        for first, count in last.items()
    }


def with_parts(
    times: Times, parts: Mapping[Path, list[Path]], files: Mapping[Path, File]
) -> Iterator[Times]:
    """Adds each later part to `times`, and gives those whose time is lost."""
    for first, later in parts.items():
        file, others = files.get(first), [files[path] for path in later if path in files]
        start_s = times.starts_s[file] if file else 0.0
        if file and all(map(file.is_copied_by, others)):  # a second download is numbered too
            times.starts_s |= dict.fromkeys(others, start_s)
            continue
        for run in end_to_end([first, *later], files, start_s, times.source):
            if run.source:
                times.starts_s |= run.starts_s
            else:
                yield run


def by_container(file: File) -> Times:
    created_s = file.survey.created_s
    return Times({file: created_s or 0.0}, FROM_CONTAINER if created_s else None)


def end_to_end(
    paths: list[Path], files: Mapping[Path, File], start_s: float, source: str | None
) -> Iterator[Times]:
    """The length of an unreadable file is not known, so those after it have no time."""
    times, elapsed_s = Times({}, source), 0.0
    for path in paths:
        if file := files.get(path):
            times.starts_s[file] = start_s + elapsed_s
            elapsed_s += file.duration_s
        else:
            if times.starts_s:
                yield times
            if times.source and path != paths[-1]:
                _log.warning("%s: its length is not known, so later files have no time", path)
            times, elapsed_s, start_s = Times({}, None), 0.0, 0.0
    if times.starts_s:
        yield times


def in_counting_order(paths: list[Path]) -> list[Path]:
    """So that 9.mp4 comes before 10.mp4."""
    return sorted(paths, key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(20), p.name.lower()))
