"""What a correlation filter sees of a picture."""

import cv2
import numba
import numpy as np

from byre_shared.arrays import Array, Size

#: Pixels on the side of one cell of gradients.
CELL = 4
_BINS = 18
CHANNELS = _BINS + _BINS // 2 + 1
_ANGLES = (np.arctan2(*np.mgrid[-255:256, -255:256]) * _BINS / (2 * np.pi)).round()
#: The direction of each gradient (dy + 255, dx + 255) that a uint8 picture can have.
_BIN_OF = (_ANGLES % _BINS).astype(np.uint8)


def cut(picture: Array, centre: Array, extent: Array, size: Size) -> Array:
    """The `extent` (width, height) around `centre` (x, y), resampled to `size`."""
    # Bilinear sampling skips pixels when it shrinks by much, so take twice as many and average.
    spare = 2 if extent[0] * extent[1] > 4 * size[0] * size[1] else 1
    width, height = size[0] * spare, size[1] * spare
    step_x, step_y = extent[0] / width, extent[1] / height
    warp = np.array(
        [
            [step_x, 0, centre[0] - 0.5 - step_x * (width - 1) / 2],
            [0, step_y, centre[1] - 0.5 - step_y * (height - 1) / 2],
        ]
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(
        picture, warp, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    return patch if spare == 1 else cv2.resize(patch, size, interpolation=cv2.INTER_AREA)


def intensity(patch: Array) -> Array:
    """(h, w) uint8 to (1, h, w) float32 about zero."""
    return np.asarray((patch[None] - np.float32(patch.mean())) / np.float32(255))


def gradients(patch: Array) -> Array:
    """(h, w) uint8 to (28, h / CELL, w / CELL) float32.

    Felzenszwalb's histograms, with 18 signed and 9 unsigned directions, and each cell's grey.
    """
    return np.asarray(_histograms(patch, _BIN_OF))


@numba.njit(cache=True, fastmath=True, nogil=True)
def _histograms(patch: Array, bin_of: Array) -> Array:
    height, width = patch.shape
    rows, columns, half = height // CELL, width // CELL, _BINS // 2
    out = np.zeros((CHANNELS, rows, columns), np.float32)
    # A border of one cell takes the votes that fall outside.
    votes = np.zeros((rows + 2, columns + 2, _BINS), np.float32)
    for y in range(height):
        row, down = (y + CELL // 2) // CELL, np.float32(((y + CELL // 2) % CELL + 0.5) / CELL)
        above, below = patch[max(y - 1, 0)], patch[min(y + 1, height - 1)]
        for x in range(width):
            column = (x + CELL // 2) // CELL
            dx = np.int32(patch[y, min(x + 1, width - 1)]) - np.int32(patch[y, max(x - 1, 0)])
            dy = np.int32(below[x]) - np.int32(above[x])
            direction = bin_of[dy + 255, dx + 255]
            strength = np.sqrt(np.float32(dx * dx + dy * dy))
            right = strength * np.float32(((x + CELL // 2) % CELL + 0.5) / CELL)
            left = strength - right
            votes[row, column, direction] += left - left * down
            votes[row, column + 1, direction] += right - right * down
            votes[row + 1, column, direction] += left * down
            votes[row + 1, column + 1, direction] += right * down
            out[-1, y // CELL, x // CELL] += patch[y, x]
    out[-1] = (out[-1] - out[-1].mean()) / (CELL * CELL * 255)

    energy = np.zeros((rows + 2, columns + 2), np.float32)
    for row in range(rows + 2):
        for column in range(columns + 2):
            for k in range(half):
                energy[row, column] += (votes[row, column, k] + votes[row, column, k + half]) ** 2
    # The floor keeps sensor noise on a bare wall from being raised to the strength of an edge.
    blocks = energy[:-1, :-1] + energy[1:, :-1] + energy[:-1, 1:] + energy[1:, 1:]
    norms = np.float32(1) / np.sqrt(blocks + np.float32(2e4))
    cap = np.float32(0.2)
    for row in range(rows):
        for column in range(columns):
            cell = votes[row + 1, column + 1]
            a, b = norms[row, column], norms[row, column + 1]
            c, d = norms[row + 1, column], norms[row + 1, column + 1]
            for k in range(_BINS + half):
                v = cell[k] if k < _BINS else cell[k - _BINS] + cell[k - half]
                total = min(v * a, cap) + min(v * b, cap) + min(v * c, cap) + min(v * d, cap)
                out[k, row, column] = total * np.float32(0.5)
    return out
