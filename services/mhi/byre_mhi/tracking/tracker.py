"""What every tracker is: it starts from a box, and says where that went or that it is lost."""

from abc import ABC, abstractmethod

import numpy as np

from byre_shared.arrays import Array, Box, Size, box_area, box_overlap
from byre_shared.errors import InputError

MIN_SIDE_PX = 4
#: Shares of the usual match: a target is lost below the first, and found again above the second.
_LOSE, _FIND = 0.35, 0.55
#: With less than this share of her box in the picture, a cow has left the view.
_IN_VIEW = 0.6


def box_of(centre: Array, extent: Array) -> Box:
    (x, y), (width, height) = centre.tolist(), extent.tolist()
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def centre_and_extent(box: Box) -> tuple[Array, Array]:
    corners = np.array(box, float).reshape(2, 2)
    return corners.mean(0), corners[1] - corners[0]


def cow_px_of(box: Box) -> float:
    """A cow's length from her box, whose diagonal changes least as she turns or lies down."""
    return float(np.hypot(box[2] - box[0], box[3] - box[1])) / 1.15


def peak(response: Array) -> tuple[Array, float]:
    """The shift (x, y) of a wrapped response's highest point, between cells, and its height."""
    rows, columns = response.shape
    row, column = divmod(int(response.argmax()), columns)
    top = float(response[row, column])
    x = vertex(float(response[row, column - 1]), top, float(response[row, (column + 1) % columns]))
    y = vertex(float(response[row - 1, column]), top, float(response[(row + 1) % rows, column]))
    x += column - columns * (column > columns // 2)
    y += row - rows * (row > rows // 2)
    return np.array([x, y]), top


def vertex(before: float, at: float, after: float) -> float:
    """Where in -1 to 1 the parabola through three values is highest."""
    bend = 2 * at - before - after
    if bend <= 1e-9:
        return float(np.sign(after - before))
    return min(max((after - before) / (2 * bend), -1.0), 1.0)


def check_first_box(box: Box, size: Size) -> None:
    width, height = size
    if not (np.isfinite(box).all() and min(box[2] - box[0], box[3] - box[1]) >= MIN_SIDE_PX):
        raise InputError(f"the box has no area: each side needs {MIN_SIDE_PX} px or more")
    if box_overlap(box, (0, 0, *size)) < _IN_VIEW or box_area(box) > 1.5 * width * height:
        raise InputError(f"the box lies outside the picture, which is {width}×{height}")


class Tracker(ABC):
    """Follows one box through (height, width) uint8 pictures of one size."""

    def __init__(self, luma: Array, box: Box) -> None:
        height, width = luma.shape
        self._picture: Box = (0, 0, width, height)
        check_first_box(box, (width, height))
        self.centre, self.extent = centre_and_extent(box)
        self.lost = False
        self._usual_match: float | None = None

    @property
    def box(self) -> Box:
        return box_of(self.centre, self.extent)

    def update(self, luma: Array, elapsed_s: float) -> Box | None:
        """The box in the next picture, or None while the target is hidden or out of view."""
        centre, match = self._search(luma, elapsed_s)
        usual = self._usual_match or match
        least = max(usual * (_FIND if self.lost else _LOSE), 1e-3)
        self.lost = not self._in_view(centre) or match <= least
        if self.lost:
            return None
        self._usual_match = usual + (match - usual) * min(elapsed_s / 2, 0.3)
        self.centre = centre
        self._adapt(luma, elapsed_s)
        self.extent = np.clip(self.extent, MIN_SIDE_PX, self._picture[2:])
        return self.box

    def _in_view(self, centre: Array) -> bool:
        return box_overlap(box_of(centre, self.extent), self._picture) >= _IN_VIEW

    @abstractmethod
    def _search(self, luma: Array, elapsed_s: float) -> tuple[Array, float]:
        """The likeliest centre, and how well it matches: 1 or 0 if that is not measured."""

    @abstractmethod
    def _adapt(self, luma: Array, elapsed_s: float) -> None:
        """Follow the target's size and looks, now that its centre is known."""
