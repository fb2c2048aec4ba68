"""From what a person has drawn to a scene that can be saved, or to the reason why not."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from pydantic import Field

from byre_notify.storage.context import pens_of
from byre_notify.storage.names import Names, spelling
from byre_shared.config import Barn, Camera
from byre_shared.config.base import Id, Section
from byre_shared.config.cameras import distinct_ids
from byre_shared.config.names import Name, id_for
from byre_shared.config.scene import Lens, Pen, Polygon, Scene
from byre_shared.errors import InputError

# OpenCV and Shapely are imported where they are used: most runs of notify never need them.

#: As shares of the picture. Taps along one line stray less than the first; a chain is the second.
_NARROWEST_PEN, _NARROWEST_MASK = 0.02, 0.002
_ONLY_RECTANGLE = "Only the measured rectangle is watched. Draw a pen to watch more."
_NOT_FLATTENED = (
    "The whole picture is still watched. Draw its pens, and Byre will flatten them into a plan."
)


class DrawnPen(Section):
    id: Id | None = None
    """Leave it out for a new pen."""
    name: Name | None = None
    """A new pen with the name of one that another camera sees is that pen."""
    polygon: Polygon


class DrawnScene(Scene):
    pens: tuple[DrawnPen, ...] = Field((), max_length=64)  # type: ignore[assignment]


def version_of(scene: Scene) -> str:
    return hashlib.sha256(scene.model_dump_json().encode()).hexdigest()[:16]


def completed(drawn: DrawnScene, barn: Barn, camera: Camera) -> tuple[Scene, list[str]]:
    """The camera's new scene, and what to tell of it. Raises `InputError` if it cannot be used."""
    scene = Scene(**dict(drawn) | {"pens": tuple(_with_ids(drawn.pens, barn, camera))})
    _check_names(scene, camera.scene)
    _check_outlines(scene, camera.scene)
    _check_geometry(scene)
    return _watching_all(scene, camera.scene)


def _watching_all(scene: Scene, stored: Scene) -> tuple[Scene, list[str]]:
    """Flattening waits for pens. A plan of all the floor in view makes cows too small to judge."""
    was_waiting = stored.view == "oblique" and _only_rectangle_is_watched(_seen_as(None, stored))
    if was_waiting and scene.view == "oblique":
        _check_geometry(scene := _seen_as(None, scene))
    if not _only_rectangle_is_watched(scene):
        return scene, []
    # In a scene from `byre calibrate`, the rectangle is the pen.
    if scene.floor == stored.floor and _only_rectangle_is_watched(stored):
        return scene, [_ONLY_RECTANGLE]
    if scene.view == "overhead":
        raise InputError("draw the pen too: from overhead, only the rectangle would be watched")
    return _seen_as("oblique", scene), [_NOT_FLATTENED]


def _seen_as(view: Literal["oblique"] | None, scene: Scene) -> Scene:
    return scene.model_copy(update={"view": view})


def _only_rectangle_is_watched(scene: Scene) -> bool:
    """With no pens, a plan of the floor is one of the measured rectangle."""
    from byre_shared.vision.view import nominal_view

    return bool(scene.floor and not scene.pens and nominal_view(scene).overhead)


def _with_ids(pens: Sequence[DrawnPen], barn: Barn, camera: Camera) -> Iterator[Pen]:
    """Pens of one name are one pen, so a name may also change which pen an outline is."""
    names, stored = Names.of(barn).pens, {pen.id: pen.name for pen in camera.scene.pens}
    given = {pen.id for pen in pens if pen.id}
    elsewhere = [pen for other in barn.cameras if other.id != camera.id for pen in pens_of(other)]
    by_name = {spelling(names.get(id_, id_)): id_ for id_ in (*stored.keys() - given, *elsewhere)}
    taken = {*names, *elsewhere, *given}
    for number, pen in enumerate(pens, 1):
        is_newly_named = pen.name and (not pen.id or pen.name != stored.get(pen.id, pen.name))
        namesake = by_name.get(spelling(pen.name or "")) if is_newly_named else None
        heir = _whole_picture_pen(barn, camera, pen) if len(pens) == 1 else None
        id_ = namesake or pen.id or heir or id_for(pen.name or "", taken, f"pen-{number}")
        taken.add(id_)
        yield Pen(id=id_, name=pen.name, polygon=pen.polygon)


def _whole_picture_pen(barn: Barn, camera: Camera, pen: DrawnPen) -> str | None:
    """A camera's only pen goes on from its whole picture, and so keeps its heats and charts."""
    whole = camera.pen or camera.id
    drawn = (each for other in barn.cameras for each in other.scene.pens)
    has_other_name = pen.name and any(each.id == whole and each.name for each in drawn)
    return whole if pens_of(camera) == [whole] and not has_other_name else None


def _check_names(scene: Scene, stored: Scene) -> None:
    """Alerts must tell any two pens apart."""
    old = {(pen.id, pen.name) for pen in stored.pens}
    for pen in (pen for pen in scene.pens if pen.name and (pen.id, pen.name) not in old):
        if sum(spelling(other.label) == spelling(pen.label) for other in scene.pens) > 1:
            raise InputError(f"there is a pen called {pen.label} already")


def _check_outlines(scene: Scene, stored: Scene) -> None:
    """Those that are stored already pass, since an earlier release took any."""
    from shapely import Polygon as Shape

    old = {polygon for _, polygon, _ in _outlines(stored)}
    for what, polygon, narrowest in _outlines(scene):
        if polygon in old:
            continue
        shape = Shape(polygon)
        is_flat = shape.convex_hull.buffer(-narrowest / 2).is_empty
        if not is_flat and not shape.is_valid:
            raise InputError(f"the outline of {what} crosses itself; go around it in order")
        if is_flat or shape.buffer(-narrowest / 2).is_empty:
            raise InputError(f"the outline of {what} has no area; move its corners apart")


def _outlines(scene: Scene) -> Iterable[tuple[str, Polygon, float]]:
    for number, pen in enumerate(scene.pens, 1):
        yield f"the pen {pen.name}" if pen.name else f"pen {number}", pen.polygon, _NARROWEST_PEN
    for number, mask in enumerate(scene.masks, 1):
        yield f"mask {number}", mask, _NARROWEST_MASK


def check_lens(lens: Lens) -> None:
    lengths_px = (lens.fx, lens.fy, *lens.size)
    if not (min(lengths_px) >= 1 and max(*lengths_px, abs(lens.cx), abs(lens.cy)) < 100_000):
        raise InputError("lens: its size, focal length or centre is not that of a camera")


def _check_geometry(scene: Scene) -> None:
    from byre_shared.vision.view import nominal_view

    if scene.lens:
        check_lens(scene.lens)
    try:
        distinct_ids(scene.pens)
        nominal_view(scene)
    except (ValueError, ArithmeticError) as error:
        raise InputError(f"this scene cannot be used: {error}") from None
