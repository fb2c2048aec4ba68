"""Telling the target from what only resembles her, by pictures of both (as TLD does)."""

from collections import deque

import cv2
import numpy as np

from byre.trackers.outline import looks_of
from byre_mhi.tracking.features import CHANNELS
from byre_shared.arrays import Array

_MOST_OF_HER, _MOST_OF_OTHERS = 80, 200
#: A picture of her counts only after this long, so that a slide onto something else shows.
_DELAY_S = 1.0
#: Two boxes are apart when their centres differ by this share of a box.
_APART = 0.75
_MIDDLE = np.sqrt(cv2.createHanningWindow((12, 12), cv2.CV_32F)[1:-1, 1:-1])


class Album:
    #: The camera's move since the last picture in which she was surely seen.
    _since_backdrop: Array

    def __init__(self, luma: Array, centre: Array, extent: Array) -> None:
        self._rng = np.random.default_rng(0)
        self._hers = _looks(luma, centre[None], extent)
        self._others = np.zeros_like(self._hers)
        self._waiting: deque[tuple[float, Array]] = deque()
        self._now_s = 0.0
        self._keep_backdrop(luma, centre, extent)

    def pass_time(self, elapsed_s: float, camera: Array | None) -> None:
        self._now_s += elapsed_s
        if camera is not None:
            self._since_backdrop = np.vstack([camera, (0, 0, 1)]) @ self._since_backdrop
        while self._waiting and self._waiting[0][0] < self._now_s - _DELAY_S:
            if len(self._hers) == _MOST_OF_HER:
                # Any but the first may go, so that old pictures thin out and never all go.
                self._hers = np.delete(self._hers, self._rng.integers(1, _MOST_OF_HER), 0)
            self._hers = np.vstack([self._hers, self._waiting.popleft()[1]])

    def likeness(self, luma: Array, places: Array, extent: Array) -> Array:
        """For each place, 1 at a picture of her, 0 at one of something else, and 0.5 between."""
        looks = _looks(luma, places, extent)
        from_her = 1 - (looks @ self._hers.T).max(1)
        from_others = 1 - np.maximum(
            (looks @ self._others.T).max(1), self._as_before(looks, places, extent)
        )
        return np.asarray(from_others / (from_others + from_her + 1e-6))

    def add_her(self, luma: Array, centre: Array, extent: Array) -> None:
        self._waiting.append((self._now_s, _looks(luma, centre[None], extent)))
        self._keep_backdrop(luma, centre, extent)

    def add_others(self, luma: Array, places: Array, centre: Array, extent: Array) -> None:
        """Those of the places that are apart from her."""
        looks = _looks(luma, places[_apart(places, centre, extent)], extent)
        self._others = np.vstack([self._others, looks])[-_MOST_OF_OTHERS:]

    def _keep_backdrop(self, luma: Array, centre: Array, extent: Array) -> None:
        self._backdrop = luma.copy(), centre, extent
        self._since_backdrop = np.eye(3)

    def _as_before(self, looks: Array, places: Array, extent: Array) -> Array:
        """How each place resembles what was there while she was last seen somewhere else."""
        luma, her_centre, her_extent = self._backdrop
        back = np.linalg.inv(self._since_backdrop)[:2]
        places = places @ back[:, :2].T + back[:, 2]
        apart, alike = _apart(places, her_centre, her_extent), np.zeros(len(places))
        before = _looks(luma, places[apart], extent * np.hypot(*back[0, :2]))
        alike[apart] = (looks[apart] * before).sum(1)
        return alike


def _apart(places: Array, centre: Array, extent: Array) -> Array:
    return np.asarray((np.abs(places - centre) / extent).max(1) > _APART)


def _looks(luma: Array, places: Array, extent: Array) -> Array:
    looks = [looks_of(luma, place, extent, _MIDDLE) for place in places]
    return np.array(looks, np.float32).reshape(len(places), CHANNELS * _MIDDLE.size)
