"""The report as one page, which needs no network and runs no script."""

from base64 import b64encode
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote

import cv2
import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from byre.reporting import strips
from byre.reporting.survey import Pen, Seen, Survey
from byre.timelines import CameraTimeline
from byre.words import counted, elapsed, lasting
from byre_ingest.clips import box_of
from byre_ingest.playback import Span
from byre_notify.herd import budgets
from byre_notify.storage.names import Names
from byre_notify.units import HOUR_S
from byre_shared.messages import Event

#: Clips go into the page itself up to this size, with which it can still be sent by email.
_INSIDE_BYTES = 12_000_000
_POSTER_PX, _POSTER_QUALITY, _YELLOW = 352, 55, (0, 220, 255)
#: A break is listed if it is this long.
_BREAK_S = 60


def poster_of(snapshot: bytes, event: Event) -> bytes:
    """The clip's snapshot made small, with a frame around the mount."""
    picture = cv2.imdecode(np.frombuffer(snapshot, np.uint8), cv2.IMREAD_COLOR)
    assert picture is not None
    scale = _POSTER_PX / max(picture.shape[:2])
    small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    if box := box_of(event):
        x1, y1, x2, y2 = (np.array(box) * np.tile(small.shape[1::-1], 2)).round().astype(int)
        cv2.rectangle(small, (x1, y1), (x2, y2), _YELLOW, 1)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, _POSTER_QUALITY])[1].tobytes()


def write_page(survey: Survey, folder: Path, out: Path) -> None:
    """`folder` is where the page and the clips lie."""
    environment = Environment(
        loader=PackageLoader("byre.reporting", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": counted, "lasting": lasting, "elapsed": elapsed}
    text = environment.get_template("page.html").generate(page=Page(survey, folder), survey=survey)
    with out.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.writelines(text)


def _day_and_time(local: datetime, form: str = "%H:%M") -> tuple[str, str]:
    """In an hour that the clock shows twice, the zone's own name says which is meant."""
    is_repeated = local.replace(fold=0).utcoffset() != local.replace(fold=1).utcoffset()
    return f"{local:%a} {local.day} {local:%b %Y}", f"{local:{form}}" + f" {local:%Z}" * is_repeated


def _data_url(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{b64encode(data).decode()}"


class Page:
    """What the template asks."""

    def __init__(self, survey: Survey, folder: Path) -> None:
        self._survey, self._folder = survey, folder
        self._names = {barn.id: Names.of(barn) for barn in survey.config.barns}
        self._barns = {barn.id: barn.label for barn in survey.config.barns}
        self._has_one_barn = len({pen.barn for pen in survey.pens}) == 1
        seen = [each for pen in survey.pens for each in pen.seen]
        self._anchors = {each: f"mount-{number}" for number, each in enumerate(seen, 1)}
        self._inside = set(self._fitting_inside(seen))
        self.version = version("byre")
        self.near_misses = [each for each in seen if each.event.near_miss]
        self.clips_outside = sum(bool(each.clip) for each in seen) - len(self._inside)
        self.states = Counter(heat.found.state for heat in survey.heats)
        self.mounts = sum(heat.found.mounts for heat in survey.heats)

    strips_of = staticmethod(strips.strips_of)
    extent = staticmethod(strips.extent)

    def _fitting_inside(self, seen: list[Seen]) -> Iterator[Seen]:
        """Every heat's first clip comes before any heat's second."""

        def turn(each: Seen) -> float:
            return each.heat.mounts.index(each) if each.heat else np.inf

        room = _INSIDE_BYTES
        for each in sorted(seen, key=turn):
            if each.clip and (size := (self._folder / each.clip).stat().st_size) <= room:
                room -= size
                yield each

    def anchor(self, seen: Seen) -> str:
        return self._anchors[seen]

    def video(self, seen: Seen) -> str:
        assert seen.clip
        if seen in self._inside:
            return _data_url("video/mp4", (self._folder / seen.clip).read_bytes())
        return quote(seen.clip)

    def poster(self, seen: Seen) -> str:
        return _data_url("image/jpeg", seen.poster)

    def place(self, pen: Pen) -> str:
        name = self._names.get(pen.barn, Names.of(None)).pens.get(pen.id, pen.id)
        return name if self._has_one_barn else f"{self._barns.get(pen.barn, pen.barn)} · {name}"

    def when(self, clock: CameraTimeline, t_s: float, form: str = "%H:%M") -> str:
        if not clock.dated:
            return f"{elapsed(t_s)} into the video"
        return ", ".join(_day_and_time(datetime.fromtimestamp(t_s, clock.zone), form))

    def period(self, clock: CameraTimeline, start_s: float, end_s: float) -> str:
        start, end = (
            _day_and_time(datetime.fromtimestamp(t, clock.zone)) for t in (start_s, end_s)
        )
        return f"{', '.join(start)} to {end[1] if start[0] == end[0] else ', '.join(end)}"

    def watched_s(self, pen: Pen) -> float:
        return sum(end_s - start_s for start_s, end_s in strips.joined(pen.watched))

    def breaks(self, pen: Pen) -> list[Span]:
        """When no camera watched, between the pen's first picture and its last."""
        start_s, end_s = strips.extent(pen)
        spans = [(start_s, start_s), *strips.joined(pen.watched), (end_s, end_s)]
        return [(a, b) for (_, a), (b, _) in pairwise(spans) if b - a >= _BREAK_S]

    def budget(self, pen: Pen) -> budgets.Budget | None:
        """Less than an hour says too little of how cows spend their time."""
        total = budgets.total(0, pen.hours)
        return total if total.watched_s >= HOUR_S else None
