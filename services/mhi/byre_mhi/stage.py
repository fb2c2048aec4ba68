"""The mhi stage: frames in, candidates and tracks out."""

from contextlib import suppress
from pathlib import Path

from byre_mhi.candidates import Candidates
from byre_mhi.filters import Filters, lean_grid, shipped_weights
from byre_mhi.tracking.herd import Herd
from byre_shared.arrays import Size
from byre_shared.backbone import Backbone, BackboneUnavailable, load_backbone
from byre_shared.config import Camera
from byre_shared.messages import Frame, Gap, Message, Tick
from byre_shared.metrics import timed
from byre_shared.view import view_of

#: Frames further apart than this were dropped on the way, and their difference means nothing.
_MOST_APART_S = 1.5
#: classify holds an event for less than this, and needs ticks only while it may.
_TICKS_FOR_S, _TICK_S = 15.0, 0.9


class MotionStage:
    def __init__(
        self, camera: Camera, *, crops: bool, tracks: bool, backbone: Backbone | None = None
    ) -> None:
        self._camera, self._crops, self._tracks, self._backbone = camera, crops, tracks, backbone
        #: None between a gap and the next frame.
        self.candidates: Candidates | None = None
        self._herd: Herd | None = None
        self._last: Frame | None = None
        self._ticked_s = self._ticks_until_s = 0.0

    @property
    def held_since_s(self) -> float | None:
        return self.candidates.since_s if self.candidates else None

    def process(self, message: Message) -> list[Message]:
        if isinstance(message, Gap):
            return self._stop(message)
        if not isinstance(message, Frame):
            return []
        out: list[Message] = []
        if self.candidates and (last := self._last):
            follows = 0 < message.t_s - last.t_s <= _MOST_APART_S
            if not follows or message.source_size != last.source_size:
                out = self._stop(Gap(last.t_s))
        candidates = self.candidates or self._start(message.source_size)
        self._last, t_s = message, message.t_s
        with timed("mhi"):
            found: list[Message] = [*candidates.update(message)]
        if self._herd:
            with timed("track"):
                found += self._herd.update(message, candidates.moved)
        if found:
            self._ticked_s, self._ticks_until_s = t_s, t_s + _TICKS_FOR_S
        elif self._ticked_s + _TICK_S < t_s < self._ticks_until_s:
            self._ticked_s, found = t_s, [Tick(t_s)]
        return out + found

    def _start(self, size: Size) -> Candidates:
        view = view_of(self._camera.scene, size)
        filters = Filters(shipped_weights(), view.lean(lean_grid(view.size)))
        self.candidates = Candidates(self._camera.analysis, view, filters, self._crops)
        self._herd = Herd(self._camera, self._backbone) if self._tracks else None
        return self.candidates

    def _stop(self, gap: Gap) -> list[Message]:
        candidates, self.candidates = self.candidates, None
        if not (candidates and self._last):
            return [gap]
        return [*candidates.finish(), *([self._herd.report(self._last)] if self._herd else []), gap]


def open_stage(camera: Camera, *, motion_only: bool, weights: Path | None) -> MotionStage:
    backbone = None
    if not motion_only:
        with suppress(BackboneUnavailable):
            backbone = load_backbone(weights)
    return MotionStage(camera, crops=bool(backbone), tracks=not motion_only, backbone=backbone)
