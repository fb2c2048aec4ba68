"""Takes in what was found in recordings, beside what was seen live.

All of it is marked as imported. That keeps it out of every message, and keeps its mounts out of
live heats, whose first mount must still alert.
"""

from bisect import bisect_right
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from sqlalchemy import exists, func, select

from byre_notify.cameras.coverage import Stretch, tiled
from byre_notify.herd import budgets, events, heats
from byre_notify.herd.grouping import CAMERA_SKEW_S
from byre_notify.storage.context import Context
from byre_notify.storage.tables import EventRow, FootageRow, SpanRow
from byre_shared.messages import ClipResult, Event, TimeBudget
from byre_shared.same_event import same_event

type Period = tuple[float, float]
#: Two analyses of the same files may place them this differently.
_SHIFT_S = 1.0
_LONGEST_MOUNT_S = 120


class Watched(NamedTuple):
    """Some of the time that one camera's recordings show."""

    barn: str
    camera: str
    pens: Sequence[str]
    periods: Sequence[Period]


def add_time(
    context: Context,
    watched: Watched,
    routine: Sequence[Event] = (),
    minutes: Sequence[TimeBudget] = (),
) -> float:
    """With its events other than mounts, and its budgets. Returns the seconds that were new."""
    if not watched.periods:
        return 0
    stretches = _stretches(context, watched)

    def is_new(start_s: float, end_s: float) -> bool:
        at = bisect_right(stretches, (start_s + end_s) / 2, key=itemgetter(0))
        return stretches[max(at - 1, 0)][2] != "known"

    events.record(context, [e for e in routine if is_new(e.start_s, e.end_s)], imported=True)
    unseen = [each for each in minutes if is_new(each.start_s, each.start_s + each.watched_s)]
    budgets.record(context, unseen, imported=True)
    new = [(a, b) for a, b, state in stretches if state == "new" and b - a > _SHIFT_S]
    for period in new:
        _note(context, watched, period)
    if new:
        heats.recheck_coverage(context, watched.barn, new[0][0], new[-1][1], imported=True)
    return sum(end_s - start_s for start_s, end_s in new)


def _stretches(context: Context, watched: Watched) -> list[Stretch]:
    """The time as `unwatched`, `new`, or `known` if it was watched live or imported before."""
    start_s, end_s = min(watched.periods)[0], max(end_s for _, end_s in watched.periods)
    layers = [(start_s, end_s, "unwatched"), *((a, b, "new") for a, b in watched.periods)]
    for table, condition in ((FootageRow, {}), (SpanRow, {"state": "watching"})):
        known = select(table.start_s, table.end_s).where(
            table.end_s > start_s, table.start_s < end_s
        )
        known = known.filter_by(barn=watched.barn, camera=watched.camera, **condition)
        layers += [(a, b, "known") for a, b in context.session.execute(known)]
    return tiled(layers, start_s, end_s) or [(start_s, end_s, "unwatched")]


def _note(context: Context, watched: Watched, period: Period) -> None:
    start_s, end_s = period
    for pen in watched.pens:
        place = {"barn": watched.barn, "pen": pen, "camera": watched.camera}
        going_on = select(FootageRow).filter_by(**place)
        going_on = going_on.where(FootageRow.end_s.between(start_s - _SHIFT_S, start_s))
        row = context.session.scalar(going_on) or FootageRow(**place, start_s=start_s)
        row.end_s = end_s
        context.session.add(row)


def is_known(context: Context, mount: Event) -> bool:
    """Whether this mount or near miss was imported before, or Byre was there to see it live.

    A recorder's clock is seldom Byre's, so all that falls in a time watched live is left out.
    """
    watching = exists().where(
        *(SpanRow.barn == mount.barn, SpanRow.camera == mount.camera, SpanRow.state == "watching"),
        *(SpanRow.start_s <= mount.start_s, SpanRow.end_s >= mount.end_s),
    )
    if context.session.scalar(select(watching)):
        return True
    nearby = select(EventRow).filter_by(barn=mount.barn, action="mounting")
    nearby = nearby.where(
        EventRow.start_s.between(mount.start_s - _LONGEST_MOUNT_S, mount.end_s + CAMERA_SKEW_S),
        EventRow.end_s >= mount.start_s - CAMERA_SKEW_S,
    )
    return any(_stands_for(row, mount) for row in context.session.scalars(nearby))


def _stands_for(row: EventRow, mount: Event) -> bool:
    if row.imported_s is None:
        return row.camera == mount.camera or (row.pen == mount.pen and row.is_mount)
    is_outranked = row.near_miss and row.verdict == "unreviewed" and not mount.near_miss
    return row.camera == mount.camera and same_event(row, mount) and not is_outranked


def add_mount(context: Context, mount: Event, clip: ClipResult | None) -> None:
    """Call it in order of time, since a mount's coat is held against those before it."""
    if clip:
        events.record_clip(context, clip)
    events.record(context, [mount], imported=True)


def pens(context: Context, barn: str) -> Sequence[str]:
    return context.session.scalars(select(FootageRow.pen).filter_by(barn=barn).distinct()).all()


class Total(NamedTuple):
    barn: str
    pen: str
    camera: str
    start_s: float
    end_s: float
    watched_s: float


def totals(context: Context, barns: Sequence[str]) -> list[Total]:
    row = FootageRow
    place = row.barn, row.pen, row.camera
    sums = func.min(row.start_s), func.max(row.end_s), func.sum(row.end_s - row.start_s)
    found = select(*place, *sums).where(row.barn.in_(barns)).group_by(*place).order_by(*place)
    return [Total(*each) for each in context.session.execute(found)]
