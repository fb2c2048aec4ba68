"""The ids that history goes by. Something new that took one would take that history with it."""

from sqlalchemy import select, union
from sqlalchemy.orm import Session

from byre_notify.storage.tables import (
    BoxRow,
    CameraRow,
    CowRow,
    DeliveryRow,
    EventRow,
    FootageRow,
    HeatRow,
    ReceiverRow,
    SubscriptionRow,
    TokenRow,
)


def of_barns(session: Session) -> set[str]:
    """With those that tokens and subscriptions name, which would see the new barn."""
    tables = CameraRow, FootageRow, CowRow, HeatRow, BoxRow
    named = [session.scalars(select(table.barns)) for table in (TokenRow, SubscriptionRow)]
    return {
        *session.scalars(union(*(select(table.barn) for table in tables))),
        *(barn for lists in named for barns in lists for barn in barns),
    }


def of_cameras(session: Session, barn: str) -> set[str]:
    """With those of pens, since a camera with no pens is a pen with the camera's id.

    One that is known only from recordings is free. The camera that is given its name goes on from
    those, and importing them again adds nothing.
    """
    found = union(
        select(CameraRow.camera).filter_by(barn=barn),
        select(EventRow.camera).filter_by(barn=barn, imported_s=None),
        select(EventRow.pen).filter_by(barn=barn, imported_s=None),
    )
    return set(session.scalars(found))


def of_recipients(session: Session) -> set[str]:
    found = union(
        select(ReceiverRow.target), select(DeliveryRow.target), select(SubscriptionRow.id)
    )
    return set(session.scalars(found))
