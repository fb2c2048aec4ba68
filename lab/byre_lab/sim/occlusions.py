"""Harder copies of a real sequence: poles and look-alikes hide the target, and the camera moves."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter1d

from byre.frame_folders import read_grey
from byre_lab.datasets.sequences import Sequence, read_sequences, write_sequence
from byre_mhi.tracking.features import cut
from byre_shared.arrays import Array

_COPIES, _SECONDS, _LARGEST = 5, 12.0, (480, 360)
#: The target's mean side in the first frame, in pixels.
_SIDE_PX = (26, 60)
#: The seconds from one meeting to the next, and from one zoom to the next.
_MEETING_S, _ZOOM_S = (2.0, 3.5), (1.0, 3.5)
#: The widths of the target that an occluder passes in a second.
_PASSING = (0.8, 2.5)
_MOST_ZOOM, _NOISE = 1.6, 2.0


@dataclass(frozen=True)
class _Occluder:
    """A cut-out that goes in a straight line through the source picture."""

    grey: Array
    alpha: Array
    #: Its centre in each frame, and its width and height, in source pixels.
    centres: Array
    extent: Array

    def draw(self, picture: Array, frame: int, zoom: float, offset: Array) -> None:
        left, top = (self.centres[frame] - self.extent / 2) * zoom + offset
        across, down = self.extent * zoom / self.grey.shape[::-1]
        move = np.array([[across, 0, left], [0, down, top]])
        size = picture.shape[::-1]
        if -self.extent[0] * zoom < left < size[0]:
            grey = cv2.warpAffine(self.grey, move, size, borderMode=cv2.BORDER_REPLICATE)
            picture += cv2.warpAffine(self.alpha, move, size) * (grey - picture)


def occluded_copies(sources: list[Sequence], folder: Path, seed: int) -> list[Sequence]:
    for number, source in enumerate(sources):
        for copy in range(1, _COPIES + 1):
            shots = occluded(source, np.random.default_rng([seed, number, copy]))
            place = folder / f"{number:05}" / f"{source.name}-{copy}"
            write_sequence(place, shots, {"fps": source.fps})
    return read_sequences(folder)


def occluded(source: Sequence, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
    """Each picture, and the target's box in it, which is given even while the target is hidden.

    The source plays forwards and backwards for as long as it takes.
    """
    frames = max(round(_SECONDS * source.fps), 2)
    present = np.flatnonzero(np.isfinite(source.boxes[:, 0]))[:frames]
    order = np.resize(np.r_[present, present[-2:0:-1]], frames)
    corners = source.boxes[order].reshape(-1, 2, 2)
    centres, extents = corners.mean(1), corners[:, 1] - corners[:, 0]

    shrink = rng.uniform(*_SIDE_PX) / np.sqrt(extents[0].prod())
    size = np.minimum(np.multiply(source.size, shrink * 1.2), _LARGEST).round()
    zooms = shrink * _zooms(frames, source.fps, rng)
    offsets = _aim(centres, size, source.fps, rng) - centres * zooms[:, None]
    occluders = []
    for frame in _moments(frames, source.fps, _MEETING_S, rng):
        if rng.random() < 0.5:
            occluders.append(_pole(frame, centres, extents[frame], source.fps, rng))
        else:
            looks = _cut_out(source, int(rng.choice(present)))
            occluders.append(_look_alike(looks, frame, centres, extents[frame], source.fps, rng))

    @cache
    def shrunk(number: int) -> Array:
        blur = max(0.4 / shrink - 0.4, 0.01)
        return cv2.GaussianBlur(read_grey(source.files[number]), (0, 0), blur)

    for frame, (number, zoom, offset) in enumerate(zip(order, zooms, offsets, strict=True)):
        move = np.column_stack([zoom * np.eye(2), offset + (zoom - 1) / 2])
        picture = cv2.warpAffine(
            shrunk(number), move, size.astype(int).tolist(), borderMode=cv2.BORDER_REPLICATE
        ).astype(np.float32)
        for occluder in occluders:
            occluder.draw(picture, frame, zoom, offset)
        picture += _NOISE * rng.standard_normal(picture.shape, np.float32)
        yield picture.clip(0, 255).astype(np.uint8), (corners[frame] * zoom + offset).ravel()


def _moments(
    frames: int, fps: float, gaps_s: tuple[float, float], rng: np.random.Generator
) -> list[int]:
    moments = np.cumsum(rng.uniform(*gaps_s, frames) * fps) - gaps_s[0] * fps / 2
    return list(np.unique(moments[moments < frames - 1].astype(int) + 1).tolist())


def _zooms(frames: int, fps: float, rng: np.random.Generator) -> Array:
    knots = [0, *_moments(frames, fps, _ZOOM_S, rng), frames]
    powers = np.r_[0, rng.uniform(-1, 1, len(knots) - 1)]
    return np.asarray(_MOST_ZOOM ** PchipInterpolator(knots, powers)(np.arange(frames)))


def _aim(centres: Array, size: Array, fps: float, rng: np.random.Generator) -> Array:
    """Where the target is in the picture, for a hand that follows her late, wanders and shakes."""

    def wobble(seconds: float) -> Array:
        noise = gaussian_filter1d(rng.standard_normal(centres.shape), seconds * fps, axis=0)
        return np.asarray(noise / noise.std())

    lag = centres - gaussian_filter1d(centres, fps, axis=0, mode="nearest")
    off_centre = (lag + size * (0.1 * wobble(0.5) + 0.005 * wobble(0.07))) / size
    return np.asarray(size * (0.5 + 0.3 * np.tanh(off_centre / 0.3)))


def _pole(
    frame: int, centres: Array, extent: Array, fps: float, rng: np.random.Generator
) -> _Occluder:
    """It stands still, unless the target does: then it slides by, as if the camera travelled."""
    width = extent.min() * rng.uniform(0.4, 1.4)
    shading = rng.uniform(20, 220) + rng.normal(0, 14, (1, 5)) + rng.normal(0, 6, (24, 1))
    grey = cv2.resize(shading.astype(np.float32), (16, 256))
    way = centres[max(frame - round(fps), 0) : frame + round(fps), 0]
    sliding = np.ptp(way) < 2 * extent[0]
    velocity = np.array([sliding * _passing(extent, fps, rng), 0])
    line = centres[frame] + velocity * (np.arange(len(centres)) - frame)[:, None]
    return _Occluder(grey, np.ones_like(grey), line, np.array([width, extent[1] * 5]))


def _look_alike(
    looks: tuple[Array, Array],
    frame: int,
    centres: Array,
    extent: Array,
    fps: float,
    rng: np.random.Generator,
) -> _Occluder:
    """The target herself at another time, mirrored, a little larger, and lighter or darker."""
    grey, alpha = (np.ascontiguousarray(layer[:, ::-1]) for layer in looks)
    grey = grey * np.float32(rng.uniform(0.7, 1.2)) + np.float32(rng.uniform(-10, 30))
    velocity = np.array([1, rng.uniform(-0.3, 0.3)]) * _passing(extent, fps, rng)
    meeting = centres[frame] + extent * (0, rng.uniform(0, 0.3))
    line = meeting + velocity * (np.arange(len(centres)) - frame)[:, None]
    return _Occluder(grey, alpha, line, extent * rng.uniform(1, 1.25))


def _passing(extent: Array, fps: float, rng: np.random.Generator) -> float:
    return float(rng.choice([-1, 1]) * rng.uniform(*_PASSING) * extent[0] / fps)


def _cut_out(source: Sequence, number: int) -> tuple[Array, Array]:
    """What is in the target's box, and how much each pixel is hers: GrabCut, given her middle."""
    corners = source.boxes[number].reshape(2, 2)
    side, rim = 48, 8
    extent = (corners[1] - corners[0]) * (side + 2 * rim) / side
    patch = cut(read_grey(source.files[number]), corners.mean(0), extent, (side + 2 * rim,) * 2)
    inside = np.s_[rim:-rim, rim:-rim]
    labels = np.full(patch.shape, cv2.GC_BGD, np.uint8)
    labels[inside] = cv2.GC_PR_BGD
    middle = (rim + side // 2,) * 2
    cv2.circle(labels, middle, side // 2, cv2.GC_PR_FGD, cv2.FILLED)
    cv2.circle(labels, middle, side // 4, cv2.GC_FGD, cv2.FILLED)
    cv2.setRNGSeed(0)
    colour, models = cv2.cvtColor(patch, cv2.COLOR_GRAY2BGR), np.zeros((2, 1, 65))
    cv2.grabCut(colour, labels, (0, 0, 0, 0), models[0], models[1], 2, cv2.GC_INIT_WITH_MASK)
    hers = np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD)).astype(np.float32)
    return patch[inside].astype(np.float32), cv2.GaussianBlur(hers, (3, 3), 0)[inside]
