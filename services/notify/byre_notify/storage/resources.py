"""Events, heats, cows, hints and cameras as the API, the webhooks and the live feed show them."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select

from byre_notify.storage import breeding
from byre_notify.storage.breeding import Hold, Status
from byre_notify.storage.context import Context, pens_of
from byre_notify.storage.tables import CameraRow, ClipRow, CowRow, EventRow, HeatRow, HintRow
from byre_notify.units import DAY_S
from byre_shared.arrays import Box, Size
from byre_shared.messages import Action, CameraState

Verdict = Literal["unreviewed", "right", "wrong"]
HeatState = Literal["suspected", "in_heat", "inseminated", "rejected"]
ClipState = Literal["pending", "ready", "failed", "deleted"]
#: A clip that has not come this long after its event is not coming.
_CLIP_OVERDUE_S = DAY_S
NOTHING_HEARD = "nothing has been heard from it"


def utc(t_s: float) -> datetime:
    return datetime.fromtimestamp(round(t_s, 3), UTC)


class Resource(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Period(Resource):
    start: datetime = Field(examples=["2026-03-14T07:12:09Z"])
    end: datetime = Field(examples=["2026-03-14T15:12:09Z"])


class Clip(Resource):
    state: ClipState
    started_at: datetime | None = None
    """When its first frame was captured."""
    duration_s: float | None = Field(None, examples=[14.2])
    marked: Literal["cow", "pair"] | None = None
    """What the close-up marks: the cow underneath, or both where they can't be told apart."""
    error: str | None = None


class Event(Resource):
    id: str = Field(examples=["5f0c9a7d31e24b86"])
    barn: str = Field(examples=["home"])
    camera: str = Field(examples=["north"])
    pen: str = Field(examples=["heifers"])
    barn_name: str = Field(examples=["Home farm"])
    camera_name: str = Field(examples=["North wall"])
    pen_name: str = Field(examples=["Heifers"])
    action: Action
    confidence: float = Field(examples=[0.94])
    started_at: datetime = Field(examples=["2026-03-14T03:12:09Z"])
    ended_at: datetime = Field(examples=["2026-03-14T03:12:14Z"])
    box_xyxy: Box = Field(examples=[[412, 180, 640, 395]])
    """In the camera's own pixels."""
    source_size: Size = Field(examples=[[1280, 720]])
    model: str
    near_miss: bool
    """Too doubtful to alert on, and not confirmed since."""
    stood: bool | None
    """Whether the lower cow stood for the mount; null where that is not known."""
    verdict: Verdict | None
    """Null unless the action is `mounting`."""
    actual_action: Action | None
    heat_id: str | None
    cow: str | None = Field(examples=["412"])
    """The number that the farmer gave this mount. Its heat may have one without that."""
    cow_id: str | None
    same_as: str | None
    """Where several cameras saw the mount, the event that stands for it."""
    imported: bool
    """It comes from recordings, through `byre import`."""
    clip: Clip | None
    clip_url: str | None
    """Signed, so it needs no token. It answers 202 until the clip is ready."""
    snapshot_url: str | None
    close_up_url: str | None


class Heat(Resource):
    id: str = Field(examples=["heat_8c1d52e07ab94f36d210"])
    barn: str = Field(examples=["home"])
    pen: str = Field(examples=["heifers"])
    barn_name: str = Field(examples=["Home farm"])
    pen_name: str = Field(examples=["Heifers"])
    state: HeatState
    open: bool
    """Whether new mounts still join it."""
    first_mount_at: datetime
    last_mount_at: datetime
    mounts: int = Field(examples=[6])
    """A mount that two cameras saw counts once."""
    standing_mounts: int = Field(examples=[5])
    by_hand: bool
    """The farmer entered it, so it needs no mount."""
    imported: bool
    """All of its mounts come from recordings."""
    insemination_window: Period
    hold: Hold | None
    """Why she must not be inseminated in this window."""
    hold_reason: str | None = Field(examples=["Cow 412 is not to be bred."])
    uncertain: bool
    """The pen went unwatched before the first mount, so the heat may have begun earlier."""
    cow: str | None = Field(examples=["412"])
    cow_id: str | None
    cow_name: str | None
    note: str | None
    decision: Literal["in_heat", "rejected"] | None
    inseminated_at: datetime | None
    expected_return: Period | None
    updated_at: datetime
    version: int
    """Counts the farmer's changes. Send it with a change to be told of a conflict."""


class Cow(Resource):
    """Her times are those since she last calved."""

    id: str = Field(examples=["cow_61d0b7e2c94a38f5d1aa"])
    barn: str = Field(examples=["home"])
    number: str = Field(examples=["412"])
    name: str | None = Field(examples=["Daisy"])
    pen: str | None = Field(examples=["heifers"])
    status: Status
    do_not_breed: bool
    gone: bool
    """She has left the herd."""
    calved_at: datetime | None
    last_heat_at: datetime | None
    inseminated_at: datetime | None
    checked_at: datetime | None
    expected_return: Period | None
    version: int


class Hint(Resource):
    """Near misses in one pen that are together worth a look."""

    id: str = Field(examples=["hint_3b7e09c1d24a85f6e017"])
    barn: str = Field(examples=["home"])
    pen: str = Field(examples=["heifers"])
    barn_name: str = Field(examples=["Home farm"])
    pen_name: str = Field(examples=["Heifers"])
    raised_at: datetime
    """When the near miss that made it began."""
    told_at: datetime | None
    """Null while it waits for the morning. It is withdrawn if it no longer holds by then."""
    events: list[Event]
    """One for each place, oldest first."""


class Camera(Resource):
    barn: str = Field(examples=["home"])
    id: str = Field(examples=["north"])
    barn_name: str = Field(examples=["Home farm"])
    name: str = Field(examples=["North wall"])
    pens: list[str] = Field(examples=[["heifers"]])
    state: CameraState | Literal["starting", "patchy", "not_installed"]
    since: datetime | None
    detail: str


def place_names(context: Context, barn: str, pen: str) -> dict[str, str]:
    return {"barn_name": context.barn_name(barn), "pen_name": context.pen_name(barn, pen)}


def show_events(context: Context, rows: Sequence[EventRow]) -> list[Event]:
    found = select(ClipRow).where(ClipRow.event_id.in_([row.id for row in rows]))
    clips = {(clip.barn, clip.event_id): clip for clip in context.session.scalars(found)}
    return [_show_event(context, row, clips.get((row.barn, row.id))) for row in rows]


def _show_clip(context: Context, row: EventRow, clip: ClipRow | None) -> Clip | None:
    if clip is not None:
        made = clip.state == "ready"
        times = {"started_at": utc(clip.start_s), "duration_s": clip.duration_s}
        shown = times | {"marked": "cow" if clip.cow_box else "pair"} if made else {}
        return Clip.model_validate({"state": clip.state, "error": clip.error, **shown})
    if row.action != "mounting":
        return None
    if context.now_s > row.end_s + _CLIP_OVERDUE_S:
        return Clip(state="failed", error="the clip never arrived")
    return Clip(state="pending")


def _show_event(context: Context, row: EventRow, stored: ClipRow | None) -> Event:
    clip = _show_clip(context, row, stored)
    linked = clip is not None and clip.state in ("pending", "ready")
    derived = {
        **place_names(context, row.barn, row.pen),
        "camera_name": context.camera_name(row.barn, row.camera),
        "started_at": utc(row.start_s),
        "ended_at": utc(row.end_s),
        "near_miss": row.near_miss and not row.is_mount,
        "cow": cow.number if (cow := context.cow(row.cow_id)) else None,
        "imported": row.imported_s is not None,
        "clip": clip,
        "clip_url": context.links.media(row.barn, row.id, "clip") if linked else None,
        "snapshot_url": context.links.media(row.barn, row.id, "snapshot") if linked else None,
        "close_up_url": context.links.media(row.barn, row.id, "close-up") if linked else None,
    }
    same = {name: getattr(row, name) for name in Event.model_fields if name not in derived}
    return Event.model_validate(same | derived)


def _period(span_s: tuple[float, float] | None) -> Period | None:
    return span_s and Period(start=utc(span_s[0]), end=utc(span_s[1]))


def _moment(t_s: float | None) -> datetime | None:
    return None if t_s is None else utc(t_s)


def show_heat(context: Context, row: HeatRow) -> Heat:
    cow, hold = context.cow(row.cow_id), breeding.hold(context, row)
    derived = {
        **place_names(context, row.barn, row.pen),
        "open": row.closes_s is not None and row.closes_s > context.now_s,
        "first_mount_at": utc(row.first_s),
        "last_mount_at": utc(row.last_s),
        "by_hand": row.seen_s is not None,
        "insemination_window": _period(breeding.window_s(context, row)),
        "hold": hold and hold.kind,
        "hold_reason": hold and hold.reason,
        "cow": cow and cow.number,
        "cow_name": cow and cow.name,
        "inseminated_at": _moment(row.inseminated_s),
        "expected_return": _period(breeding.return_s(context, row)),
        "updated_at": utc(row.updated_s),
    }
    same = {name: getattr(row, name) for name in Heat.model_fields if name not in derived}
    return Heat.model_validate(same | derived)


def show_cow(context: Context, row: CowRow) -> Cow:
    derived = {
        "status": breeding.status(context, row),
        "calved_at": _moment(row.calved_s),
        "last_heat_at": _moment(row.heat_s),
        "inseminated_at": _moment(row.inseminated_s),
        "checked_at": _moment(row.checked_s),
        "expected_return": _period(breeding.expected_return_s(context, row)),
    }
    same = {name: getattr(row, name) for name in Cow.model_fields if name not in derived}
    return Cow.model_validate(same | derived)


def events_of_hint(context: Context, row: HintRow) -> list[EventRow]:
    found = context.session.scalars(select(EventRow).where(EventRow.id.in_(row.event_ids)))
    return sorted((e for e in found if e.barn == row.barn), key=lambda event: event.start_s)


def show_hint(context: Context, row: HintRow) -> Hint:
    return Hint(
        id=row.id,
        barn=row.barn,
        pen=row.pen,
        **place_names(context, row.barn, row.pen),
        raised_at=utc(row.last_s),
        told_at=_moment(row.told_s),
        events=show_events(context, events_of_hint(context, row)),
    )


def show_camera(context: Context, barn: str, camera_id: str, row: CameraRow | None) -> Camera:
    camera = context.camera(barn, camera_id)
    shown = {"barn": barn, "id": camera_id, "pens": pens_of(camera) if camera else []}
    shown |= {"barn_name": context.barn_name(barn), "name": context.camera_name(barn, camera_id)}
    if row is None:
        return Camera.model_validate(shown | {"state": "starting", "since": None, "detail": ""})
    state, since_s, detail = row.state, row.since_s, row.detail
    # The row is not put right while Redis is down, or notify has only just started.
    if state == "watching" and row.is_silent(context.now_s):
        state, since_s, detail = "offline", row.heard_s, NOTHING_HEARD
    return Camera.model_validate(shown | {"state": state, "since": utc(since_s), "detail": detail})
