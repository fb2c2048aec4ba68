"""Marked snapshots, and the cow finder that is fitted to them."""

import io
import zipfile
from base64 import b64decode
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Response
from pydantic import Field

from byre_notify.api.callers import Caller, Farmer, Viewer, not_found
from byre_notify.api.downloads import answers_with, download
from byre_notify.api.shapes import Body
from byre_notify.cameras import camera_file, finders, marks
from byre_notify.cameras.finders import FinderStore, Fit
from byre_notify.herd.exports import csv_text
from byre_notify.storage.resources import Resource, utc
from byre_shared.config.base import Id
from byre_shared.errors import InputError

router = APIRouter(prefix="/cameras/{barn}/{camera}", tags=["Camera set-up"])

_Pixel = Annotated[float, Field(ge=0, le=20_000)]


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


class Finder(Resource):
    own: bool
    """Whether the camera has a finder of its own, and not the shipped one."""
    snapshots: int
    snapshots_needed: int = marks.FEWEST
    fitting_since: datetime | None
    last_fit: Fit | None


def _marks(caller: Caller, barn: str, camera: str) -> marks.MarkStore:
    caller.camera(barn, camera)
    return marks.MarkStore(caller.site.store, barn, camera)


@router.get("/marks")
def count_marks(caller: Viewer, barn: Id, camera: Id) -> Marks:
    return Marks(pictures=len(_marks(caller, barn, camera).names()))


@router.post("/marks", status_code=201)
def add_marks(caller: Farmer, barn: Id, camera: Id, marked: MarkedPicture) -> Marks:
    """Keeps a snapshot's marks, in place of any that it had. The latest 12 snapshots are kept."""
    store = _marks(caller, barn, camera)
    try:
        jpeg = b64decode(marked.jpeg, validate=True)
    except ValueError:
        jpeg = b""
    if not jpeg.startswith(b"\xff\xd8"):
        raise InputError("jpeg: give a JPEG in base64")
    store.keep(jpeg, [cow.model_dump() for cow in marked.cows])
    return count_marks(caller, barn, camera)


@router.delete("/marks", status_code=204)
def clear_marks(caller: Farmer, barn: Id, camera: Id) -> None:
    store = _marks(caller, barn, camera)
    store.forget(store.names())


@router.get("/marks.zip", **answers_with("application/zip"))
def export_marks(caller: Viewer, barn: Id, camera: Id) -> Response:
    """The marked snapshots and their `points.csv`, for `byre train finder`."""
    rows: list[list[object]] = [["file", "x", "y", "posture"]]
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, jpeg, cows in _marks(caller, barn, camera).snapshots():
            archive.writestr(f"{name}.jpg", jpeg)
            rows += [[f"{name}.jpg", cow["x"], cow["y"], cow["posture"]] for cow in cows]
        archive.writestr("points.csv", csv_text(rows))
    return download(f"{camera}-marks.zip", "application/zip", [file.getvalue()])


@router.get("/finder")
def get_finder(caller: Viewer, barn: Id, camera: Id) -> Finder:
    # First, since a fit is no longer wanted only once its outcome is stored.
    with caller.read() as context:
        since_s = finders.wanted_since_s(context, barn, camera)
    return Finder(
        own=caller.camera(barn, camera).tracking.finder is not None,
        snapshots=count_marks(caller, barn, camera).pictures,
        fitting_since=None if since_s is None else utc(since_s),
        last_fit=FinderStore(caller.site.store, barn, camera).last_fit(),
    )


@router.post("/finder", status_code=202)
def fit_finder(caller: Farmer, barn: Id, camera: Id) -> Finder:
    """Has the `train` worker fit a finder to the marks, and use it if it scores better."""
    if count_marks(caller, barn, camera).pictures < marks.FEWEST:
        raise InputError(f"mark the cows in {marks.FEWEST} snapshots first")
    with caller.site.write() as context:
        finders.want_fit(context, barn, camera)
    return get_finder(caller, barn, camera)


@router.delete("/finder")
def use_shipped_finder(caller: Farmer, barn: Id, camera: Id) -> Finder:
    if caller.camera(barn, camera).tracking.finder:
        camera_file.save_finder(caller.site, barn, camera, None)
    return get_finder(caller, barn, camera).model_copy(update={"own": False})


@router.get("/finder.npz", **answers_with("application/octet-stream"))
def export_finder(caller: Viewer, barn: Id, camera: Id) -> Response:
    """The last fit that did better than the finder in use, for a config that Byre cannot write."""
    caller.camera(barn, camera)
    if (finder := FinderStore(caller.site.store, barn, camera).kept()) is None:
        raise not_found("finder")
    return download(f"{camera}-finder.npz", "application/octet-stream", [finder])
