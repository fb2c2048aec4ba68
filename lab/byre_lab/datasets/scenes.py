"""Which pictures show one scene, as those of one fixed camera do."""

import cv2
import numpy as np

from byre_shared.arrays import Array

THUMBNAIL_PX = 16
#: Thumbnails that correlate this well show one scene.
_SAME_SCENE = 0.85


def thumbnail_of(luma: Array) -> Array:
    """Of length 1 and mean 0, so that the product of two is their correlation."""
    small = cv2.resize(luma, (THUMBNAIL_PX,) * 2, interpolation=cv2.INTER_AREA).ravel()
    centred = small.astype(np.float32) - np.float32(small.mean())
    return np.asarray(centred / max(np.linalg.norm(centred), 1))


def same_scene(thumbnails: Array) -> Array:
    """(n, n) bool, for (n, pixels)."""
    return np.asarray(thumbnails @ thumbnails.T > _SAME_SCENE)
