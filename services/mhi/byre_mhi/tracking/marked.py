"""Fitting the finder to one camera, from a few snapshots in which each cow is marked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from byre_mhi.tracking.cows import Maps, bodies_in, middles_of
from byre_mhi.tracking.finder import tokens_in
from byre_mhi.tracking.finder_model import PLACES, FinderModel, moments, quarters, ridge
from byre_shared.arrays import Array
from byre_shared.errors import InputError
from byre_shared.vision.backbone import Backbone
from byre_shared.vision.view import View

_MOST_PICTURES = 30
_FEWEST_COWS = 6
#: Pictures that are fitted on, counting each snapshot's altered copies.
_VIEWS = 18
#: Patches between neighbouring cows, and the limits on the patches across the picture.
_PATCHES_APART, _COLUMNS = 3.6, (32, 92)
#: Patches beyond the marks from which a place counts as outside the pen.
_CLEAR = 3.0
_PENALTY, _POSTURE_PENALTY = 1e5, 300.0
_THRESHOLDS = np.arange(0.12, 0.5, 0.02)
_SPACINGS = (1.2, 2.0, 3.0, 0.0)


@dataclass(frozen=True)
class Marked:
    luma: Array
    points: Array  # (cows, 2) pixels
    lying: Array  # (cows,) 1, 0, or NaN where it is not said

    def seen_in(self, view: View) -> tuple[Marked, Array]:
        """As live analysis sees it, and which of the cows are still in the picture."""
        seen = view.from_source(self.points)
        inside = ((seen >= 0) & (seen < view.size)).all(1)
        return Marked(view.apply(self.luma), seen[inside], self.lying[inside]), inside


@dataclass(frozen=True)
class _View:
    """A snapshot or an altered copy of it."""

    tokens: Array
    points: Array  # (cows, 2) patches
    places: Array  # (rows, columns, 2): where each patch is in the snapshot, as shares of it


def count_matches(found: Array, true: Array, reach: Array | float) -> int:
    """The most pairs, one to one, of (n, 2) points that lie within the true one's reach."""
    near = cdist(found, true) <= reach
    return int(near[linear_sum_assignment(near, maximize=True)].sum())


def restyle(luma: Array, rng: np.random.Generator) -> Array:
    """The same scene as another hour might show it: lighter, flatter and softer."""
    contrast = rng.uniform(0.5, 1)
    curve = 255 * np.linspace(0, 1, 256) ** rng.uniform(0.4, 1.1) * contrast
    curve += (1 - contrast) * rng.uniform(40, 160)
    return cv2.GaussianBlur(cv2.LUT(luma, curve.astype(np.uint8)), (0, 0), rng.uniform(0.3, 1.5))


def check_count(pictures: int) -> None:
    if not 2 <= pictures <= _MOST_PICTURES:
        raise InputError(f"need 2 to {_MOST_PICTURES} marked pictures, not {pictures}")


def fit_to_camera(snapshots: Sequence[Marked], backbone: Backbone) -> FinderModel:
    """Learns where this camera's cows have their middles. Boxes stay the shipped probe's."""
    check_count(len(snapshots))
    if sum(len(s.points) for s in snapshots) < _FEWEST_COWS:
        raise InputError(f"need {_FEWEST_COWS} marked cows or more, in all")
    if np.ptp([s.luma.shape[1] / s.luma.shape[0] for s in snapshots]) > 0.02:
        raise InputError("the pictures differ in shape: give those of one camera")
    shipped, rng = FinderModel.load(None), np.random.default_rng(0)
    columns = _columns(snapshots)
    count = max(_VIEWS // len(snapshots), 1)
    views = [list(_views(s, columns, count, rng, backbone)) for s in snapshots]
    shipped = replace(shipped, ignored=_lookalikes([some[0] for some in views], shipped))
    sums = [moments(_batch(view, shipped) for view in some) for some in views]

    def fitted(total: Array) -> FinderModel:
        # The shipped weights are the starting point, which the marks correct.
        patches = shipped.patches.copy()
        patches[:, :4] += ridge(total, _PENALTY)
        return replace(shipped, patches=patches, columns=columns)

    # Each snapshot is read by a probe that has not seen it.
    unseen = []
    for (first, *_), own in zip(views, sums, strict=True):
        maps = shipped.features(first.tokens) @ fitted(sum(sums) - own).patches
        maps[shipped.ignores(first.places), :4] = 0
        unseen.append((Maps.read(maps), first.points))
    spacing, threshold = _best_reading(unseen)
    probe = replace(fitted(np.sum(sums, 0)), threshold=threshold, spacing=spacing)
    return _with_postures(probe, snapshots, views)


def _columns(snapshots: Sequence[Marked]) -> float:
    gaps = [
        KDTree(s.points).query(s.points, [2])[0] / s.luma.shape[1]
        for s in snapshots
        if len(s.points) > 1
    ]
    return float(
        np.clip(_PATCHES_APART / max(np.median(np.concatenate(gaps or [[1]])), 1e-3), *_COLUMNS)
    )


def _views(
    snapshot: Marked, columns: float, count: int, rng: np.random.Generator, backbone: Backbone
) -> Iterator[_View]:
    """The snapshot itself comes first."""
    luma, points = snapshot.luma, snapshot.points
    size = np.array(luma.shape[::-1])
    patch_px, low, high = size[0] / columns, np.zeros(2), size
    warp: Array = np.eye(2, 3)
    for number in range(count):
        if number:
            warp = cv2.getRotationMatrix2D(
                (size / 2).tolist(),
                rng.uniform(-6, 6) + 180 * (number // 2 % 2),
                rng.uniform(0.9, 1.1),
            )
            if number % 2:
                warp[0] = [0, 0, size[0]] - warp[0]
            luma = cv2.warpAffine(
                snapshot.luma, warp, size.tolist(), borderMode=cv2.BORDER_REPLICATE
            )
            luma, points = restyle(luma, rng), snapshot.points @ warp[:, :2].T + warp[:, 2]
        # Two views teach it the walls and the roof; the rest need only the part with cows.
        if number > 1 and len(points):
            low = np.clip(points.min(0) - rng.uniform(4, 6, 2) * patch_px, 0, size - 8 * patch_px)
            high = np.clip(points.max(0) + 5 * patch_px, low + 8 * patch_px, size)
        tokens, step = tokens_in(luma, (low[0], low[1], high[0], high[1]), patch_px, backbone)
        back = cv2.invertAffineTransform(warp)
        places = (_spots(tokens.shape) * step + low) @ back[:, :2].T + back[:, 2]
        yield _View(tokens, (points - low) / step, places / size)


def _spots(shape: tuple[int, ...]) -> Array:
    return np.stack(np.meshgrid(np.arange(shape[1]), np.arange(shape[0])), -1) + 0.5


def _lookalikes(views: list[_View], shipped: FinderModel) -> Array:
    """Where something looks like cows, though it is clear of the area that holds the marks."""
    rows, columns = views[0].tokens.shape[:2]
    marks = np.concatenate([view.points for view in views]).astype(np.int32)
    pen = cv2.fillConvexPoly(np.zeros((rows, columns), np.uint8), cv2.convexHull(marks), (1,))
    cover = [
        cv2.resize(shipped.features(v.tokens) @ shipped.patches[:, 4], (columns, rows))
        for v in views
    ]
    clear = cv2.distanceTransform(1 - pen, cv2.DIST_L2, 3) > _CLEAR
    alike = cv2.dilate(((np.max(cover, 0) > 0.35) & clear).astype(np.uint8), np.ones((5, 5)))
    return cv2.resize(
        alike * clear.astype(np.float32), PLACES, interpolation=cv2.INTER_NEAREST_EXACT
    )


def _batch(view: _View, shipped: FinderModel) -> tuple[Array, Array, Array]:
    rows, columns = view.tokens.shape[:2]
    far = KDTree(view.points).query(_spots((2 * rows, 2 * columns)) / 2)[0]
    heat = quarters(np.exp(-(far**2) / 2)).reshape(-1, 4)
    features = shipped.features(view.tokens).reshape(rows * columns, -1)
    # The next pen's cows must not teach it that cows are not cows.
    weights = (1 + 4 * (heat.max(1) > 0.05)) * ~shipped.ignores(view.places).ravel()
    return features, heat - features @ shipped.patches[:, :4], weights


def _best_reading(unseen: list[tuple[Maps, Array]]) -> tuple[float, float]:
    """The spacing and threshold with the best balance of recall and precision."""
    best = (-1.0, 0.0, 0.0)
    for spacing in _SPACINGS:
        matches, counts = np.zeros((2, len(_THRESHOLDS)))
        for maps, points in unseen:
            middles = middles_of(maps, _THRESHOLDS[0], spacing)
            for index, threshold in enumerate(_THRESHOLDS):
                found = middles[middles[:, 2] > threshold, :2]
                matches[index] += count_matches(found, points, 0.8 * _PATCHES_APART)
                counts[index] += len(found)
        # Scored against the larger count, so that the number of cows comes out right.
        scores = matches / np.maximum(counts, sum(len(points) for _, points in unseen))
        scores = np.convolve(scores, np.ones(3) / 3, "same")
        best = max(best, (scores.max(), spacing, _THRESHOLDS[scores.argmax()]))
    return best[1], float(best[2])


def _with_postures(
    probe: FinderModel, snapshots: Sequence[Marked], views: list[list[_View]]
) -> FinderModel:
    said = []
    for snapshot, some in zip(snapshots, views, strict=True):
        for view in some if np.isfinite(snapshot.lying).any() else []:
            for body in bodies_in(view.tokens, probe, probe.threshold):
                far, nearest = KDTree(view.points).query(body.middle)
                if far < _PATCHES_APART / 2 and np.isfinite(snapshot.lying[nearest]):
                    said.append((body.features, snapshot.lying[nearest]))
    if not said:
        return probe
    features, lying = map(np.array, zip(*said, strict=True))
    bodies = probe.bodies.copy()
    misses = lying[:, None] - features @ bodies[:, 5:]
    bodies[:, 5:] += ridge(moments([(features, misses, np.ones(len(said)))]), _POSTURE_PENALTY)
    return replace(probe, bodies=bodies)
