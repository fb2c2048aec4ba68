"""Setting a camera up on its snapshot, and the models that it has learnt."""

import hashlib
from datetime import datetime
from email.utils import formatdate
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Header, HTTPException, Request, Response
from pydantic import Field

from byre_notify.api.callers import Caller, Farmer, Viewer
from byre_notify.api.downloads import answers_with
from byre_notify.api.shapes import Body
from byre_notify.cameras import camera_file, finders, scenes
from byre_notify.cameras.scenes import DrawnScene
from byre_notify.storage.resources import Resource
from byre_shared.config import Camera
from byre_shared.config.base import Id
from byre_shared.config.editing import NotSaved
from byre_shared.config.scene import Floor, Lens, Scene
from byre_shared.errors import InputError
from byre_shared.storage.model_store import ModelStore
from byre_shared.storage.store import still_key

if TYPE_CHECKING:
    from byre_shared.arrays import Array

# OpenCV and SciPy are imported where they are used: most runs of notify never need them.
router = APIRouter(prefix="/cameras/{barn}/{camera}", tags=["Camera set-up"])


class Rectangle(Floor):
    lens: Lens | None = None
    """One that is known, to use in place of an estimate."""


class Measured(Resource):
    scene: Scene
    """With the lens, if the picture is bent, and the floor."""
    notes: list[str]


class Saved(Resource):
    saved: bool
    reason: str | None = None
    """Why not."""
    yaml: str
    """The lines to paste under the camera, where they could not be saved."""
    scene: Scene
    """With an id for each new pen."""
    notes: list[str]


class Model(Resource):
    id: str = Field(examples=["20260314-071209-5f0c"])
    created_at: datetime
    card: dict[str, Any]


class Models(Resource):
    current: str = Field(examples=["shipped"])
    versions: list[Model]


class RollBack(Body):
    to: Id | None = None
    """A version, or `shipped`. By default, the one before."""


def _still(caller: Caller, barn: str, camera: str) -> tuple[bytes, datetime]:
    caller.camera(barn, camera)
    if still := caller.site.store.get_dated(still_key(barn, camera)):
        return still
    raise HTTPException(404, "this camera has sent no picture yet")


def _picture(caller: Caller, barn: str, camera: str) -> Array:
    import cv2
    import numpy as np

    jpeg, _ = _still(caller, barn, camera)
    picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) if jpeg else None
    if picture is None:
        raise HTTPException(404, "this camera's picture is damaged")
    return picture


def _completed(
    caller: Caller, barn: str, camera: str, drawn: DrawnScene
) -> tuple[Scene, list[str]]:
    stored = caller.camera(barn, camera)
    with caller.read() as context:
        its_barn = context.barns[barn]
    return scenes.completed(drawn, its_barn, stored)


def _refit_for(caller: Caller, barn: str, camera: Camera, scene: Scene) -> None:
    """A finder is fitted to the picture as it is cropped and flattened."""

    def framing(of: Scene) -> object:
        return of.lens, of.floor, of.view, [pen.polygon for pen in of.pens]

    if finders.is_fitted_here(camera) and framing(scene) != framing(camera.scene):
        with caller.site.write() as context:
            finders.want_fit(context, barn, camera.id)


@router.get("/still", **answers_with("image/jpeg"))
def get_still(caller: Viewer, barn: Id, camera: Id, request: Request) -> Response:
    """A recent picture, whole and as the lens gives it. `Last-Modified` says when it came."""
    jpeg, came = _still(caller, barn, camera)
    version = hashlib.sha256(jpeg).hexdigest()[:16]
    headers = {"ETag": f'"{version}"', "Last-Modified": formatdate(came.timestamp(), usegmt=True)}
    if version in request.headers.get("If-None-Match", ""):
        return Response(status_code=304, headers=headers)
    return Response(jpeg, media_type="image/jpeg", headers=headers)


@router.get("/scene")
def get_scene(caller: Viewer, barn: Id, camera: Id, response: Response) -> Scene:
    """Points are fractions of the picture's width and height. `ETag` is the scene's version."""
    scene = caller.camera(barn, camera).scene
    response.headers["ETag"] = f'"{scenes.version_of(scene)}"'
    return scene


@router.put("/scene")
def save_scene(
    caller: Farmer,
    barn: Id,
    camera: Id,
    drawn: DrawnScene,
    response: Response,
    if_match: Annotated[str, Header(description="The `ETag` of the scene as you read it")] = "*",
    dry_run: bool = False,
) -> Saved:
    """Writes it to `byre.yaml`, from which the services take it up with no restart.

    If somebody has saved another since the one in `If-Match`, you get 412.
    """
    from byre_shared.vision.calibration import scene_yaml

    def check_version(stored: Scene) -> None:
        # A proxy that compresses adds to the tag.
        if if_match != "*" and scenes.version_of(stored) not in if_match:
            raise HTTPException(412, "somebody has changed this set-up since you read it")

    before = caller.camera(barn, camera)
    scene, notes = _completed(caller, barn, camera, drawn)
    unsaved = Saved(saved=False, yaml=scene_yaml(scene), scene=scene, notes=notes)
    if dry_run:
        return unsaved
    try:
        camera_file.save_scene(caller.site, barn, camera, scene, check_version)
    except NotSaved as error:
        return unsaved.model_copy(update={"reason": str(error).rstrip(".")})
    _refit_for(caller, barn, before, scene)
    response.headers["ETag"] = f'"{scenes.version_of(scene)}"'
    return unsaved.model_copy(update={"saved": True})


@router.post("/preview", **answers_with("image/jpeg"))
def preview_scene(caller: Farmer, barn: Id, camera: Id, drawn: DrawnScene) -> Response:
    """The still with the scene drawn on it, above the picture that Byre would analyse."""
    import cv2

    from byre_shared.vision.calibration import draw_preview

    picture = _picture(caller, barn, camera)
    scene, _ = _completed(caller, barn, camera, drawn)
    try:
        preview = draw_preview(picture, scene)
    except ValueError, ArithmeticError, cv2.error:
        raise InputError("this lens and floor give no picture; measure them again") from None
    return Response(cv2.imencode(".jpg", preview)[1].tobytes(), media_type="image/jpeg")


@router.post("/lens")
def measure_lens(caller: Farmer, barn: Id, camera: Id, floor: Rectangle) -> Measured:
    """Works the lens out from the still and a rectangle on the floor. Nothing is saved."""
    from byre_shared.vision.calibration import calibrate_snapshot

    if floor.lens:
        scenes.check_lens(floor.lens)
    picture = _picture(caller, barn, camera)
    setup = calibrate_snapshot(picture, floor.corners, floor.size_m, floor.lens)
    return Measured(scene=setup.scene, notes=list(setup.notes))


def _models(caller: Caller, barn: str, camera: str) -> ModelStore:
    caller.camera(barn, camera)
    return ModelStore(caller.site.store, barn, camera)


@router.get("/models")
def list_models(caller: Viewer, barn: Id, camera: Id) -> Models:
    """What the camera has learnt from verdicts, newest first."""
    models = _models(caller, barn, camera)
    versions = [Model.model_validate(version._asdict()) for version in models.versions()]
    return Models(current=models.current_id(), versions=versions)


@router.post("/models/rollback")
def roll_model_back(caller: Farmer, barn: Id, camera: Id, roll_back: RollBack) -> Models:
    _models(caller, barn, camera).roll_back(roll_back.to)
    return list_models(caller, barn, camera)
