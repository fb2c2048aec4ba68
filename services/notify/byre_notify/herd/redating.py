"""Puts right the times that one box stored while its clock was wrong."""

import logging
import threading
from collections.abc import Sequence
from itertools import groupby

from sqlalchemy import func, select, update

from byre_notify.herd import heats
from byre_notify.herd.intake import take_in
from byre_notify.storage.context import Context
from byre_notify.storage.site import Site
from byre_notify.storage.tables import ClipRow, EventRow, HeatRow
from byre_shared.clock import ClockSteps, Correction
from byre_shared.messages import Message

_log = logging.getLogger(__name__)


class Redating:
    """Only for cameras that go by this process's clock: those of a box with its own database."""

    def __init__(self, site: Site, steps: ClockSteps) -> None:
        self._site, self._steps = site, steps
        self._lock = threading.RLock()
        self._to_apply: list[Correction] = []
        #: Events up to this one were dated by another clock, however alike their times.
        self._after_seq, self._since_s = self._latest_seq(), steps.since_s

    def take_in(self, messages: Sequence[Message]) -> None:
        with self._lock:
            self.catch_up()
            own = self._own_barns()
            dated = [
                self._steps.corrected(m) if getattr(m, "barn", None) in own else m for m in messages
            ]
            take_in(self._site, dated)

    def catch_up(self) -> None:
        with self._lock:
            if correction := self._steps.look():
                _log.warning("the clock was set by %+.0f s", correction.shift_s)
                self._to_apply.append(correction)
            while self._to_apply:
                with self._site.write() as context:
                    _redate(context, self._to_apply[0], self._own_barns(), self._after_seq)
                del self._to_apply[0]
            if self._steps.since_s != self._since_s:
                self._after_seq, self._since_s = self._latest_seq(), self._steps.since_s

    def _latest_seq(self) -> int:
        with self._site.database.read() as session:
            return session.scalar(select(func.max(EventRow.seq))) or 0

    def _own_barns(self) -> set[str]:
        if self._site.settings.database_url:
            return set()
        return {barn.id for barn in self._site.config.barns if not barn.remote}


def _redate(context: Context, correction: Correction, barns: set[str], after_seq: int) -> None:
    start_s, end_s, shift_s = correction
    is_wrong = (
        EventRow.barn.in_(barns)
        & EventRow.imported_s.is_(None)
        & (EventRow.seq > after_seq)
        & EventRow.start_s.between(start_s, end_s)
    )
    mounts = select(EventRow).where(is_wrong, EventRow.heat_id.is_not(None))
    wrong_mounts = context.session.scalars(mounts.order_by(EventRow.barn, EventRow.pen)).all()
    of_event = select(EventRow).where(is_wrong).filter_by(id=ClipRow.event_id, barn=ClipRow.barn)
    context.session.execute(
        update(ClipRow)
        .where(of_event.exists(), ClipRow.stored_s.between(start_s, end_s))
        .values(start_s=ClipRow.start_s + shift_s, stored_s=ClipRow.stored_s + shift_s)
    )
    context.session.execute(
        update(EventRow)
        .where(is_wrong)
        .values(start_s=EventRow.start_s + shift_s, end_s=EventRow.end_s + shift_s)
    )
    for _, of_pen in groupby(wrong_mounts, lambda mount: (mount.barn, mount.pen)):
        _regroup(context, list(of_pen), correction)


def _regroup(context: Context, moved: list[EventRow], correction: Correction) -> None:
    """From as late as will do. Heats from before the step must stay as they are."""
    from_s = min(mount.start_s for mount in moved)
    for heat_id in {mount.heat_id for mount in moved}:
        heat = context.session.get_one(HeatRow, heat_id)
        if correction.covers(heat.first_s):
            heat.last_s += correction.shift_s
        from_s = min(from_s, heat.last_s)
    heats.Regrouping(context, moved[0].barn, moved[0].pen, from_s).finish()
