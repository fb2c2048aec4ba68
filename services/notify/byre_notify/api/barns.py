"""Barns at a glance: today's summary, cameras and their coverage, and time budgets."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field
from sqlalchemy import select

from byre_notify.alerts import receivers
from byre_notify.api.callers import Caller, Viewer, not_found
from byre_notify.api.shapes import Body, Page
from byre_notify.cameras import coverage
from byre_notify.herd import budgets, footage, hints, todo
from byre_notify.storage import boxes, search
from byre_notify.storage.context import Context
from byre_notify.storage.resources import (
    Camera,
    Cow,
    Heat,
    Hint,
    Period,
    Resource,
    show_camera,
    show_cow,
    show_heat,
    show_hint,
    utc,
)
from byre_notify.storage.search import EventFilter, HeatFilter, HintFilter, Moment
from byre_notify.storage.tables import CameraRow, CowRow, HeatRow, HintRow
from byre_notify.units import DAY_S
from byre_shared.config.base import Id
from byre_shared.errors import InputError
from byre_shared.messages import CameraState

router = APIRouter(tags=["Barns"])

_LONGEST_PERIOD_DAYS = 62
_MOST_LISTED = 200
_NOT_INSTALLED = {"state": "not_installed", "since": None, "detail": ""}


class Barn(Resource):
    id: str = Field(examples=["home"])
    name: str = Field(examples=["Home farm"])
    timezone: str = Field(examples=["Europe/Dublin"])
    pens: list[str] = Field(examples=[["heifers", "milkers"]])
    pen_names: dict[str, str] = Field(examples=[{"heifers": "Heifers"}])
    camera_names: dict[str, str] = Field(examples=[{"north": "North wall"}])


class Me(Resource):
    role: str = Field(examples=["farmer"])
    barns: list[Barn]


class Summary(Resource):
    now: datetime
    heats: list[Heat]
    """Open, or with time left to inseminate. At most 200, the pressing first and the held last."""
    hints: list[Hint]
    """Those of the last day that await a verdict, in pens with no mount since. At most 200."""
    returns: list[Heat]
    """Past heats whose cow is due again now or within two days. At most 200."""
    checks: list[Cow]
    """Due a pregnancy check, or recorded as pregnant and seen in heat since. At most 200."""
    no_heat: list[Cow]
    """Calved long ago, with no heat seen since. At most 200."""
    cameras: int
    """Of the barns that are installed."""
    cameras_in_trouble: list[Camera]
    not_installed: list[str]
    """Remote barns whose box has never called, and which are therefore not watched."""
    nobody_told: list[str]
    """Barns that have cameras, and whose heats reach no recipient and no webhook."""
    to_review: int
    """Mounts of the last week that wait for review. `/events/count` counts older ones too."""


class Stretch(Period):
    state: CameraState


class Coverage(Resource):
    watched_share: float = Field(examples=[0.98])
    stretches: list[Stretch]


class Footage(Period):
    """What has been imported from one camera's recordings of one pen."""

    barn: str = Field(examples=["home"])
    pen: str = Field(examples=["heifers"])
    camera: str = Field(examples=["north"])
    watched_s: float = Field(examples=[590400])


class PeriodQuery(Body):
    since: Moment | None = None
    """By default, a day before `until`."""
    until: Moment | None = None
    """By default, now."""

    def seconds(self, now_s: float) -> tuple[float, float]:
        end_s = min(self.until.timestamp(), now_s) if self.until else now_s
        start_s = self.since.timestamp() if self.since else end_s - DAY_S
        if not 0 < end_s - start_s <= _LONGEST_PERIOD_DAYS * DAY_S:
            raise InputError(
                f"since: give a past time at most {_LONGEST_PERIOD_DAYS} days before until"
            )
        return start_s, end_s


class BudgetQuery(PeriodQuery):
    barn: Id
    pen: Id


def _cameras(caller: Caller, context: Context, only: str | None) -> list[Camera]:
    barns = caller.barns(context, only)
    found = context.session.scalars(select(CameraRow).where(CameraRow.barn.in_(barns)))
    rows = {(row.barn, row.camera): row for row in found}
    shown = (
        show_camera(context, barn, camera.id, rows.get((barn, camera.id)))
        for barn in barns
        for camera in context.cameras(barn)
    )
    awaited = boxes.not_installed(context)
    return [c.model_copy(update=_NOT_INSTALLED) if c.barn in awaited else c for c in shown]


def _barn(context: Context, barn: str) -> Barn:
    return Barn(
        id=barn,
        name=context.barn_name(barn),
        timezone=context.zone(barn).key,
        pens=sorted({*context.pens(barn), *footage.pens(context, barn)}),
        pen_names=context.names(barn).pens,
        camera_names=context.names(barn).cameras,
    )


def _hints(caller: Caller, context: Context, barn: str | None) -> list[Hint]:
    fresh = HintFilter(barn=barn, since=utc(context.now_s - hints.FRESH_S))
    found = select(HintRow).where(*fresh.everywhere(context, caller.access))
    rows = context.session.scalars(found.order_by(HintRow.last_s.desc()).limit(_MOST_LISTED)).all()
    return [show_hint(context, row) for row in rows if hints.to_look_at(context, row)]


@router.get("/me")
def get_me(caller: Viewer) -> Me:
    """The token's role, and the barns that it may see."""
    with caller.read() as context:
        barns = [_barn(context, barn) for barn in caller.barns(context)]
    return Me(role=caller.access.role, barns=barns)


@router.get("/summary")
def get_summary(caller: Viewer, barn: Id | None = None) -> Summary:
    """What needs doing today."""
    with caller.read() as context:
        barns = HeatFilter(barn=barn).barns(context, caller.access)

        def heats(rows: list[HeatRow]) -> list[Heat]:
            return [show_heat(context, row) for row in rows[:_MOST_LISTED]]

        def cows(rows: list[CowRow]) -> list[Cow]:
            return [show_cow(context, row) for row in rows[:_MOST_LISTED]]

        waiting = EventFilter(barn=barn, waiting=True, since=utc(context.now_s - 7 * DAY_S))
        cameras = [c for c in _cameras(caller, context, barn) if c.state != "not_installed"]
        return Summary(
            now=utc(context.now_s),
            heats=heats(todo.in_heat(context, barns)),
            hints=_hints(caller, context, barn),
            returns=heats(todo.due_back(context, barns)),
            checks=cows(todo.checks(context, barns)),
            no_heat=cows(todo.no_heat(context, barns)),
            cameras=len(cameras),
            cameras_in_trouble=[c for c in cameras if c.state not in ("watching", "starting")],
            not_installed=sorted(boxes.not_installed(context) & {*caller.barns(context, barn)}),
            nobody_told=[
                each
                for each in sorted({camera.barn for camera in cameras})
                if not receivers.anyone_hears_of_heats(context, each)
            ],
            to_review=search.count(context, caller.access, waiting),
        )


@router.get("/cameras")
def list_cameras(caller: Viewer, barn: Id | None = None) -> Page[Camera]:
    with caller.read() as context:
        return Page(items=_cameras(caller, context, barn))


@router.get("/cameras/{barn}/{camera}/coverage")
def get_coverage(
    caller: Viewer, barn: Id, camera: Id, period: Annotated[PeriodQuery, Query()]
) -> Coverage:
    """When the camera was watching. Time in which nothing was heard from it is `offline`."""
    caller.camera(barn, camera)
    with caller.read() as context:
        start_s, end_s = period.seconds(context.now_s)
        found = coverage.timeline(context, barn, camera, start_s, end_s)
    stretches = [{"start": utc(start), "end": utc(end), "state": s} for start, end, s in found]
    share = coverage.watched_s(found) / (end_s - start_s)
    return Coverage.model_validate({"watched_share": round(share, 4), "stretches": stretches})


@router.get("/footage")
def list_footage(caller: Viewer, barn: Id | None = None) -> Page[Footage]:
    """What `byre import` has brought in, also of cameras that are not in the config."""
    with caller.read() as context:
        found = footage.totals(context, caller.barns(context, barn))
    return Page(
        items=[
            Footage(start=utc(each.start_s), end=utc(each.end_s), **each._asdict())
            for each in found
        ]
    )


@router.get("/budgets")
def list_budgets(caller: Viewer, query: Annotated[BudgetQuery, Query()]) -> Page[budgets.Budget]:
    """A pen's time budget for each hour of a period, oldest first, unwatched hours included."""
    if not caller.access.sees(query.barn):
        raise not_found("barn")
    with caller.read() as context:
        return Page(
            items=budgets.hourly(context, query.barn, query.pen, *query.seconds(context.now_s))
        )
