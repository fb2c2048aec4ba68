"""Where each imported file was placed, and taking back what came from it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched, groupby
from operator import attrgetter

from sqlalchemy import ColumnElement, delete, exists, select

from byre_notify.herd import heats
from byre_notify.storage.context import Context
from byre_notify.storage.tables import (
    BudgetRow,
    ClipRow,
    EventRow,
    FootageRow,
    HeatRow,
    ImportedFileRow,
    SpanRow,
)
from byre_notify.units import HOUR_S

#: Two runs over a file, with other files beside it, may place it this differently.
SAME_PLACE_S = 2.0
_DIGESTS_A_QUERY = 1000


def find(context: Context, digests: Iterable[str]) -> dict[str, ImportedFileRow]:
    found = select(ImportedFileRow)
    return {
        row.digest: row
        for some in batched(digests, _DIGESTS_A_QUERY, strict=False)
        for row in context.session.scalars(found.where(ImportedFileRow.digest.in_(some)))
    }


def note(context: Context, files: Sequence[ImportedFileRow]) -> None:
    known = find(context, (file.digest for file in files))
    for file in files:
        if known.setdefault(file.digest, file) is file:
            context.session.add(file)


@dataclass
class Run:
    """Files of one camera that follow each other."""

    barn: str
    camera: str
    start_s: float
    end_s: float
    digests: list[str] = field(default_factory=list)

    def of_camera(
        self, table: type[EventRow | FootageRow | SpanRow | BudgetRow]
    ) -> ColumnElement[bool]:
        return (table.barn == self.barn) & (table.camera == self.camera)


def runs_of(files: Iterable[ImportedFileRow], longest_s: float) -> Iterator[Run]:
    in_order = sorted(files, key=attrgetter("barn", "camera", "start_s"))
    for (barn, camera), its in groupby(in_order, key=attrgetter("barn", "camera")):
        runs: list[Run] = []
        for file in its:
            if not runs or file.start_s > runs[-1].end_s + SAME_PLACE_S:
                runs.append(Run(barn, camera, file.start_s, file.end_s))
            elif runs[-1].end_s - runs[-1].start_s >= longest_s:
                runs.append(Run(barn, camera, runs[-1].end_s, file.end_s))
            runs[-1].end_s = max(runs[-1].end_s, file.end_s)
            runs[-1].digests.append(file.digest)
        yield from runs


@dataclass
class TakenBack:
    #: With the near misses. The caller deletes their clips from the store.
    mounts: list[EventRow]
    #: Those that stay, as the farmer has said something of them or of their heat.
    answered: list[EventRow]


def take_back(context: Context, run: Run) -> TakenBack:
    """Deletes what was imported from this camera for this time. Nothing seen live is touched."""
    session = context.session
    imported = run.of_camera(EventRow) & EventRow.imported_s.is_not(None)
    imported &= (EventRow.start_s >= run.start_s) & (EventRow.start_s < run.end_s)
    session.execute(delete(EventRow).where(imported, EventRow.action != "mounting"))
    taken = TakenBack([], [])
    for mount in session.scalars(select(EventRow).where(imported)).all():
        (taken.answered if _is_answered(context, mount) else taken.mounts).append(mount)
    for mount in taken.mounts:
        heats.take_out(context, mount)
        session.execute(delete(ClipRow).filter_by(event_id=mount.id, barn=mount.barn))
        session.delete(mount)
    for pen in {mount.pen for mount in taken.mounts}:
        heats.Regrouping(context, run.barn, pen, run.start_s, imported=True).finish()
    _cut_footage(context, run)
    _delete_budgets(context, run)
    heats.recheck_coverage(context, run.barn, run.start_s, run.end_s, imported=True)
    for some in batched(run.digests, _DIGESTS_A_QUERY, strict=False):
        session.execute(delete(ImportedFileRow).where(ImportedFileRow.digest.in_(some)))
    return taken


def _is_answered(context: Context, mount: EventRow) -> bool:
    if mount.verdict != "unreviewed":
        return True
    heat = context.session.get(HeatRow, mount.heat_id) if mount.heat_id else None
    return heat is not None and bool(
        not heat.is_silent or heat.decision or heat.cow_id or heat.note
    )


def _cut_footage(context: Context, run: Run) -> None:
    touched = select(FootageRow).where(
        run.of_camera(FootageRow), FootageRow.end_s > run.start_s, FootageRow.start_s < run.end_s
    )
    for row in context.session.scalars(touched).all():
        if row.end_s > run.end_s + SAME_PLACE_S:
            place = {"barn": row.barn, "pen": row.pen, "camera": row.camera}
            context.session.add(FootageRow(**place, start_s=run.end_s, end_s=row.end_s))
        if row.start_s < run.start_s - SAME_PLACE_S:
            row.end_s = run.start_s
        else:
            context.session.delete(row)
    context.session.flush()


def _delete_budgets(context: Context, run: Run) -> None:
    """An hour's sums cannot be taken apart, so one that also holds other time stays."""

    def some_of_the_hour(table: type[FootageRow | SpanRow]) -> ColumnElement[bool]:
        ends_late = table.end_s > BudgetRow.hour_s
        return run.of_camera(table) & ends_late & (table.start_s < BudgetRow.hour_s + HOUR_S)

    going = delete(BudgetRow).where(
        run.of_camera(BudgetRow),
        BudgetRow.imported_s.is_not(None),
        BudgetRow.hour_s.between(run.start_s - HOUR_S, run.end_s),
        ~exists().where(some_of_the_hour(FootageRow)),
        ~exists().where(some_of_the_hour(SpanRow), SpanRow.state == "watching"),
    )
    context.session.execute(going, execution_options={"synchronize_session": False})
