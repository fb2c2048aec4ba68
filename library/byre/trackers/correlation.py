"""CSK, KCF and BACF: one way to cut, weigh and search a window, and three filters in it."""

from abc import abstractmethod

import cv2
import numpy as np

from byre.trackers.correlation_filters import (
    BackgroundAwareFilter,
    Filter,
    KernelFilter,
    wrapped_gaussian,
)
from byre.trackers.outline import Outline
from byre_mhi.tracking.features import CELL, cut, gradients, intensity
from byre_mhi.tracking.tracker import Tracker, peak
from byre_shared.arrays import Array, Box, Size


class CorrelationTracker[F: Filter](Tracker):
    #: Pixels on the side of a cell, and cells on the side of a square target.
    _cell: int = CELL
    _target_cells: float
    #: Room on each side of the target, as a share of its mean side.
    _margin: float
    #: The width of the wanted response, as a share of that side.
    _label_sigma: float
    #: How long old looks are remembered. The authors give rates a frame; these match at 30 fps.
    _memory_s: float

    def __init__(self, luma: Array, box: Box) -> None:
        super().__init__(luma, box)
        shape = np.clip(self.extent / np.sqrt(self.extent.prod()), 1 / 3, 3)
        self._target = shape * self._target_cells
        wanted = self._target + 2 * self._margin * self._target_cells
        columns, rows = (2 * cv2.getOptimalDFTSize(round(side / 2)) for side in wanted)
        self._cells: Size = (columns, rows)
        self._taper = cv2.createHanningWindow(self._cells, cv2.CV_32F) ** 2
        self._label = wrapped_gaussian(self._cells, self._label_sigma * self._target_cells)
        self._filter = self._make_filter(self._label)
        self._filter.learn(self._window(luma, self.centre), 1.0)
        self._usual_match = 0.6 * self._match(luma, self.centre)[1]

    @abstractmethod
    def _make_filter(self, label: Array) -> F: ...

    def _features(self, patch: Array) -> Array:
        return gradients(patch)

    def _window(self, luma: Array, centre: Array) -> Array:
        size = (self._cells[0] * self._cell, self._cells[1] * self._cell)
        patch = cut(luma, centre, self.extent / self._target * self._cells, size)
        return np.asarray(self._features(patch) * self._taper)

    def _match(self, luma: Array, centre: Array) -> tuple[Array, float]:
        shift, match = peak(self._filter.respond(self._window(luma, centre)))
        return centre + shift * self.extent / self._target, match

    def _search(self, luma: Array, elapsed_s: float) -> tuple[Array, float]:
        return self._match(luma, self.centre)

    def _adapt(self, luma: Array, elapsed_s: float) -> None:
        self._filter.learn(self._window(luma, self.centre), self._rate(elapsed_s))

    def _rate(self, elapsed_s: float) -> float:
        return float(1 - np.exp(-elapsed_s / self._memory_s))


class Csk(CorrelationTracker[KernelFilter]):
    """Grey values, and a box of fixed size."""

    _cell, _target_cells, _margin, _label_sigma, _memory_s = 1, 40, 0.5, 1 / 16, 0.43

    def _features(self, patch: Array) -> Array:
        return intensity(patch)

    def _make_filter(self, label: Array) -> KernelFilter:
        return KernelFilter(label, kernel_sigma=0.2)


class Kcf(CorrelationTracker[KernelFilter]):
    """Gradient histograms, and a box of fixed size."""

    _target_cells, _margin, _label_sigma, _memory_s = 12, 0.75, 0.1, 1.65

    def _make_filter(self, label: Array) -> KernelFilter:
        return KernelFilter(label, kernel_sigma=0.5)


class Bacf(CorrelationTracker[BackgroundAwareFilter]):
    """Gradient histograms, real background as negatives, and a width and height of their own."""

    _target_cells, _margin, _label_sigma, _memory_s = 12, 0.9, 1 / 16, 1.5
    _size_steps_per_s = 10.0

    def __init__(self, luma: Array, box: Box) -> None:
        super().__init__(luma, box)
        self._outline = Outline(luma, self.centre, self.extent, self._size_steps_per_s)
        self._velocity = np.zeros(2)

    def _make_filter(self, label: Array) -> BackgroundAwareFilter:
        columns, rows = np.round(self._target / 2).astype(int).tolist()
        return BackgroundAwareFilter(label, (2 * columns, 2 * rows))

    def _search(self, luma: Array, elapsed_s: float) -> tuple[Array, float]:
        centre, match = self._match(
            luma, self.centre + self._velocity * elapsed_s * (not self.lost)
        )
        # The taper pulls a far peak inwards, and a second search from there undoes that.
        if np.abs((centre - self.centre) / self.extent).max() > 0.02:
            centre, match = self._match(luma, centre)
        velocity = (centre - self.centre) / elapsed_s * (not self.lost)
        self._velocity += 0.5 * (velocity - self._velocity)
        return centre, match

    def _adapt(self, luma: Array, elapsed_s: float) -> None:
        self.extent = self._outline.update(luma, self.centre, self.extent, elapsed_s)
        super()._adapt(luma, elapsed_s)
