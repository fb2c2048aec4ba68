"""The herd, and each cow's breeding record."""

import re
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import Field
from sqlalchemy import select

from byre_notify.api.callers import Caller, Farmer, Viewer, not_found
from byre_notify.api.changes import undoable
from byre_notify.api.shapes import Body, Edit, Note, Page
from byre_notify.herd import cows, records
from byre_notify.herd.changes import Conflict, check_version
from byre_notify.storage import breeding
from byre_notify.storage.context import Context
from byre_notify.storage.resources import Cow, Heat, Resource, show_cow, show_heat, utc
from byre_notify.storage.search import Line, Moment
from byre_notify.storage.tables import CowRow, HeatRow, RecordRow
from byre_shared.config.base import Id
from byre_shared.errors import InputError

router = APIRouter(prefix="/cows", tags=["Cows"])


class Record(Resource):
    id: str = Field(examples=["rec_0b6f3d9e82c147a5be20"])
    cow_id: str
    kind: Literal["calving", "pregnancy_check", "listing"]
    """A listing is the status that an imported herd list gave her."""
    at: datetime
    result: Literal["pregnant", "not_pregnant", "inseminated"] | None
    note: str | None


class WholeCow(Cow):
    heats: list[Heat]
    """With their inseminations, newest first."""
    records: list[Record]
    """Newest first."""


class CowQuery(Body):
    barn: Id | None = None
    pen: Line | None = None
    q: Line | None = None
    """Part of her number or name."""
    status: breeding.Status | None = None
    cursor: Id | None = None
    """The `next_cursor` of the page before."""
    limit: int = Field(50, ge=1, le=200)

    def matches(self, context: Context, cow: CowRow) -> bool:
        typed = breeding.cow_key(self.q or "")
        return (
            (typed in cow.key or typed in breeding.cow_key(cow.name or ""))
            and self.status in (None, breeding.status(context, cow))
            and (self.pen is None or self.pen in (cow.pen, cows.pen_of(context, cow)))
        )


class NewCow(Body):
    barn: Id
    number: Line = Field(examples=["412"])
    name: Line | None = Field(None, examples=["Daisy"])
    pen: Line | None = Field(None, examples=["heifers"])


class CowChange(Edit):
    """A field left out stays as it is; null clears it."""

    name: Line | None = Field(None, examples=["Daisy"])
    pen: Line | None = Field(None, examples=["heifers"])
    do_not_breed: bool = False
    gone: bool = False


class Entry(Body):
    kind: records.Kind
    at: Moment
    result: Literal["pregnant", "not_pregnant"] | None = None
    """Of a pregnancy check."""
    note: Note | None = None


def check_barn(caller: Caller, context: Context, barn: str) -> None:
    if not caller.barns(context, barn):
        raise not_found("barn")


def _in_order(cow: CowRow) -> tuple[str, str]:
    """9 before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(cows.LONGEST_NUMBER), cow.key), cow.barn


def _show_record(row: RecordRow) -> Record:
    same = {name: getattr(row, name) for name in Record.model_fields if name != "at"}
    return Record.model_validate(same | {"at": utc(row.at_s)})


def _show_whole(context: Context, cow: CowRow) -> WholeCow:
    heats = select(HeatRow).filter_by(cow_id=cow.id).order_by(HeatRow.first_s.desc(), HeatRow.id)
    kept = select(RecordRow).filter_by(cow_id=cow.id).order_by(RecordRow.at_s.desc(), RecordRow.id)
    return WholeCow(
        **dict(show_cow(context, cow)),
        heats=[show_heat(context, row) for row in context.session.scalars(heats).all()],
        records=[_show_record(row) for row in context.session.scalars(kept)],
    )


@router.get("")
def list_cows(caller: Viewer, query: Annotated[CowQuery, Query()]) -> Page[Cow]:
    """In order of number."""
    with caller.read() as context:
        herd = select(CowRow).where(CowRow.barn.in_(caller.barns(context, query.barn)))
        rows = context.session.scalars(herd.where(cows.is_known())).all()
        found = sorted((cow for cow in rows if query.matches(context, cow)), key=_in_order)
        if query.cursor is not None:
            last = context.cow(query.cursor)
            if last is None or not caller.access.sees(last.barn):
                raise InputError("cursor: give one from an earlier page of this list")
            found = [cow for cow in found if _in_order(cow) > _in_order(last)]
        shown, more = found[: query.limit], found[query.limit :]
        items = [show_cow(context, cow) for cow in shown]
        return Page(items=items, next_cursor=shown[-1].id if more else None)


@router.post("", status_code=201)
def add_cow(caller: Farmer, new: NewCow, response: Response) -> Cow:
    with caller.site.write() as context:
        check_barn(caller, context, new.barn)
        if known := cows.find(context, new.barn, cows.checked_number(new.number)):
            raise Conflict(f"cow {known.number} is in the herd already")
        cow = cows.find_or_add(context, new.barn, new.number)
        with undoable(context, cow.barn, response) as change:
            change.watch(cow)
            cow.name, cow.listed = new.name or None, True
            cow.pen = cows.pen_to_store(context, cow.barn, new.pen)
        return show_cow(context, cow)


@router.get("/{cow_id}")
def get_cow(caller: Viewer, cow_id: Id) -> WholeCow:
    with caller.read() as context:
        return _show_whole(context, caller.find(context, CowRow, cow_id))


@router.patch("/{cow_id}")
def change_cow(caller: Farmer, cow_id: Id, edit: CowChange, response: Response) -> Cow:
    with caller.site.write() as context:
        cow = caller.find(context, CowRow, cow_id)
        check_version(cow, edit.version)
        with undoable(context, cow.barn, response) as change:
            change.watch(cow)
            for name, value in edit.model_dump(exclude_unset=True, exclude={"version"}).items():
                setattr(cow, name, None if value == "" else value)
                cow.listed = True
            if edit.pen:
                cow.pen = cows.pen_to_store(context, cow.barn, edit.pen)
        return show_cow(context, cow)


@router.post("/{cow_id}/records", status_code=201)
def add_record(caller: Farmer, cow_id: Id, entry: Entry, response: Response) -> WholeCow:
    """A heat or an insemination joins her heat of that time, or else makes a new one."""
    with caller.site.write() as context:
        cow = caller.find(context, CowRow, cow_id)
        with undoable(context, cow.barn, response) as change:
            at_s = entry.at.timestamp()
            records.add(change, cow, entry.kind, at_s, entry.result, entry.note or None)
        return _show_whole(context, cow)


@router.delete("/{cow_id}/records/{record_id}", status_code=204)
def delete_record(caller: Farmer, cow_id: Id, record_id: Id, response: Response) -> None:
    with caller.site.write() as context:
        cow = caller.find(context, CowRow, cow_id)
        record = context.session.get(RecordRow, record_id)
        if record is None or record.cow_id != cow.id:
            raise not_found("record")
        with undoable(context, cow.barn, response) as change:
            change.delete_record(record)
