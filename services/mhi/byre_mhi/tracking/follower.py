"""One cow of a live camera, between the finder's looks at her."""

import cv2
import numpy as np

from byre_mhi.tracking.finder import Found
from byre_mhi.tracking.shift import STALE, STIRRED, Keyframe, Shift
from byre_mhi.tracking.tracker import box_of, centre_and_extent
from byre_shared.arrays import Array, Box
from byre_shared.messages.tracks import Sighting

#: A change that no shift explains is left for this long: a cow kneels before she drops.
_PATIENCE_S = 4.0
#: How fast the box of a walking cow is drawn to the pixels that move, as a share a frame.
_PULL = 0.25
#: Cow lengths after which a track that only motion started is taken for an animal.
_PROOF = 0.3
_MOST_HITS = 3


class Follower:
    def __init__(self, number: int, t_s: float, luma: Array, box: Box, cow_px: float) -> None:
        self.number, self.cow_px = number, cow_px
        self.centre, self.extent = centre_and_extent(box)
        self.born_s = self.moved_s = self.looked_s = t_s
        #: Looks that found her, less those that did not.
        self.hits = 0
        self.seen = False
        #: Whether something happened here that a look would settle.
        self.puzzling = False
        #: Her last step, and her travel since the last look.
        self.step, self.travel = np.zeros(2), np.zeros(2)
        self.sightings: list[Sighting] = []
        self._proven = False
        self._stirred_s: float | None = None
        self.settle(luma)
        self.note(t_s)

    @property
    def box(self) -> Box:
        return box_of(self.centre, self.extent)

    @property
    def proven(self) -> bool:
        self._proven |= self.seen or bool(np.hypot(*self.travel) > _PROOF * self.cow_px)
        return self._proven

    def settle(self, luma: Array) -> None:
        """Takes her as she is now for the keyframe."""
        self._key = Keyframe(luma, self.centre, self.extent, self.cow_px)
        self._stirred_s = None

    def change(self, luma: Array) -> float:
        change = self._key.change(luma)
        return change if change > STIRRED else 0.0

    def propose(self, luma: Array) -> Shift | None:
        return self._key.shift(luma, self.step)

    def stay(self, t_s: float, luma: Array, change: float) -> None:
        self.step = np.zeros(2)
        if change:
            self._stirred_s = self._stirred_s or t_s
            self.puzzling |= change > STALE
            if change > STALE or t_s - self._stirred_s > _PATIENCE_S:
                self.settle(luma)

    def go(self, before_s: float, t_s: float, luma: Array, moved: Array, by: Array) -> None:
        if not self.step.any():
            self.note(before_s)
        walking = min(np.hypot(*by), np.hypot(*self.step)) > 0.04 * self.cow_px
        self.centre = self.centre + by
        self.step, self.travel, self.moved_s = by, self.travel + by, t_s
        if walking:
            self._close_on(moved)
        self.settle(luma)
        self.note(t_s, by)

    def place(self, t_s: float, luma: Array, found: Found, cow_px: float | None) -> None:
        """Takes the finder's word for her box, and for her length unless that is known."""
        self.centre, self.extent = centre_and_extent(found.box)
        self.cow_px = cow_px or (found.cow_px + (self.cow_px if self.seen else found.cow_px)) / 2
        self.hits = min(max(self.hits, 0) + found.sure, _MOST_HITS)
        self.seen, self.puzzling, self.looked_s, self.travel = True, False, t_s, np.zeros(2)
        self.settle(luma)
        self.note(t_s, lying=found.lying)

    def note(self, t_s: float, by: Array | None = None, lying: float | None = None) -> None:
        x, y = (0.0, 0.0) if by is None else by.tolist()
        self.sightings.append(Sighting(t_s, self.box, (x, y), self.cow_px, lying))

    def _close_on(self, moved: Array) -> None:
        """Steps drift and cows turn, but what moves around a walking cow is mostly her."""
        between = self.centre - self.step / 2
        half = self.extent / 2 + 0.15 * self.cow_px + np.abs(self.step) / 2
        x1, y1, x2, y2 = np.maximum([*between - half, *between + half], 0).astype(int)
        sums = cv2.moments(moved[y1:y2, x1:x2], binaryImage=True)
        if sums["m00"] < 0.08 * self.extent.prod():
            return
        middle = np.array([sums["m10"], sums["m01"]]) / sums["m00"] + (x1, y1)
        spread = np.sqrt(np.array([sums["mu20"], sums["mu02"]]) / sums["m00"])
        extent = np.clip(3.7 * spread - np.abs(self.step), 0.3 * self.cow_px, 1.05 * self.cow_px)
        self.centre = self.centre + _PULL * (middle - between)
        self.extent = self.extent + _PULL / 2 * (extent - self.extent)
