"""When a camera was watching, and when it was not."""

from collections import deque
from collections.abc import Iterable, Sequence
from heapq import heappop_max, heappush_max
from itertools import pairwise

from sqlalchemy import select

from byre_notify.storage.context import Context, pens_of
from byre_notify.storage.database import listed
from byre_notify.storage.tables import SILENT_S, FootageRow, SpanRow
from byre_notify.units import HOUR_S
from byre_shared.clock import EARLIEST_S

#: Start, end and state.
type Stretch = tuple[float, float, str]
#: A heat is uncertain if its pen went unwatched for this long, within the lookback before it.
_UNWATCHED_S = 15 * 60
LOOKBACK_S = 4 * HOUR_S
#: Unexplained time this near to some trouble is put down to it, as heartbeats are far apart.
_NEAR_S = 60


def timeline(
    context: Context, barn: str, camera: str, start_s: float, end_s: float
) -> list[Stretch]:
    """The whole period in order, as `offline` where nothing was heard.

    Only time that a status vouches for is `watching`, and the last moments, of which word is due.
    """
    spans = context.session.execute(
        select(SpanRow.start_s, SpanRow.end_s, SpanRow.state)
        .filter_by(barn=barn, camera=camera)
        .where(SpanRow.end_s > start_s - SILENT_S, SpanRow.start_s < end_s + SILENT_S)
        # Trouble is dated back to when it began, so of two that overlap the later one holds.
        .order_by(SpanRow.start_s, SpanRow.state != "watching")
    ).all()
    known = [(from_s, to_s, state) for from_s, to_s, state in spans]
    near = [(a - _NEAR_S, b + _NEAR_S, state) for a, b, state in known if state != "watching"]
    layers = [(start_s, end_s, "offline"), *near, *_ongoing(known, context.now_s), *known]
    return tiled(layers, start_s, end_s)


def _ongoing(spans: Iterable[Stretch], now_s: float) -> list[Stretch]:
    """The latest state, up to now, unless its next heartbeat is overdue."""
    recent = [(to_s, state) for _, to_s, state in spans if now_s - SILENT_S <= to_s <= now_s]
    return [(to_s, now_s, state) for to_s, state in sorted(recent)[-1:]]


def tiled(layers: Sequence[Stretch], start_s: float, end_s: float) -> list[Stretch]:
    """At each moment, the state of the last of `layers` that covers it. The first covers all."""
    edges = {t_s for layer in layers for t_s in layer[:2] if start_s <= t_s <= end_s}
    to_begin = deque(sorted(range(len(layers)), key=lambda n: layers[n][0]))
    begun: list[int] = []
    stretches: list[Stretch] = []
    for from_s, to_s in pairwise(sorted(edges)):
        while to_begin and layers[to_begin[0]][0] <= from_s:
            heappush_max(begun, to_begin.popleft())
        while layers[begun[0]][1] <= from_s:
            heappop_max(begun)
        state = layers[begun[0]][2]
        goes_on = stretches and stretches[-1][2] == state
        stretches.append((stretches.pop()[0] if goes_on else from_s, to_s, state))
    return stretches


def false_pictures(
    context: Context, cameras: Iterable[tuple[str, str]], since_s: float
) -> list[SpanRow]:
    """The spans in which frames were analysed that did not show the pen as it was."""
    wanted = listed([SpanRow.barn, SpanRow.camera], cameras)
    found = select(SpanRow).where(
        SpanRow.barn == wanted.c.barn,
        SpanRow.camera == wanted.c.camera,
        SpanRow.end_s > since_s,
        SpanRow.state.not_in(["watching", "offline", "stalled", "moving"]),
    )
    return list(context.session.scalars(found))


def last_watched_s(
    context: Context, barn: str, cameras: Iterable[str], before_s: float
) -> float | None:
    """The last moment up to `before_s` that any of them watched, by a clock that had been set."""
    latest = (
        select(SpanRow.end_s)
        .filter_by(barn=barn, state="watching")
        .where(SpanRow.start_s < before_s, SpanRow.end_s.between(EARLIEST_S, context.now_s))
        .order_by(SpanRow.end_s.desc())
        .limit(1)
    )
    ends_s = (context.session.scalar(latest.filter_by(camera=camera)) for camera in cameras)
    return max((min(end_s, before_s) for end_s in ends_s if end_s is not None), default=None)


def watched_s(stretches: Iterable[Stretch]) -> float:
    """The time in which at least one of the stretches is `watching`."""
    total_s, reached_s = 0.0, 0.0
    for start_s, end_s, state in sorted(stretches):
        if state == "watching" and end_s > reached_s:
            total_s += end_s - max(start_s, reached_s)
            reached_s = end_s
    return total_s


def blind_before(context: Context, barn: str, pen: str, t_s: float) -> bool:
    stretches = [
        stretch
        for camera in context.cameras(barn)
        if pen in pens_of(camera)
        for stretch in timeline(context, barn, camera.id, t_s - LOOKBACK_S, t_s)
    ]
    return LOOKBACK_S - watched_s(stretches) > _UNWATCHED_S


def unrecorded_before(context: Context, barn: str, pen: str, t_s: float) -> bool:
    """As `blind_before`, for a heat that was imported."""
    from_s, row = t_s - LOOKBACK_S, FootageRow
    found = select(row).filter_by(barn=barn, pen=pen).where(row.start_s < t_s, row.end_s > from_s)
    stretches = [
        (max(each.start_s, from_s), min(each.end_s, t_s), "watching")
        for each in context.session.scalars(found)
    ]
    return LOOKBACK_S - watched_s(stretches) > _UNWATCHED_S
