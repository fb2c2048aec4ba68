"""After a restart, says once how long each of this box's barns went unwatched."""

from datetime import datetime

from sqlalchemy import func, select

from byre_notify.cameras import coverage
from byre_notify.storage import outbox
from byre_notify.storage.context import Context
from byre_notify.storage.outbox import About
from byre_notify.storage.resources import Resource, utc
from byre_notify.storage.site import Site
from byre_notify.storage.tables import SpanRow, TurnRow
from byre_notify.units import HOUR_S, lasting
from byre_shared.config import Barn

#: A box with no clock battery learns how long it was off only when its clock is set.
_NEWS_FOR_S = HOUR_S
#: The other services may be watching this long before notify has started.
_HEAD_START_S = 600
#: If no camera watches by then, people hear of the time so far.
_PATIENCE_S = 300


class Unwatched(Resource):
    barn: str
    start: datetime
    end: datetime | None
    """Null if no camera is watching yet."""
    unwatched_s: int


def tell(site: Site, running_s: float, listening_since_s: float) -> None:
    """Call every few seconds. notify has been running for `running_s`, whatever the clock says."""
    if running_s > _NEWS_FOR_S:
        return
    for barn in (each for each in site.config.barns if not each.remote):
        with site.read() as context:
            news = _news(context, barn, context.now_s - running_s)
        if news and (news.end or site.clock() - listening_since_s >= _PATIENCE_S):
            _tell_once(site, barn, news)


def _news(context: Context, barn: Barn, started_s: float) -> Unwatched | None:
    """None at a first start, after a blip, and if the cameras went on without notify."""
    resumed_s = context.session.scalar(
        select(func.min(SpanRow.start_s))
        .filter_by(barn=barn.id, state="watching")
        .where(SpanRow.camera.in_([camera.id for camera in barn.cameras]))
        .where(SpanRow.end_s.between(started_s, context.now_s))
    )
    end_s = resumed_s or context.now_s
    if end_s < started_s - _HEAD_START_S:
        return None
    start_s = coverage.last_watched_s(context, barn.id, [c.id for c in barn.cameras], end_s)
    if start_s is None or end_s - start_s < context.alerts.camera_down_s:
        return None
    end = utc(resumed_s) if resumed_s else None
    return Unwatched(barn=barn.id, start=utc(start_s), end=end, unwatched_s=round(end_s - start_s))


def _tell_once(site: Site, barn: Barn, news: Unwatched) -> None:
    name, start_s = f"unwatched {barn.id}", news.start.timestamp()
    with site.write() as context:
        told = context.session.get(TurnRow, name)
        if told is not None and told.next_s == start_s:
            return
        context.session.merge(TurnRow(name=name, next_s=start_s))
        about = About("camera", barn.id, context.pens(barn.id))
        outbox.publish(context, about, "barn.unwatched", news)
        outbox.tell(context, about, _words(context, news))


def _words(context: Context, news: Unwatched) -> str:
    since, long = context.clock(news.barn, news.start.timestamp()), lasting(news.unwatched_s)
    if news.end is None:
        return (
            f"Byre has restarted, and no camera is watching yet. The barn has been unwatched for "
            f"{long}, since {since}."
        )
    until = context.clock(news.barn, news.end.timestamp())
    return (
        f"Byre has restarted, and is watching again. The barn went unwatched for {long}, from "
        f"{since} to {until}, so look for heats that it missed."
    )
