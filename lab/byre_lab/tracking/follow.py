"""One cow from a given box: her box in each frame, and what she does."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from byre_mhi.tracking.choice import Start
from byre_mhi.tracking.finder import Finder
from byre_mhi.tracking.tracker import centre_and_extent, cow_px_of
from byre_classify.behaviour.watcher import Watcher
from byre_shared.arrays import Array, Box
from byre_shared.config import Camera
from byre_shared.messages import Event, Gap, Tracks
from byre_shared.messages.tracks import Sighting, Track
from byre_shared.view import view_of

_LOOK_S = 4.0
#: Her track ends when she has been lost for this long.
_LOST_S = 0.5


@dataclass(frozen=True)
class Step:
    t_s: float
    #: Source pixels; None while she is lost.
    box: Box | None
    lying: float | None = None


def follow(
    frames: Iterable[tuple[float, Array]], box: Box, start: Start, finder: Finder | None
) -> Iterator[tuple[Step, Array]]:
    """Each step with its picture. The finder, if any, scores her posture every few seconds."""
    tracker, before_s, looked_s = None, 0.0, -np.inf
    for t_s, luma in frames:
        now: Box | None = box
        if tracker is None:
            tracker = start(luma, box)
        else:
            now = tracker.update(luma, max(t_s - before_s, 1e-3))
        before_s, lying = t_s, None
        if now and finder and t_s - looked_s >= _LOOK_S:
            looked_s, lying = t_s, finder.lying_at(luma, now)
        yield Step(t_s, now, lying), luma


class Narrator:
    """Puts one cow's steps through the same rules as a live camera's tracks."""

    def __init__(self, camera: Camera, source_size: tuple[int, int], barn: str = "barn") -> None:
        self._watcher, self._size = Watcher(barn, camera), source_size
        self._view = view_of(camera.scene, source_size)
        self._last: Sighting | None = None

    def add(self, step: Step) -> list[Event]:
        last = self._last
        events = (
            self.close()
            if last and step.t_s - last.t_s > _LOST_S + 1e-6 and step.box is None
            else []
        )
        if step.box is None:
            return events
        corners = self._view.from_source(np.array(step.box)[[[0, 1], [2, 1], [2, 3], [0, 3]]])
        x1, y1, x2, y2 = np.concatenate([corners.min(0), corners.max(0)]).tolist()
        box = (x1, y1, x2, y2)
        if not np.isfinite(box).all():
            return events
        centre = centre_and_extent(box)[0]
        x, y = (centre - centre_and_extent(last.box if last else box)[0]).tolist()
        cow_px = self._view.cow_px(*centre) or cow_px_of(box)
        self._last = Sighting(step.t_s, box, (x, y), cow_px, step.lying)
        return self._told(Tracks(step.t_s, self._size, (Track(1, (self._last,)),)))

    def close(self) -> list[Event]:
        last, self._last = self._last, None
        return self._told(Gap(last.t_s)) if last else []

    def _told(self, message: Tracks | Gap) -> list[Event]:
        return [out for out in self._watcher.process(message) if isinstance(out, Event)]
