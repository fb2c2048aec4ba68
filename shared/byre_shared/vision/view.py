"""The picture that Byre analyses, and the way back from it to the camera's own."""

from functools import cached_property, lru_cache

import cv2
import numpy as np

from byre_shared.arrays import Array, Box, Size
from byre_shared.config.scene import Floor, Polygon, Scene
from byre_shared.errors import InputError
from byre_shared.vision.lens import Fisheye, Pinhole

#: A grown cow, nose to tail.
COW_LENGTH_M = 2.4
#: The paper's 600×400, which is 50 px a metre on its 12×8 m floor.
MAX_PIXELS = 240_000
_PX_PER_M = 50.0
_MAX_SIDE = 640
#: A picture that is longer than the first for its breadth is a panorama. It gets the pixels of as
#: many ordinary pictures as fit in it side by side, so that its cows are no smaller than theirs.
_PANORAMA, _ORDINARY, _MOST_PICTURES = 2.1, 16 / 9, 3
#: From overhead the picture is flattened at the height of a cow's back, not on the floor;
#: otherwise a cow at the fence would lean out of it.
_BACK_HEIGHT_M = 1.2
#: Room around the pens of an oblique view, as shares of the picture: left, top, right, bottom.
#: Cows stand above the floor that a pen outlines, and a rider higher still.
_MARGIN = np.array([-0.08, -0.3, 0.08, 0.03])


class View:
    """Undistortion, the crop to the pens and the resize, as one map.

    An overhead view with a floor is flattened to a plan. An oblique one keeps its perspective,
    since a rider's rise shows best in it, and its lens only serves to measure.
    """

    def __init__(self, scene: Scene, source_size: Size) -> None:
        self.source_size = source_size
        self._scene = scene
        self.lens = Fisheye(scene.lens, source_size) if scene.lens else Pinhole(source_size)
        #: The (3, 3) matrix from floor metres (x, y, 1) to camera coordinates in metres.
        self.floor = self._locate(scene.floor) if scene.floor else None
        self.overhead = scene.view == "overhead" or (scene.view is None and self._looks_down())
        self._plan: Array | None = None
        if self.overhead and self.floor is not None:
            self._plan = self._raised(self.floor)
            box, most, pictures = self._plan_box(), _PX_PER_M, 1.0
        else:
            box = self._crop_box().round()
            self._crop: list[int] = box.astype(int).tolist()
            pictures = min(_pictures_in(box[2:] - box[:2]), _pictures_in(source_size))
            most = _MAX_SIDE * pictures / max(box[2:] - box[:2])
        extent = box[2:] - box[:2]
        self._scale = min(most, float(np.sqrt(MAX_PIXELS * pictures / extent.prod())))
        self._origin = box[:2]
        # Whole blocks of 8, which the coarser levels of motion analysis divide into.
        width, height = np.maximum(np.round(extent * self._scale / 8).astype(int), 8) * 8
        self.size: Size = (int(width), int(height))
        self._step = extent / self.size

    @property
    def shrinkage(self) -> float:
        """Source pixels to an analysed one, along a line in the middle of the picture."""
        ends = self.to_source(np.divide(self.size, 2) + np.array([[0, 0], [1, 0]]))
        return float(np.hypot(*(ends[1] - ends[0])))

    def apply(self, luma: Array) -> Array:
        """A source picture to the analysed one."""
        if self._plan is None:  # the map is then a crop and a resize, which cost a tenth as much
            left, top, right, bottom = self._crop
            return cv2.resize(luma[top:bottom, left:right], self.size)
        return cv2.remap(luma, *self._map, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def to_source(self, points: Array) -> Array:
        """(..., 2) analysed pixels to source pixels."""
        at = (np.asarray(points) + 0.5) * self._step + self._origin
        if self._plan is None:
            return np.asarray(at - 0.5)
        return self.lens.pixels(_homogeneous(at) @ self._plan.T)

    def from_source(self, points: Array) -> Array:
        """(..., 2) source pixels to analysed pixels."""
        return self._from_source(np.asarray(points, float), self._plan)

    def box_to_source(self, box: Box) -> Box:
        xs, ys = np.linspace(box[0], box[2], 5), np.linspace(box[1], box[3], 5)
        points = self.to_source(np.stack(np.meshgrid(xs, ys), -1).reshape(-1, 2) - 0.5) + 0.5
        x1, y1 = np.clip(points.min(0), 0, self.source_size).round().tolist()
        x2, y2 = np.clip(points.max(0), 0, self.source_size).round().tolist()
        return x1, y1, x2, y2

    @cached_property
    def watched(self) -> Array | None:
        """(height, width) uint8, 0 under a mask and 255 elsewhere; None with no masks."""
        if not self._scene.masks:
            return None
        source = np.full(self.source_size[::-1], 255, np.uint8)
        for mask in self._scene.masks:
            cv2.fillPoly(source, [self._pixels(mask).round().astype(np.int32)], 0)
        return cv2.compare(self.apply(source), np.array([255.0]), cv2.CMP_EQ)

    def masked(self, luma: Array) -> Array:
        """An analysed picture, black under the masks."""
        return luma if self.watched is None else cv2.bitwise_and(luma, self.watched)

    def pen_at(self, box: Box, camera_id: str) -> str | None:
        """The pen of the cow in this analysed box, or None if she is outside them all."""
        if not self._scene.pens:
            return camera_id
        width, height = box[2] - box[0], box[3] - box[1]
        feet = (box[0] + width / 2, box[1] + height * (0.5 if self.overhead else 0.9))
        inside, pen = max(
            (cv2.pointPolygonTest(outline, feet, True), pen) for pen, outline in self._pens
        )
        return pen if inside > -0.3 * max(width, height) else None

    def on_floor_m(self, points: Array) -> Array | None:
        """(..., 2) analysed pixels on cows' bodies to where they stand, in the floor's metres.

        NaN above the horizon, and None where the floor's size is not given.
        """
        if self.floor is None:
            return None
        return self._on_plane(self.to_source(points), self._raised(self.floor))

    def lean(self, points: Array) -> Array:
        """(..., 2): which way, and about how far, a thing at each point moves as it rises."""
        if not self.overhead:
            return np.broadcast_to([0.0, -1.0], points.shape)
        if self._plan is None:
            return np.asarray((points - np.divide(self.size, 2)) * 2.5 / max(self.size))
        x, y, w = np.linalg.solve(self._plan, np.cross(self._plan[:, 0], self._plan[:, 1]))
        # The plane's normal, scaled to reach the plane, is 1 / w long: the camera's height.
        return np.asarray(((points + 0.5) * self._step + self._origin - (x / w, y / w)) * abs(w))

    def outline(self, polygon: Polygon) -> Array:
        """(n, 2) source pixels along a polygon's sides, bent as the lens bends a fence."""
        rays = self.lens.rays(self._pixels(polygon))[:, None]
        share = np.linspace(0, 1, 16, endpoint=False)[:, None]
        return self.lens.pixels(rays * (1 - share) + np.roll(rays, -1, 0) * share).reshape(-1, 2)

    def cow_px(self, x: float, y: float) -> float | None:
        """A cow's length in analysed pixels at this place, where the floor's size is given."""
        if self.floor is None:
            return None
        if self._plan is not None:
            return COW_LENGTH_M * self._scale
        spot = self.on_floor_m(np.array([x, y]))
        if spot is None or not np.isfinite(spot).all():
            return None
        # A metre across the line of sight is the one that perspective shortens least.
        steps = spot + np.array([[0, 0], [0.01, 0], [0, 0.01]])
        pixels = self.lens.pixels(_homogeneous(steps) @ self._raised(self.floor).T)
        stretch = np.linalg.norm((pixels[1:] - pixels[0]) / 0.01, 2)
        return float(COW_LENGTH_M * stretch * self._scale)

    @cached_property
    def _map(self) -> tuple[Array, Array]:
        grid = np.stack(np.meshgrid(np.arange(self.size[0]), np.arange(self.size[1])), -1)
        source = self.to_source(grid).astype(np.float32)
        return source[..., 0].copy(), source[..., 1].copy()

    @cached_property
    def _pens(self) -> list[tuple[str, Array]]:
        floor = None if self._plan is None else self.floor
        return [
            (pen.id, self._from_source(self.outline(pen.polygon), floor).astype(np.float32))
            for pen in self._scene.pens
        ]

    def _pixels(self, fractions: Polygon) -> Array:
        return np.asarray(np.array(fractions) * self.source_size - 0.5)

    def _from_source(self, points: Array, plane: Array | None) -> Array:
        at = points + 0.5 if plane is None else self._on_plane(points, plane)
        return np.asarray((at - self._origin) / self._step - 0.5)

    def _on_plane(self, points: Array, plane: Array) -> Array:
        """Source pixels to metres on a plane; NaN above its horizon."""
        spots = self.lens.rays(points) @ np.linalg.inv(plane).T
        return np.asarray(spots[..., :2] / np.where(spots[..., 2:] > 1e-9, spots[..., 2:], np.nan))

    def _locate(self, floor: Floor) -> Array:
        rays = self.lens.rays(self._pixels(floor.corners))
        turns = [np.linalg.det(np.roll(rays, -i, 0)[:3]) for i in range(4)]
        if not (min(turns) > 1e-6 or max(turns) < -1e-6):
            raise InputError("floor.corners: give the four corners in order around the rectangle")
        if turns[0] < 0:  # anticlockwise, which would mirror the plan
            rays = rays[[1, 0, 3, 2]]
        # A rectangle's diagonals share their midpoint, which fixes each corner's distance.
        a, b, d = np.linalg.solve(np.stack([-rays[0], rays[1], rays[3]], 1), rays[2])
        first, second, last = rays[0] * a, rays[1] * b, rays[3] * d
        along, across = (second - first) / floor.size_m[0], (last - first) / floor.size_m[1]
        metre = np.sqrt(np.linalg.norm(np.cross(along, across)))
        return np.asarray(np.stack([along, across, first], 1) / metre)

    def _looks_down(self) -> bool:
        if self.floor is None or self._scene.lens is None:
            return False
        return bool(np.cross(self.floor[:, 0], self.floor[:, 1])[2] > np.cos(np.radians(25)))

    @staticmethod
    def _raised(floor: Array) -> Array:
        """The floor's matrix, lifted to the height of a cow's back."""
        down = np.cross(floor[:, 0], floor[:, 1])
        lift = min(_BACK_HEIGHT_M, 0.35 * float(down @ floor[:, 2]))
        return np.stack([floor[:, 0], floor[:, 1], floor[:, 2] - lift * down], 1)

    def _plan_box(self) -> Array:
        assert self._scene.floor and self.floor is not None
        if not self._scene.pens:
            return np.array([0, 0, *self._scene.floor.size_m])
        outline = np.concatenate([self._pixels(pen.polygon) for pen in self._scene.pens])
        spots = self._on_plane(outline, self.floor)
        if not np.isfinite(spots).all():
            raise InputError("pens: a corner lies above the floor's horizon")
        return np.concatenate([spots.min(0), spots.max(0)])

    def _crop_box(self) -> Array:
        box = np.array([0.0, 0, 1, 1])
        if self._scene.pens:
            outline = np.concatenate([self.outline(pen.polygon) for pen in self._scene.pens])
            outline = (outline + 0.5) / self.source_size
            margin = np.sign(_MARGIN) * _MARGIN[2] if self.overhead else _MARGIN
            box = np.clip(np.concatenate([outline.min(0), outline.max(0)]) + margin, 0, 1)
        return np.asarray(box * np.tile(self.source_size, 2))


def _pictures_in(size: Size | Array) -> float:
    length = float(max(size) / min(size))
    return min(length / _ORDINARY, _MOST_PICTURES) if length > _PANORAMA else 1.0


def _homogeneous(points: Array) -> Array:
    return np.concatenate([points, np.ones_like(points[..., :1])], axis=-1)


@lru_cache(maxsize=256)
def view_of(scene: Scene, source_size: Size) -> View:
    """Every service builds the same view from the config and a message's `source_size`."""
    return View(scene, source_size)


def nominal_view(scene: Scene) -> View:
    """For judging a scene where the size of its camera's picture is not known."""
    return View(scene, scene.lens.size if scene.lens else (640, 360))
