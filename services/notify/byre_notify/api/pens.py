"""Pens, and which cameras see the same one."""

from itertools import islice

from fastapi import APIRouter
from pydantic import Field

from byre_notify.api.callers import Farmer, Viewer
from byre_notify.api.shapes import Body, Page
from byre_notify.cameras import camera_file
from byre_notify.herd import pens
from byre_notify.storage import boxes
from byre_notify.storage.context import pens_of
from byre_notify.storage.resources import Resource
from byre_shared.config.base import Id
from byre_shared.errors import InputError

router = APIRouter(tags=["Barns"])

_MOST_QUESTIONS = 20


class Pen(Resource):
    barn: str = Field(examples=["home"])
    id: str = Field(examples=["heifers"])
    name: str = Field(examples=["Heifers"])
    watched: bool
    """False for a pen that no camera has any more, and whose heats or budgets are kept."""


class Choice(Resource):
    pen: str = Field(examples=["north"])
    camera: str = Field(examples=["north"])
    """One that sees it."""


class Question(Resource):
    barn: str = Field(examples=["home"])
    camera: str = Field(examples=["south"])
    choices: list[Choice]


class WholePicture(Body):
    pen: Id
    """A pen that another camera of the barn sees, or the camera's id for a pen of its own."""


@router.get("/pens")
def list_pens(caller: Viewer, barn: Id | None = None) -> Page[Pen]:
    """Those that are watched come first."""
    with caller.read() as context:
        barns = caller.barns(context, barn)
        watched = [(each, pen) for each in barns for pen in context.pens(each)]
        former = sorted(pens.with_history(context, barns).difference(watched))
        return Page(
            items=[
                Pen(barn=its_barn, id=pen, name=context.pen_name(its_barn, pen), watched=is_watched)
                for some, is_watched in ((watched, True), (former, False))
                for its_barn, pen in some
            ]
        )


@router.get("/pens/questions")
def list_pen_questions(caller: Viewer, barn: Id | None = None) -> Page[Question]:
    """The first 20 cameras of which nobody has said whether they see the same pen as another."""
    with caller.read() as context:
        without_pictures = boxes.not_installed(context)
        questions = (
            Question(
                barn=each,
                camera=camera.id,
                choices=[Choice(pen=pen, camera=other) for pen, other in choices.items()],
            )
            for each in caller.barns(context, barn)
            if each not in without_pictures
            for camera in context.cameras(each)
            if (choices := pens.may_share(context.cameras(each), camera))
        )
        return Page(items=list(islice(questions, _MOST_QUESTIONS)))


@router.put("/cameras/{barn}/{camera}/pen", status_code=204)
def say_which_pen(caller: Farmer, barn: Id, camera: Id, whole: WholePicture) -> None:
    """For a camera with no pens drawn. Its present heats join those of that pen."""
    if caller.camera(barn, camera).scene.pens:
        raise InputError("this camera has pens of its own; give one the name of the other camera's")
    with caller.read() as context:
        others = {p for each in context.cameras(barn) if each.id != camera for p in pens_of(each)}
    if whole.pen not in {camera, *others}:
        raise InputError("pen: no other camera of this barn sees such a pen")
    camera_file.save_pen(caller.site, barn, camera, whole.pen)
    if whole.pen != camera and camera not in others:
        with caller.site.write() as context:
            pens.join(context, barn, camera, whole.pen)
