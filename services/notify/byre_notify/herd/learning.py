"""Asks for the job in which a camera learns from its verdicts."""

from redis import Redis
from sqlalchemy import exists, select, update

from byre_notify.storage.context import Context
from byre_notify.storage.site import Site
from byre_notify.storage.tables import CameraRow, EventRow
from byre_notify.units import HOUR_S
from byre_shared import jobs
from byre_shared.receipts import Receipt

REFIT = "byre.refit.refit"


def want_all_refitted(context: Context) -> None:
    """Each camera with verdicts. A refit that finds nothing new changes nothing."""
    judged = exists().where(
        EventRow.barn == CameraRow.barn,
        EventRow.camera == CameraRow.camera,
        EventRow.verdict.in_(("right", "wrong")),
    )
    idle = update(CameraRow).where(CameraRow.refit_s.is_(None), judged)
    context.session.execute(idle.values(refit_s=context.now_s))


def ask_for_refits(site: Site, redis: Redis) -> None:
    """A camera's `refit_s` stays set until a worker has finished."""
    with site.read() as context:
        # One that is far off was asked for by a clock that has since been put back.
        far_off = CameraRow.refit_s > context.now_s + HOUR_S
        due = select(CameraRow).where((CameraRow.refit_s <= context.now_s) | far_off)
        rows = context.session.scalars(due.order_by(CameraRow.refit_s)).all()
    for row in rows:
        receipt = Receipt(redis, f"refit:{row.barn}/{row.camera}:{row.refit_s!r}")
        if jobs.see_to(redis, receipt, REFIT, row.barn, row.camera):
            _tick_off(site, row)


def _tick_off(site: Site, row: CameraRow) -> None:
    """Unless a later verdict has asked for another refit."""
    same = update(CameraRow).filter_by(barn=row.barn, camera=row.camera, refit_s=row.refit_s)
    with site.database.write() as session:
        session.execute(same.values(refit_s=None))
