"""Names for the arrays and boxes that everything speaks."""

from typing import Any

from numpy.typing import NDArray

#: OpenCV's annotations lose the element type, so docstrings give it with the shape.
Array = NDArray[Any]
#: x1, y1, x2, y2.
Box = tuple[float, float, float, float]
#: Width, height.
Size = tuple[int, int]


def box_area(box: Box) -> float:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def _common_area(a: Box, b: Box) -> float:
    return box_area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))


def box_iou(a: Box, b: Box) -> float:
    common = _common_area(a, b)
    return common / (box_area(a) + box_area(b) - common) if common else 0.0


def box_overlap(a: Box, b: Box) -> float:
    """The share of the smaller box that lies in the other."""
    common = _common_area(a, b)
    return common / min(box_area(a), box_area(b)) if common else 0.0


def box_union(a: Box, b: Box) -> Box:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])
