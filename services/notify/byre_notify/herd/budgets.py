"""Time budgets by the hour, and whether a pen has left its own norm."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from statistics import median
from typing import Literal

from pydantic import Field
from sqlalchemy import select

from byre_notify.cameras import coverage
from byre_notify.storage import outbox
from byre_notify.storage.context import Context
from byre_notify.storage.database import preload, take_turn
from byre_notify.storage.outbox import About
from byre_notify.storage.resources import Period, Resource, place_names, utc
from byre_notify.storage.tables import BudgetRow
from byre_notify.units import HOUR_S
from byre_shared.messages import TimeBudget

_SUMS = (
    "watched_s",
    "lying_cow_s",
    "standing_cow_s",
    "moving_cow_s",
    "unknown_cow_s",
    "distance_m",
    "lying_bouts",
)
Measure = Literal["lying_share", "metres_per_cow_hour"]
#: Postures have a figure if they were known for this share of the cows' time, with this many cows
#: in view on average. With fewer, one trough that is taken for a lying cow would decide it.
_LEAST_KNOWN_SHARE, _FEWEST_COWS = 0.5, 3
#: Three hours at once, since feeding or milking an hour late is no news.
_WINDOW_H = 3
_NORM_DAYS, _FEWEST_NORM_DAYS = 14, 5
#: A window counts if this share of it was watched, with a cow in view on average.
_WATCHED_SHARE = 0.7
#: Unusual is this many robust standard deviations from the median, and at least 20 points of
#: lying share or half the usual distance, since a few days can happen to agree closely.
_DEVIATIONS = 4
_LEAST_LYING_CHANGE, _LEAST_WALKING_CHANGE, _LEAST_METRES = 0.2, 0.5, 10
_REPEAT_S = 12 * HOUR_S
#: Times that differ by less are the same, but for rounding.
_SLACK_S = 0.01


class Budget(Resource):
    """A pen's hour. The measures are null where it was not watched, or no cow was in view."""

    start: datetime
    watched_s: float = Field(examples=[3600])
    animals: float | None = Field(examples=[11.6])
    """In view, on average."""
    lying_share: float | None = Field(examples=[0.52])
    """The three shares are of the cows in view, while their posture was known. They are null with
    under three cows in view, or if `posture_known_share` is under a half."""
    standing_share: float | None = Field(examples=[0.41])
    moving_share: float | None = Field(examples=[0.07])
    posture_known_share: float | None = Field(examples=[0.93])
    """Of the time of the cows in view. It is 0 unless the camera looks down from overhead."""
    distance_m: float = Field(examples=[640])
    """All cows together."""
    metres_per_cow_hour: float | None = Field(examples=[55])
    lying_bouts: int | None = Field(examples=[5])
    """Null where cows were in view and the shares are null."""


class Unusual(Resource):
    barn: str
    pen: str
    barn_name: str
    pen_name: str
    period: Period
    measure: Measure
    value: float
    usual: float


def record(context: Context, budgets: Sequence[TimeBudget], *, imported: bool = False) -> None:
    budgets = _of_true_pictures(context, budgets)
    keys = [(b.barn, b.pen, int(b.start_s // HOUR_S) * HOUR_S, b.camera) for b in budgets]
    preload(context.session, BudgetRow, keys)
    for budget, key in zip(budgets, keys, strict=True):
        row = context.session.get(BudgetRow, key)
        if row is None:
            row = BudgetRow(minutes=0, parts=[], **dict.fromkeys(_SUMS, 0))
            row.barn, row.pen, row.hour_s, row.camera = key
            context.session.add(row)
        if _book(row, budget):
            row.imported_s = context.now_s if imported else row.imported_s
            for name in _SUMS:
                setattr(row, name, getattr(row, name) + getattr(budget, name))


def _overlaps(budget: TimeBudget, start_s: float, end_s: float) -> bool:
    return min(budget.start_s + budget.watched_s, end_s) - max(budget.start_s, start_s) > _SLACK_S


def _of_true_pictures(context: Context, budgets: Sequence[TimeBudget]) -> list[TimeBudget]:
    """In a frozen or covered picture every cow seems to lie still. A budget comes after its minute,
    and so after word of such trouble, unless that began in its last seconds."""
    if not budgets:
        return []
    cameras, since_s = ((b.barn, b.camera) for b in budgets), min(b.start_s for b in budgets)
    spans = defaultdict(list)
    for span in coverage.false_pictures(context, cameras, since_s):
        spans[span.barn, span.camera].append((span.start_s, span.end_s))
    return [b for b in budgets if not any(_overlaps(b, *each) for each in spans[b.barn, b.camera])]


def _book(row: BudgetRow, budget: TimeBudget) -> bool:
    """Notes the budget's time in its hour. False if some of that is there already."""
    minute = 1 << int(budget.start_s // 60) % 60
    if row.minutes & minute or any(_overlaps(budget, *part) for part in row.parts):
        return False
    if budget.watched_s >= 60 - _SLACK_S:
        row.minutes |= minute
    else:
        row.parts = [*row.parts, [budget.start_s, budget.start_s + budget.watched_s]]
    return True


def _cow_s(row: BudgetRow) -> float:
    return row.lying_cow_s + row.standing_cow_s + row.moving_cow_s + row.unknown_cow_s


def _tells_postures(row: BudgetRow) -> bool:
    cow_s = _cow_s(row)
    enough_cows = cow_s > 0 and cow_s >= _FEWEST_COWS * row.watched_s
    return enough_cows and cow_s - row.unknown_cow_s >= _LEAST_KNOWN_SHARE * cow_s


def best_views(rows: Iterable[BudgetRow]) -> dict[tuple[str, str], dict[int, BudgetRow]]:
    """By barn and pen, then hour: one camera, so that no cow counts twice.

    It is the one that saw most, of those that tell postures if there are any.
    """
    best: dict[tuple[str, str], dict[int, BudgetRow]] = defaultdict(dict)
    for row in sorted(rows, key=lambda r: (_tells_postures(r), _cow_s(r), r.watched_s, r.camera)):
        best[row.barn, row.pen][row.hour_s] = row
    return best


def total(start_s: float, rows: Sequence[BudgetRow]) -> Budget:
    sums = BudgetRow(**{name: sum(getattr(row, name) for row in rows) for name in _SUMS})
    known_s = _cow_s(sums) - sums.unknown_cow_s
    judged_s = known_s if _tells_postures(sums) else 0

    def ratio(part: float, whole: float) -> float | None:
        return round(part / whole, 4) if whole > 0 else None

    return Budget(
        start=utc(start_s),
        watched_s=round(sums.watched_s, 1),
        animals=ratio(_cow_s(sums), sums.watched_s),
        lying_share=ratio(sums.lying_cow_s, judged_s),
        standing_share=ratio(sums.standing_cow_s, judged_s),
        moving_share=ratio(sums.moving_cow_s, judged_s),
        posture_known_share=ratio(known_s, _cow_s(sums)),
        distance_m=round(sums.distance_m, 1),
        metres_per_cow_hour=ratio(sums.distance_m * HOUR_S, _cow_s(sums)),
        lying_bouts=sums.lying_bouts if judged_s or not _cow_s(sums) else None,
    )


def hourly(context: Context, barn: str, pen: str, start_s: float, end_s: float) -> list[Budget]:
    """Every hour of the period, watched or not."""
    hours = range(int(start_s // HOUR_S) * HOUR_S, int(end_s), HOUR_S)
    found = select(BudgetRow).filter_by(barn=barn, pen=pen)
    rows = context.session.scalars(found.where(BudgetRow.hour_s.between(hours.start, hours.stop)))
    best = best_views(rows)[barn, pen]
    return [total(hour_s, [best[hour_s]] if hour_s in best else []) for hour_s in hours]


def check_norms(context: Context, barn: str) -> None:
    """Holds the last whole hours against the same hours, by the barn's clock, of earlier days."""
    end = context.local(barn, context.now_s // HOUR_S * HOUR_S)
    ends_s = [int((end - timedelta(days=days)).timestamp()) for days in range(_NORM_DAYS + 1)]
    windows = [range(end_s - _WINDOW_H * HOUR_S, end_s, HOUR_S) for end_s in ends_s]
    wanted = BudgetRow.hour_s.in_([hour_s for window in windows for hour_s in window])
    live = select(BudgetRow).filter_by(barn=barn, imported_s=None)
    rows = context.session.scalars(live.where(wanted))
    for (_, pen), best in best_views(rows).items():
        today, *before = (total(w.start, [best[h] for h in w if h in best]) for w in windows)
        period = Period(start=today.start, end=utc(ends_s[0]))
        for measure in ("lying_share", "metres_per_cow_hour"):
            value = _measured(today, measure)
            past = [each for day in before if (each := _measured(day, measure)) is not None]
            if value is not None and _is_unusual(value, past, measure):
                unusual = Unusual(
                    barn=barn,
                    pen=pen,
                    **place_names(context, barn, pen),
                    period=period,
                    measure=measure,
                    value=value,
                    usual=median(past),
                )
                _tell(context, unusual)


def _measured(window: Budget, measure: Measure) -> float | None:
    seen = window.watched_s >= _WATCHED_SHARE * _WINDOW_H * HOUR_S and (window.animals or 0) >= 1
    return getattr(window, measure) if seen else None


def _is_unusual(value: float, past: list[float], measure: Measure) -> bool:
    if len(past) < _FEWEST_NORM_DAYS:
        return False
    usual = median(past)
    deviation = 1.4826 * median(abs(each - usual) for each in past)
    least = max(_LEAST_WALKING_CHANGE * usual, _LEAST_METRES)
    least = _LEAST_LYING_CHANGE if measure == "lying_share" else least
    return abs(value - usual) > max(_DEVIATIONS * deviation, least)


def _tell(context: Context, unusual: Unusual) -> None:
    name = f"norm/{unusual.barn}/{unusual.pen}/{unusual.measure}"
    if not take_turn(context.session, name, context.now_s, _REPEAT_S):
        return
    about = About("herd", unusual.barn, [unusual.pen])
    outbox.publish(context, about, "herd.unusual", unusual)
    more = "more" if unusual.value > unusual.usual else "less"
    if unusual.measure == "lying_share":
        what = (
            f"lie {more} than usual: {unusual.value:.0%} of the time, against {unusual.usual:.0%}"
        )
    else:
        what = (
            f"walk {more} than usual: {unusual.value:.0f} m an hour, against {unusual.usual:.0f} m"
        )
    since = context.clock(unusual.barn, unusual.period.start.timestamp())
    outbox.tell(context, about, f"Cows in {unusual.pen_name} {what} (since {since}).")
