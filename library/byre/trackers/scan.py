"""Sliding a filter over a part of the picture of any size, for the places that answer best."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from byre_mhi.tracking.features import CELL, cut, gradients
from byre_mhi.tracking.tracker import vertex
from byre_shared.arrays import Array

#: The fewest and the most cells that are searched in each direction.
_REACH = (2, 60)
_NEIGHBOURHOOD = np.ones((5, 5), np.uint8)


def scan(
    luma: Array, kernel: Array, cell_px: Array, middle: Array, corners: Array, count: int
) -> tuple[Array, Array]:
    """The (count, 2) centres and the heights of the highest peaks, or fewer.

    Args:
        kernel: (channels, rows, columns) weights on `gradients`.
        cell_px: A cell's width and height in the picture.
        middle: The likeliest centre, which is met exactly by a cell.
        corners: The least and the greatest (x, y) to search.
    """
    middle = np.clip(middle, 0, luma.shape[::-1])
    ways = (np.clip(corners, 0, luma.shape[::-1]) - middle) * [[-1], [1]]
    back, on = np.clip(np.ceil(ways / cell_px), *_REACH).astype(int)
    cells = back + on + kernel.shape[:0:-1]
    patch = cut(luma, middle + (on - back) / 2 * cell_px, cells * cell_px, (cells * CELL).tolist())
    peaks, heights = _peaks(_respond(gradients(patch), kernel), count)
    return middle + (peaks - back) * cell_px, heights


def _respond(features: Array, kernel: Array) -> Array:
    votes = np.tensordot(kernel, features, (0, 0))
    return np.asarray(np.einsum("ijyxij->yx", sliding_window_view(votes, kernel.shape[1:], (2, 3))))


def _peaks(response: Array, count: int) -> tuple[Array, Array]:
    highest = response == cv2.dilate(response, _NEIGHBOURHOOD)
    rows, columns = np.argwhere(highest[1:-1, 1:-1]).T + 1
    best = np.argsort(-response[rows, columns])[:count]
    peaks = [
        (
            x + vertex(*response[y, x - 1 : x + 2].tolist()),
            y + vertex(*response[y - 1 : y + 2, x].tolist()),
        )
        for y, x in zip(rows[best], columns[best], strict=True)
    ]
    return np.reshape(peaks, (-1, 2)), response[rows[best], columns[best]]
