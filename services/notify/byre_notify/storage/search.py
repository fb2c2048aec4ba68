"""Lists of events and heats: filtered, held to a token's barns, and paged from the newest back."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, AwareDatetime, Field, StringConstraints
from sqlalchemy import ColumnElement, and_, bindparam, exists, false, func, or_, select, union
from sqlalchemy.orm import InstrumentedAttribute

from byre_notify.storage.breeding import cow_key
from byre_notify.storage.context import Context
from byre_notify.storage.resources import HeatState, Resource, Verdict
from byre_notify.storage.site import Site
from byre_notify.storage.tables import CameraRow, CowRow, EventRow, FootageRow, HeatRow, HintRow
from byre_notify.storage.tokens import Access
from byre_shared.config.base import Id
from byre_shared.errors import InputError
from byre_shared.messages import Action

#: Counting stops here, so that years of history cost no more.
MOST_COUNTED = 10_000
_EXPORT_PAGE = 1000
_END_OF_TIME_S = 1e18


def _in_range(moment: datetime) -> datetime:
    if not 1971 <= moment.year < 2200:
        raise ValueError("give a time between 1971 and 2200")
    return moment.astimezone(UTC)


Moment = Annotated[
    AwareDatetime, AfterValidator(_in_range), Field(examples=["2026-03-14T00:00:00Z"])
]
#: One line of text.
Line = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=64, pattern=r"^[^\x00-\x1f\x7f]*$")
]
Cursor = Annotated[str, StringConstraints(pattern=r"^[0-9]{1,10}\.[0-9]{1,20}~[a-z0-9_]{1,30}$")]


class Filter(Resource):
    table: ClassVar[Any]
    #: The column of time, and one that settles ties.
    order: ClassVar[tuple[InstrumentedAttribute[float], InstrumentedAttribute[Any]]]

    barn: Id | None = None
    pen: Id | None = None
    since: Moment | None = None
    until: Moment | None = None

    def barns(self, context: Context, access: Access) -> Sequence[str] | None:
        """The barns to look in, or None for all."""
        if self.barn is not None:
            return [self.barn] if access.sees(self.barn) else []
        camera = getattr(self, "camera", None)
        if self.pen is None and camera is None:
            return access.barns or None
        # The indexes of pens and cameras start with the barn.
        wanted = {"camera": camera} if camera else {}
        having = union(*(select(row.barn).filter_by(**wanted) for row in (CameraRow, FootageRow)))
        return list(filter(access.sees, context.session.scalars(having)))

    def everywhere(self, context: Context, access: Access) -> list[ColumnElement[bool]]:
        """The conditions, with that on the barn."""
        barns = self.barns(context, access)
        return [*self.conditions(context), *([] if barns is None else [self.table.barn.in_(barns)])]

    def conditions(self, context: Context) -> Iterator[ColumnElement[bool]]:
        for name in ("pen", "camera", "action", "verdict", "heat_id", "state", "cow_id"):
            if (value := getattr(self, name, None)) is not None:
                yield getattr(self.table, name) == value
        if self.since:
            yield self.order[0] >= self.since.timestamp()
        if self.until:
            yield self.order[0] < self.until.timestamp()


class EventFilter(Filter):
    table = EventRow
    order = EventRow.start_s, EventRow.seq

    camera: Id | None = None
    action: Action | None = None
    verdict: Verdict | None = None
    heat_id: Id | None = None
    near_miss: bool | None = None
    """Left out, near misses are listed only with a `heat_id` or the verdict `wrong`."""
    waiting: bool = False
    """Only what is left to review: one event of each mount that has no verdict, unless its heat
    is rejected."""

    def conditions(self, context: Context) -> Iterator[ColumnElement[bool]]:
        doubtful = and_(EventRow.near_miss, EventRow.verdict != "right")
        if self.heat_id:
            # A heat has few events. Naming them keeps the other indexes out of the plan.
            in_heat = select(EventRow.seq).filter_by(heat_id=self.heat_id)
            yield EventRow.seq.in_(context.session.scalars(in_heat).all())
        yield from super().conditions(context)
        if self.waiting:
            yield EventRow.verdict == "unreviewed"
            yield EventRow.same_as.is_(None)
            yield ~exists().where(HeatRow.id == EventRow.heat_id, HeatRow.decision == "rejected")
        if self.verdict or self.near_miss or self.waiting:
            yield EventRow.action == "mounting"
        if self.near_miss:
            yield doubtful
        elif self.near_miss is False or not (self.heat_id or self.verdict == "wrong"):
            yield ~doubtful


class HeatFilter(Filter):
    table = HeatRow
    order = HeatRow.first_s, HeatRow.id

    state: HeatState | None = None
    cow: Line | None = None
    """Her number. Case, spaces and leading zeros do not count."""
    cow_id: Id | None = None
    id: Id | None = None

    def cow_ids(self, context: Context) -> Sequence[str]:
        """In every barn, the cow whose number is `cow`."""
        same = select(CowRow.id).filter_by(key=cow_key(self.cow or ""))
        return context.session.scalars(same).all()

    def conditions(self, context: Context) -> Iterator[ColumnElement[bool]]:
        yield from super().conditions(context)
        if self.cow is not None:
            ids = self.cow_ids(context)
            yield HeatRow.cow_id.in_(ids) if ids else false()
        if self.id:
            yield HeatRow.id == self.id


class HintFilter(Filter):
    table = HintRow
    order = HintRow.last_s, HintRow.id


def page(
    context: Context, access: Access, wanted: Filter, cursor: str | None, limit: int
) -> tuple[Sequence[Any], str | None]:
    """The rows, and the cursor of the next page if there is one."""
    time, tie = wanted.order
    keys = select(time, tie).where(*wanted.conditions(context))
    if cursor is None:
        # With no bound on time, SQLite sorts the whole table and leaves its index of time unused.
        keys = keys.where(time <= _END_OF_TIME_S)
    else:
        at, _, key = cursor.partition("~")
        if tie.type.python_type is int and not (key.isdecimal() and len(key) < 19):
            raise InputError("cursor: give one from an earlier page of this list")
        earlier = or_(time < float(at), tie < tie.type.python_type(key))
        keys = keys.where(time <= float(at), earlier)
    keys = keys.order_by(time.desc(), tie.desc()).limit(limit + 1)
    connection, barns = context.session.connection(), wanted.barns(context, access)
    if barns is None:
        found = list(connection.execute(keys))
    else:
        # One barn at a time: given several, a database may sort all their rows to find the newest.
        keys = keys.where(wanted.table.barn == bindparam("in_barn"))
        found = [row for barn in barns for row in connection.execute(keys, {"in_barn": barn})]
    newest = sorted(map(tuple, found), reverse=True)[:limit]
    chosen = select(wanted.table).where(tie.in_([key for _, key in newest]))
    rows = context.session.scalars(chosen.order_by(time.desc(), tie.desc())).all()
    return rows, "{!r}~{}".format(*newest[-1]) if len(found) > limit else None


def count(context: Context, access: Access, wanted: Filter) -> int:
    """How many rows the list has, up to `MOST_COUNTED`."""
    rows = select(wanted.order[1]).where(*wanted.everywhere(context, access)).limit(MOST_COUNTED)
    return context.session.scalar(select(func.count()).select_from(rows.subquery())) or 0


def pages(site: Site, access: Access, wanted: Filter) -> Iterator[tuple[Context, Sequence[Any]]]:
    """All pages, with no transaction left open while a slow reader takes one."""
    cursor = None
    while True:
        with site.read() as context:
            rows, cursor = page(context, access, wanted, cursor, _EXPORT_PAGE)
            context.session.commit()
            yield context, rows
        if cursor is None:
            return
