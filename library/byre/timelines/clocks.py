"""From the time on a recorder's clock to Unix time, through the changes of daylight saving."""

import logging
import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

from byre.timelines.files import FOLLOWS_WITHIN_S, File
from byre_shared.errors import InputError

_log = logging.getLogger(__name__)

#: A file's own date tells which pass of a repeated hour it is from, if it is this near to one.
_STAMP_WITHIN_S = 120.0
#: A recorder may put its clock forward this late.
_LATE_CHANGE = timedelta(minutes=1)
#: The longest repeated stretch, with room for the files on either side.
_NEARBY_S = 3 * 3600.0

#: A file, and a time at which it may start.
type _At = tuple[File, float]


def zone_named(name: str) -> ZoneInfo:
    """Such as Europe/Dublin, in any case, or UTC+1 for a clock that ignores daylight saving."""
    if fixed := re.fullmatch(r"(?:UTC|GMT)?([+-]\d\d?)(?::?00)?", name.strip(), re.I):
        wanted = f"Etc/GMT{-int(fixed[1]):+}"  # these zones have the sign reversed
    else:
        wanted = name.strip().replace(" ", "_")
    for known in available_timezones():
        if known.lower() == wanted.lower():
            return ZoneInfo(known)
    raise InputError(f"--timezone {name}: no such zone; give one such as Europe/Dublin, or UTC+1")


def start_time(start: str | datetime) -> datetime:
    if isinstance(start, datetime):
        return start
    # The year comes first, so no day can be taken for a month.
    found = re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)[T_\s]+(\d\d?)(:.+)", start.strip(), re.I)
    try:
        if found:
            year, month, day, hour = map(int, found.groups()[:4])
            return datetime.fromisoformat(f"{year}-{month:02}-{day:02}T{hour:02}{found[5].upper()}")
    except ValueError:
        pass
    raise InputError(
        f"--start {start}: give year, month, day and time, as in '2027-01-05 14:30:00'"
    )


def start_in(zone: ZoneInfo, start: datetime) -> float:
    first_s, second_s = _passes(start, zone)
    if first_s != second_s:
        what = "come twice" if first_s < second_s else "do not exist"
        raise InputError(
            f"--start: times such as {start} {what} in {zone}, as the clocks change; "
            f"add the offset from UTC, as in '{start.replace(tzinfo=zone)}'"
        )
    return first_s


def _passes(time: datetime, zone: ZoneInfo) -> tuple[float, float]:
    """They rise in a repeated hour, fall in a skipped one, and are the same at any other time."""
    if time.tzinfo:
        return time.timestamp(), time.timestamp()
    return time.replace(tzinfo=zone).timestamp(), time.replace(tzinfo=zone, fold=1).timestamp()


def in_unix_time(named: Mapping[File, datetime], zone: ZoneInfo) -> dict[File, float]:
    """When each of one camera's files starts, by its name."""
    known: dict[File, float] = {}
    in_doubt: dict[File, tuple[float, float]] = {}
    for file, time in named.items():
        first_s, second_s = passes = _passes(time, zone)
        if first_s < second_s:
            in_doubt[file] = passes
        elif first_s == second_s or len(set(_passes(time - _LATE_CHANGE, zone))) == 1:
            known[file] = first_s
        else:
            raise InputError(
                f"{file.path}: {time} does not exist in {zone}, where the clocks went forward. If "
                "the recorder's clock ignores daylight saving, give its offset, as in "
                "--timezone UTC+1"
            )
    return _RepeatedHour(known, in_doubt).settled() if in_doubt else known


class _RepeatedHour:
    """When the clocks go back, the names of two hours of files are shuffled together."""

    def __init__(self, known: dict[File, float], in_doubt: dict[File, tuple[float, float]]) -> None:
        self._known, self._in_doubt = known, in_doubt
        hours = {passes[0] // 3600 * 3600 for passes in in_doubt.values()}
        self._nearby = [
            file for file in known if any(abs(known[file] - hour) < _NEARBY_S for hour in hours)
        ]

    def settled(self) -> dict[File, float]:
        for file, passes in list(self._in_doubt.items()):
            for start_s in passes:
                if file in self._in_doubt and _is_stamped(file, start_s):
                    self._settle(file, start_s)
        for forwards in True, False:
            for file in sorted(self._nearby, key=self._known.__getitem__, reverse=not forwards):
                self._follow(file, forwards)
        while self._in_doubt:
            self._settle_latest()
        return self._known

    def _settle(self, file: File, start_s: float) -> None:
        del self._in_doubt[file]
        self._known[file] = start_s
        self._nearby.append(file)

    def _follow(self, file: File, forwards: bool) -> None:
        """Settles the files that follow this one without a break, or lead up to it."""
        while self._in_doubt and (found := self._neighbour(file, forwards)):
            other, start_s = found
            if other not in self._in_doubt:
                return
            # This run of files may end here, and the other hour's happen to be cut here too.
            back = self._neighbour(other, not forwards)
            if not back or back[0] is not file:
                return
            self._settle(other, start_s)
            file = other

    def _neighbour(self, file: File, forwards: bool) -> _At | None:
        """The file that goes on from this one, or leads up to it, and its start if so."""
        others = [at for other in (*self._nearby, *self._in_doubt) for at in self._places(other)]
        pairs = [
            (this, other) if forwards else (other, this)
            for this in self._places(file)
            for other in others
            if other[0] is not file
        ]
        pairs = [pair for pair in pairs if _meet(*pair)]
        if len({(earlier, later) for (earlier, _), (later, _) in pairs}) > 1:
            # Both hours were cut at this second, so only the pictures can tell.
            pairs.sort(key=lambda pair: pair[0][0].leap_to(pair[1][0]))
        return pairs[0][forwards] if pairs else None

    def _places(self, file: File) -> list[_At]:
        return [(file, start_s) for start_s in self._in_doubt.get(file) or [self._known[file]]]

    def _settle_latest(self) -> None:
        """The latest, since a run of files that goes on from it into the second pass is found."""
        file = max(self._in_doubt, key=self._in_doubt.__getitem__)
        passes = dict(self._in_doubt)
        free = [start_s for start_s in passes[file] if self._is_free(file, start_s)]
        self._settle(file, (free or passes[file])[0])
        self._follow(file, forwards=True)
        self._follow(file, forwards=False)
        reaches_second_pass = any(self._known.get(f) == both[1] for f, both in passes.items())
        if len(free) != 1 and not reaches_second_pass:
            _log.warning(
                "%s: the clocks went back, and nothing tells whether this is from before or "
                "after. Its times, and those of files joined to it, may be an hour early.",
                file.path,
            )

    def _is_free(self, file: File, start_s: float) -> bool:
        return not any(
            start_s + FOLLOWS_WITHIN_S < self._known[other] + other.duration_s
            and self._known[other] + FOLLOWS_WITHIN_S < start_s + file.duration_s
            for other in self._nearby
        )


def _meet(earlier: _At, later: _At) -> bool:
    file, start_s = earlier
    return abs(later[1] - start_s - file.duration_s) <= FOLLOWS_WITHIN_S


def _is_stamped(file: File, start_s: float) -> bool:
    """By the time at which it was last written, which many ways of copying keep."""
    return abs(file.path.stat().st_mtime - start_s - file.duration_s) <= _STAMP_WITHIN_S
