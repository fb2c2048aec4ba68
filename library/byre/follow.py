"""One cow from a given box: her box in each frame, and what she does."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import av
import numpy as np

from byre.frame_folders import DEFAULT_FPS, fps_of, pictures_in, timed_frames
from byre.trackers.choice import Start
from byre_classify.behaviour.watcher import Watcher
from byre_ingest.footage import packets
from byre_ingest.pictures import Framing
from byre_ingest.source import Source
from byre_mhi.tracking.finder import Finder
from byre_mhi.tracking.tracker import centre_and_extent, cow_px_of
from byre_shared.arrays import Array, Box
from byre_shared.config import Camera
from byre_shared.errors import InputError
from byre_shared.messages import Event, Gap, Tracks
from byre_shared.messages.tracks import Sighting, Track
from byre_shared.vision.view import view_of

LOOK_S = 3.0
_LEAP_S = 10.0
#: Her track ends when she has been lost for this long.
_LOST_S = 0.5


@dataclass(frozen=True)
class Step:
    t_s: float
    #: Source pixels; None while she is lost.
    box: Box | None
    lying: float | None = None
    #: Spent in the tracker.
    cpu_s: float = 0.0


def boxes_of(steps: list[Step]) -> Array:
    """(frames, 4); NaN where she was lost."""
    return np.array([step.box or (np.nan,) * 4 for step in steps], float)


def frames_of(source: Path, fps: float | None) -> Iterator[tuple[float, Array]]:
    """Every frame of a video or a folder of pictures, in grey, with its time. There is one."""
    if source.is_dir():
        yield from timed_frames(pictures_in(source), fps or fps_of(source))
        return
    shape, t_s = None, -1.0
    with Source(str(source), fps=fps).open() as container:
        stream = container.streams.video[0]
        framing = Framing.of(stream)
        period_s, shift_s = 1 / float(stream.guessed_rate or DEFAULT_FPS), None
        for packet in chain(packets(container), [None]):
            try:
                pictures = stream.decode(packet)
            except av.FFmpegError:
                continue
            for picture in pictures:
                luma = framing.picture(picture, stream.codec_context).grey()
                if luma.shape != (shape := shape or luma.shape):
                    raise InputError(f"{source}: the picture changes size at {t_s:.1f} s")
                stamp_s = picture.time or 0.0
                # Where a timestamp is missing or leaps, time goes on at the usual rate.
                if shift_s is None or not 0 < stamp_s + shift_s - t_s <= _LEAP_S:
                    shift_s = (0 if shift_s is None else t_s + period_s) - stamp_s
                t_s = stamp_s + shift_s
                yield t_s, luma
    if shape is None:
        raise InputError(f"{source}: not one picture in it can be decoded")


def follow(
    frames: Iterable[tuple[float, Array]], box: Box, start: Start, finder: Finder | None
) -> Iterator[Step]:
    """The finder, if any, scores her posture every few seconds."""
    tracker, before_s, looked_s = None, 0.0, -np.inf
    for t_s, luma in frames:
        began_s = time.process_time()
        now = tracker.update(luma, max(t_s - before_s, 1e-3)) if tracker else box
        tracker = tracker or start(luma, box)
        before_s, lying, cpu_s = t_s, None, time.process_time() - began_s
        if now and finder and t_s - looked_s >= LOOK_S:
            looked_s, lying = t_s, finder.lying_at(luma, now)
        yield Step(t_s, now, lying, cpu_s)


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
        # Her back, not her box's centre, is what sinks as she lies down.
        before = last.box if last else box
        x, y = (centre - centre_and_extent(before)[0]).tolist()
        y = y if self._view.overhead else y1 - before[1]
        cow_px = self._view.cow_px(*centre) or cow_px_of(box)
        self._last = Sighting(step.t_s, box, (x, y), cow_px, step.lying)
        return self._told(Tracks(step.t_s, self._size, (Track(1, (self._last,)),)))

    def close(self) -> list[Event]:
        last, self._last = self._last, None
        return self._told(Gap(last.t_s)) if last else []

    def _told(self, message: Tracks | Gap) -> list[Event]:
        return [out for out in self._watcher.process(message) if isinstance(out, Event)]
