"""An outline around all the floor that an overhead camera can watch."""

import numpy as np
from shapely import MultiPoint, get_coordinates

from byre_shared.config.scene import Polygon, Scene
from byre_shared.vision.view import nominal_view

#: In camera heights from the spot below it. Further off, cows are seen from the side.
_REACH = 3.0
#: As a share of the outline's length. It leaves a circle with eight corners, few enough to drag.
_SLACK = 0.015
_SAMPLES = 60


def whole_floor(scene: Scene) -> Polygon:
    """It reaches to the scene's own rectangle, wherever that lies."""
    view = nominal_view(scene)
    assert scene.floor and view.floor is not None
    steps = np.linspace(0, 1, _SAMPLES)
    shares = np.vstack([scene.floor.corners, np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2)])
    rays = view.lens.rays(shares * view.source_size - 0.5)
    down = np.cross(view.floor[:, 0], view.floor[:, 1])
    is_wanted = rays @ down > np.cos(np.arctan(_REACH)) * np.linalg.norm(rays, axis=1)
    is_wanted[:4] = True
    spots = rays[is_wanted] @ np.linalg.inv(view.floor).T
    hull_m = MultiPoint(spots[:, :2] / spots[:, 2:]).convex_hull
    corners_m = get_coordinates(hull_m.simplify(_SLACK * hull_m.length))[:-1]
    pixels = view.lens.pixels(np.column_stack([corners_m, np.ones(len(corners_m))]) @ view.floor.T)
    corners = np.clip((pixels + 0.5) / view.source_size, 0, 1).round(4)
    return tuple((x, y) for x, y in corners.tolist())
