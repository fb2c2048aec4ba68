"""Setting a camera up on its snapshot, and the models that it has learnt."""

import hashlib
import io
import json
import zipfile
from base64 import b64decode
from datetime import datetime
from email.utils import formatdate
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import Field

from byre_notify.api.callers import Caller, Farmer, Viewer
from byre_notify.api.downloads import answers_with, download
from byre_notify.api.shapes import Body
from byre_notify.cameras import scene_file
from byre_notify.herd.exports import csv_text
from byre_notify.storage.database import new_id
from byre_notify.storage.resources import Resource
from byre_shared.config.base import Id
from byre_shared.config.cameras import distinct_ids
from byre_shared.config.scene import Floor, Scene
from byre_shared.errors import InputError
from byre_shared.storage.model_store import ModelStore
from byre_shared.storage.store import still_key

if TYPE_CHECKING:
    from byre_shared.arrays import Array

# OpenCV and SciPy are imported where they are used: most runs of notify never need them.
router = APIRouter(prefix="/cameras/{barn}/{camera}", tags=["Camera set-up"])

_MOST_MARKED = 12
_Pixel = Annotated[float, Field(ge=0, le=20_000)]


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


class Mark(Body):
    x: _Pixel
    y: _Pixel
    posture: Literal["lying", "standing"] | None = None


class MarkedPicture(Body):
    jpeg: str
    """The snapshot that was marked, in base64."""
    cows: list[Mark] = Field(min_length=1, max_length=1000)
    """Every cow in the pen, mid-body, in the snapshot's pixels."""


class Marks(Resource):
    pictures: int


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


def _check(scene: Scene) -> None:
    from byre_shared.vision.view import View

    if lens := scene.lens:
        lengths_px = (lens.fx, lens.fy, *lens.size)
        if not (min(lengths_px) >= 1 and max(*lengths_px, abs(lens.cx), abs(lens.cy)) < 100_000):
            raise InputError("lens: its size, focal length or centre is not that of a camera")
    try:
        distinct_ids(scene.pens)
        View(scene, scene.lens.size if scene.lens else (640, 360))
    except (ValueError, ArithmeticError) as error:
        raise InputError(f"this scene cannot be used: {error}") from None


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
def get_scene(caller: Viewer, barn: Id, camera: Id) -> Scene:
    """Points are fractions of the picture's width and height."""
    return caller.camera(barn, camera).scene


@router.put("/scene")
def save_scene(caller: Farmer, barn: Id, camera: Id, scene: Scene) -> Saved:
    """Writes it to `byre.yaml`, from which the services take it up with no restart."""
    from byre_shared.vision.calibration import scene_yaml

    caller.camera(barn, camera)
    _check(scene)
    with caller.site.read() as context:
        its_barn = context.barns[barn]
    try:
        scene_file.save(caller.site.settings.config_path, its_barn, camera, scene)
    except scene_file.NotSaved as error:
        return Saved(saved=False, reason=str(error), yaml=scene_yaml(scene))
    return Saved(saved=True, yaml=scene_yaml(scene))


@router.post("/preview", **answers_with("image/jpeg"))
def preview_scene(caller: Farmer, barn: Id, camera: Id, scene: Scene) -> Response:
    """The still with the scene drawn on it, above the picture that Byre would analyse."""
    import cv2

    from byre_shared.vision.calibration import draw_preview

    picture = _picture(caller, barn, camera)
    _check(scene)
    try:
        preview = draw_preview(picture, scene)
    except ValueError, ArithmeticError, cv2.error:
        raise InputError("this lens and floor give no picture; measure them again") from None
    return Response(cv2.imencode(".jpg", preview)[1].tobytes(), media_type="image/jpeg")


@router.post("/lens")
def measure_lens(caller: Farmer, barn: Id, camera: Id, floor: Floor) -> Measured:
    """Works the lens out from the still and a rectangle on the floor. Nothing is saved."""
    from byre_shared.vision.calibration import calibrate_snapshot

    setup = calibrate_snapshot(_picture(caller, barn, camera), floor.corners, floor.size_m)
    return Measured(scene=setup.scene, notes=list(setup.notes))


def _marked(caller: Caller, barn: str, camera: str) -> list[str]:
    """The keys of the marked pictures, less their endings, oldest first."""
    caller.camera(barn, camera)
    found = sorted(caller.site.store.list(f"marks/{barn}/{camera}"), key=lambda f: f.modified)
    return [each.key.removesuffix(".json") for each in found if each.key.endswith(".json")]


def _forget(caller: Caller, keys: list[str]) -> None:
    for key in keys:
        caller.site.store.delete(f"{key}.json")
        caller.site.store.delete(f"{key}.jpg")


@router.get("/marks")
def count_marks(caller: Viewer, barn: Id, camera: Id) -> Marks:
    return Marks(pictures=len(_marked(caller, barn, camera)))


@router.post("/marks", status_code=201)
def add_marks(caller: Farmer, barn: Id, camera: Id, marked: MarkedPicture) -> Marks:
    """Keeps a snapshot with its cows marked, for the cow finder. The latest 12 are kept."""
    earlier = _marked(caller, barn, camera)
    try:
        jpeg = b64decode(marked.jpeg, validate=True)
    except ValueError:
        jpeg = b""
    if not jpeg.startswith(b"\xff\xd8"):
        raise InputError("jpeg: give a JPEG in base64")
    key = f"marks/{barn}/{camera}/{new_id('snapshot')}"
    record = {"format": 1, "cows": [cow.model_dump() for cow in marked.cows]}
    caller.site.store.put(f"{key}.jpg", jpeg)
    caller.site.store.put(f"{key}.json", json.dumps(record).encode())
    _forget(caller, earlier[: 1 - _MOST_MARKED])
    return count_marks(caller, barn, camera)


@router.delete("/marks", status_code=204)
def clear_marks(caller: Farmer, barn: Id, camera: Id) -> None:
    _forget(caller, _marked(caller, barn, camera))


@router.get("/marks.zip", **answers_with("application/zip"))
def export_marks(caller: Viewer, barn: Id, camera: Id) -> Response:
    """The marked snapshots and their `points.csv`, for `byre train finder`."""
    rows: list[list[object]] = [["file", "x", "y", "posture"]]
    file, store = io.BytesIO(), caller.site.store
    with zipfile.ZipFile(file, "w") as archive:
        for key in _marked(caller, barn, camera):
            name = f"{key.rpartition('/')[2]}.jpg"
            if (jpeg := store.get(f"{key}.jpg")) and (record := store.get(f"{key}.json")):
                archive.writestr(name, jpeg)
                rows += [[name, c["x"], c["y"], c["posture"]] for c in json.loads(record)["cows"]]
        archive.writestr("points.csv", csv_text(rows))
    return download(f"{camera}-marks.zip", "application/zip", [file.getvalue()])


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
