"""RPT, reliable patch trackers (Li, Zhu and Hoi, 2015)."""

from collections import deque

import cv2
import numpy as np
from scipy.spatial.distance import cdist, pdist

from byre.trackers.correlation_filters import KernelFilter, wrapped_gaussian
from byre_mhi.tracking.features import CELL, cut, gradients
from byre_mhi.tracking.tracker import Tracker, peak
from byre_shared.arrays import Array, Box

#: Patches on the target and around it, and a patch's size as a share of the target's.
_ON, _AROUND, _PATCH = 20, 5, 0.6
#: A patch on her may stray to the first of these many half boxes; one around her, to the second.
_NEAR, _FAR = 1.5, 4.0
#: A patch whose peak-to-sidelobe ratio falls below this is replaced.
_LEAST_SHARPNESS = 5.0
#: The frames over which motions are compared.
_WAY = 5
#: Each patch's KCF: the cells across its window and across the patch, and its rate a frame.
_WINDOW, _PATCH_CELLS, _RATE = 16, 6, 0.02
_TAPER = cv2.createHanningWindow((_WINDOW, _WINDOW), cv2.CV_32F) ** 2
_LABEL = wrapped_gaussian((_WINDOW, _WINDOW), 0.1 * _PATCH_CELLS)


class _Patch:
    def __init__(self, luma: Array, centre: Array, extent: Array, offset: Array | None) -> None:
        self.centre, self._cell = centre, extent / _PATCH_CELLS
        #: From the patch to the target's centre, at her first size. None for background.
        self.offset = offset
        self.way: deque[Array] = deque([np.zeros(2)] * _WAY, _WAY)
        self.sharpness, self.age = 0.0, 0
        self._filter = KernelFilter(_LABEL, kernel_sigma=0.5)
        self.learn(luma, 1.0)

    def follow(self, luma: Array) -> None:
        response = self._filter.respond(self._window(luma))
        shift, top = peak(response)
        sidelobe = np.sort(response, None)[:-9]
        self.sharpness = float((top - sidelobe.mean()) / (sidelobe.std() + 1e-6))
        self.way.append(shift * self._cell)
        self.centre, self.age = self.centre + self.way[-1], self.age + 1

    def learn(self, luma: Array, rate: float) -> None:
        self._filter.learn(self._window(luma), rate)

    def _window(self, luma: Array) -> Array:
        patch = cut(luma, self.centre, self._cell * _WINDOW, (_WINDOW * CELL,) * 2)
        return np.asarray(gradients(patch) * _TAPER)


class Rpt(Tracker):
    """Patches, each followed by KCF, vote for the centre. The box keeps its shape."""

    def __init__(self, luma: Array, box: Box) -> None:
        super().__init__(luma, box)
        self._rng, self._first_extent = np.random.default_rng(0), self.extent
        self._scale = 1.0
        self._on: list[_Patch] = []
        self._around: list[_Patch] = []
        self._replenish(luma)

    def _search(self, luma: Array, elapsed_s: float) -> tuple[Array, float]:
        for patch in self._on + self._around:
            patch.follow(luma)
        centres = np.array([patch.centre for patch in self._on])
        offsets = np.array([patch.offset for patch in self._on])
        self._scale = float(np.median(pdist(centres) / pdist(offsets)))
        trackable = np.array([patch.sharpness * patch.age for patch in self._on])
        weights = trackable * self._objectness() + 1e-9
        return np.average(centres + offsets * self._scale, 0, weights), 1.0

    def _objectness(self) -> Array:
        """High for a patch that moves as the others on her do, and unlike the background."""
        on, around = (
            np.array([np.ravel(patch.way) for patch in some]) for some in (self._on, self._around)
        )
        agreement = cdist(on, around).mean(1) - cdist(on, on).mean(1)
        return np.asarray(np.exp(agreement - agreement.max()))

    def _adapt(self, luma: Array, elapsed_s: float) -> None:
        self.extent = self._first_extent * self._scale
        self._on = self._reliable(self._on, 0, _NEAR)
        self._around = self._reliable(self._around, _NEAR, _FAR)
        for patch in self._on + self._around:
            patch.learn(luma, _RATE)
        self._replenish(luma)

    def _reliable(self, patches: list[_Patch], least: float, most: float) -> list[_Patch]:
        return [
            patch
            for patch in patches
            if patch.sharpness >= _LEAST_SHARPNESS
            and least <= np.abs((patch.centre - self.centre) / self.extent).max() * 2 <= most
        ]

    def _replenish(self, luma: Array) -> None:
        size = self.extent * _PATCH
        while len(self._on) < _ON:
            away = self._rng.uniform(-0.4, 0.4, 2) * self.extent
            self._on.append(_Patch(luma, self.centre + away, size, -away / self._scale))
        while len(self._around) < _AROUND:
            direction = self._rng.uniform(-1, 1, 2)
            away = direction / np.abs(direction).max() * self.extent * (_NEAR + _FAR) / 4
            self._around.append(_Patch(luma, self.centre + away, size, None))
