"""Squares from boxed stills: of mounts, and of what else the same set shows, boxed alike."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from byre.frame_folders import read_grey
from byre_lab.datasets.scenes import THUMBNAIL_PX, same_scene, thumbnail_of
from byre_lab.datasets.stills import BoxedStill
from byre_lab.training.look.squares import Square, as_a_camera_would
from byre_shared.arrays import Array, Box, Size, box_overlap
from byre_shared.vision.squares import square_about, square_bounds

#: Thumbnails that correlate this well show the very same cows.
_SAME_SQUARE = 0.97
#: A box shows no mount if less than this share of either lies in the other.
_APART = 0.15
_MOST_OTHERS = 2
#: Small sets are shown several times over, each time varied, until they come to about this.
_WANTED_SQUARES, _MOST_COPIES = 700, 6


def squares_of(stills: list[BoxedStill]) -> list[Square]:
    rng = np.random.default_rng(0)
    mounts = np.concatenate([still.mounts for still in stills])
    usual_size = np.median(mounts[:, 2:] - mounts[:, :2], axis=0)
    copies = int(np.clip(_WANTED_SQUARES // len(stills), 1, _MOST_COPIES))
    scenes = np.array([thumbnail_of(read_grey(still.path)) for still in stills])
    _, groups = connected_components(same_scene(scenes), directed=False)
    squares: list[Square] = []
    seen = np.zeros((0, THUMBNAIL_PX**2), np.float32)
    for still, group in zip(stills, groups, strict=True):
        luma = read_grey(still.path)
        for box, is_mount in _boxes(still, (luma.shape[1], luma.shape[0]), usual_size):
            thumbnail = thumbnail_of(square_about(luma, box))
            if (seen @ thumbnail).max(initial=0) < _SAME_SQUARE:
                seen = np.vstack([seen, thumbnail])
                varied = (as_a_camera_would(luma, box, rng) for _ in range(copies))
                squares += [Square(pixels, is_mount, f"scene {group}") for pixels in varied]
    return squares


def _boxes(still: BoxedStill, size: Size, usual_size: Array) -> list[tuple[Box, bool]]:
    """In pixels, each with whether it is a mount."""
    mounts = [_as_box(shares * (size * 2)) for shares in still.mounts]
    others = [_as_box(shares * (size * 2)) for shares in _boxed_alike(still, usual_size)]
    squares = [(box, square_bounds(box, size)) for box in others]
    apart = [box for box, square in squares if all(box_overlap(square, m) < _APART for m in mounts)]
    return [(box, True) for box in mounts] + [(box, False) for box in apart[:_MOST_OTHERS]]


def _boxed_alike(still: BoxedStill, usual_size: Array) -> list[Array]:
    """Around whatever else is boxed, and beside the mount; or else in the middle.

    Each is as large as a mount, or the head would learn no more than how pictures are boxed.
    """
    centres, size = [(box[:2] + box[2:]) / 2 for box in still.others], usual_size
    if len(still.mounts):
        corners = still.mounts[0].reshape(2, 2)
        size = np.ptp(corners, axis=0)
        centres += [corners.mean(0) + size * np.array([side, 0]) for side in (-1.3, 1.3)]
    return [np.concatenate([at - size / 2, at + size / 2]) for at in centres or [np.full(2, 0.5)]]


def _as_box(corners: Array) -> Box:
    x1, y1, x2, y2 = corners.tolist()
    return x1, y1, x2, y2
