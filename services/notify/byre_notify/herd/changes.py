"""One change by the farmer, kept with what it replaced so that it can be undone."""

from collections.abc import Mapping
from types import TracebackType
from typing import Any, Self

from sqlalchemy import select

from byre_notify.cameras import health
from byre_notify.herd import cows, events, heats, withdrawals
from byre_notify.storage.context import Context
from byre_notify.storage.database import new_id
from byre_notify.storage.resources import Heat, show_heat
from byre_notify.storage.tables import ChangeRow, CowRow, EventRow, HeatRow, RecordRow
from byre_shared.errors import InputError

type Row = HeatRow | EventRow | CowRow | RecordRow
type Fields = dict[str, Any]

#: What the farmer can change. The other columns follow from these and from the mounts.
WORDS: dict[type[Row], tuple[str, ...]] = {
    HeatRow: (
        *("cow_id", "named_by", "inseminated_s", "bred_by"),
        *("note", "decision", "seen_s", "parts", "pen"),
    ),
    EventRow: ("verdict", "actual_action", "heat_id", "cow_id"),
    CowRow: ("number", "name", "pen", "do_not_breed", "gone", "listed"),
    RecordRow: ("cow_id", "kind", "at_s", "result", "note"),
}
#: What a deleted heat needs besides to come back as it was.
_REST_OF_HEAT = ("created_s", "reminded", "warned", "version")
#: A model is refitted once the farmer has paused this long.
_REFIT_PAUSE_S = 30


class Conflict(InputError):
    """Somebody else has changed it first."""


def check_version(row: HeatRow | CowRow, version: int | None) -> None:
    if version not in (None, row.version):
        noun = "heat" if isinstance(row, HeatRow) else "cow"
        raise Conflict(f"somebody has changed this {noun} since you opened it: look at it again")


def _words(row: Row) -> Fields:
    return {name: getattr(row, name) for name in WORDS[type(row)]}


class Change:
    """Call `watch` on each row before changing it. Leaving the `with` sums up and publishes."""

    def __init__(self, context: Context, barn: str) -> None:
        self.context, self.barn = context, barn
        #: For `undo`. It stays None if nothing was changed.
        self.id: str | None = None
        #: None for a row that this change made.
        self._before: dict[Row, Fields | None] = {}
        self._shown: dict[str, Heat] = {}
        self._exported: list[withdrawals.Exported] = []
        self._deleted: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if error is None:
            self._finish()

    def watch(self, row: Row) -> None:
        """A heat is watched with its events."""
        if row in self._before:
            return
        self._before[row] = _words(row)
        self._exported += withdrawals.exported(self.context, row)
        if isinstance(row, HeatRow):
            self._shown[row.id] = show_heat(self.context, row)
            heats.pin_around(self.context, row.barn, row.pen, row.first_s, row.last_s)
            for event in heats.events_of(self.context, row.id):
                self.watch(event)

    def new_heat(self, pen: str, t_s: float, heat_id: str | None = None) -> HeatRow:
        heat = heats.new(self.context, self.barn, pen, t_s, heat_id)
        self._before[heat] = None
        return heat

    def new_record(self, record_id: str | None = None, **fields: Any) -> RecordRow:
        record = RecordRow(id=record_id or new_id("rec"), barn=self.barn, **fields)
        record.updated_s = self.context.now_s
        self.context.session.add(record)
        self._before[record] = None
        return record

    def delete_record(self, record: RecordRow) -> None:
        self.watch(record)
        self.context.session.delete(record)
        self._deleted.add(record.id)

    def _rows[Kind](self, table: type[Kind]) -> list[Kind]:
        return [row for row in self._before if isinstance(row, table)]

    def _finish(self) -> None:
        context = self.context
        self._count_versions()
        cows.sum_up(context, {record.cow_id for record in self._rows(RecordRow)})
        self._deleted |= heats.settle(context, self._rows(HeatRow), self._shown)
        kept = [row for row in self._before if row.id not in self._deleted]
        exported = [each for row in kept for each in withdrawals.exported(context, row)]
        withdrawals.note(context, self._exported, exported)
        for event in self._rows(EventRow):
            self._after_verdict(event, self._before[event] or {})
        entries = [self._entry(row) for row in self._before]
        if changed := [entry for entry in entries if entry["before"] != entry["after"]]:
            # An undo must also find unchanged the heats between which mounts were moved.
            moved = {heat_id for move in self._moves() for heat_id in move}
            changed += [e for e in entries if e["id"] in moved and e["before"] == e["after"]]
            self.id = new_id("chg")
            row = ChangeRow(id=self.id, barn=self.barn, t_s=context.now_s, rows=changed)
            context.session.add(row)

    def _moves(self) -> list[tuple[str | None, str | None]]:
        """From which heat to which. A near miss is in none until it is confirmed."""
        places = [((self._before[e] or {})["heat_id"], e.heat_id) for e in self._rows(EventRow)]
        return [(was, now) for was, now in places if was != now]

    def _count_versions(self) -> None:
        moved = {heat_id for move in self._moves() if all(move) for heat_id in move}
        for row, before in self._before.items():
            is_changed = before is not None and (before != _words(row) or row.id in moved)
            if is_changed and isinstance(row, HeatRow | CowRow):
                row.version += 1

    def _after_verdict(self, event: EventRow, before: Mapping[str, Any]) -> None:
        if (before["verdict"], before["actual_action"]) != (event.verdict, event.actual_action):
            # A camera that is known only from recordings has no state to keep, and no model.
            if event.imported_s is None or self.context.camera(event.barn, event.camera):
                camera = health.row_for(self.context, event.barn, event.camera)
                camera.refit_s = self.context.now_s + _REFIT_PAUSE_S
            if before["heat_id"]:
                events.publish(self.context, event, "event.reviewed")

    def _entry(self, row: Row) -> Fields:
        after = None if row.id in self._deleted else _words(row)
        entry: Fields = {"table": row.__tablename__, "id": row.id}
        entry |= {"before": self._before[row], "after": after}
        if isinstance(row, HeatRow) and after is None:
            entry["rest"] = {name: getattr(row, name) for name in _REST_OF_HEAT}
        return entry


def undo(context: Context, done: ChangeRow) -> None:
    """Puts back what the change replaced. Mounts that have come in since stay in their heats."""
    if done.undone:
        return
    rows = _rows_of(context, done)
    for entry in done.rows:
        row = rows.get(entry["id"])
        if (row and _words(row)) != entry["after"]:
            raise Conflict("this has been changed again since, so it can no longer be undone")
    done.undone = True
    with Change(context, done.barn) as change:
        for row in rows.values():
            change.watch(row)
            if isinstance(row, EventRow) and row.heat_id:
                change.watch(context.session.get_one(HeatRow, row.heat_id))
        for entry in done.rows:
            _put_back(change, entry, rows.get(entry["id"]))


def _rows_of(context: Context, done: ChangeRow) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    table: Any
    for table in WORDS:
        ids = [entry["id"] for entry in done.rows if entry["table"] == table.__tablename__]
        found = context.session.scalars(select(table).where(table.id.in_(ids)))
        rows |= {row.id: row for row in found if row.barn == done.barn}
    return rows


def _put_back(change: Change, entry: Mapping[str, Any], row: Row | None) -> None:
    before = entry["before"]
    if row is None and entry["table"] == RecordRow.__tablename__:
        change.new_record(entry["id"], **before)
        return
    if row is None:
        row = change.new_heat(before["pen"], change.context.now_s, entry["id"])
        before = before | entry["rest"] | {"version": entry["rest"]["version"] + 1}
    elif before is None and isinstance(row, RecordRow):
        change.delete_record(row)
        return
    elif before is None:  # a heat that is left blank is deleted, unless a later mount has joined it
        before = {name: None for name in WORDS[HeatRow] if name != "pen"}
    for name, value in before.items():
        setattr(row, name, value)
    if isinstance(row, EventRow) and row.heat_id is None:
        row.same_as, row.pinned = None, False
