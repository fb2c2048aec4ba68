"""Metrics that are read from the database."""

import collections
from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from byre_notify.herd import budgets
from byre_notify.storage import boxes
from byre_notify.storage.context import Context
from byre_notify.storage.tables import BudgetRow, CameraRow, DeliveryRow, EventRow, HeatRow
from byre_notify.storage.tokens import Access
from byre_notify.units import DAY_S, HOUR_S

_PEN_MEASURES = {
    "animals": "Animals in view",
    "lying_share": "Share of time spent lying",
    "standing_share": "Share of time spent standing",
    "moving_share": "Share of time spent moving",
    "metres_per_cow_hour": "Distance that a cow walks in an hour",
    "lying_bouts": "Times that a cow lay down",
}


class StoredState(Collector):
    """Read at each scrape, so every replica gives the same. What names a barn needs a token."""

    def __init__(self, context: Context, access: Access | None) -> None:
        self._context, self._access = context, access

    def collect(self) -> Iterator[Metric]:
        session, now_s = self._context.session, self._context.now_s
        late = select(func.count(), func.min(DeliveryRow.planned_s)).where(
            DeliveryRow.due_s.is_not(None),
            DeliveryRow.planned_s + 0 <= now_s,  # an expression, or the whole log would be read
        )
        count, oldest_s = session.execute(late).one()
        yield GaugeMetricFamily("byre_outbox_waiting", "Deliveries that are due", count)
        age_s = now_s - (oldest_s or now_s)
        yield GaugeMetricFamily("byre_outbox_oldest_seconds", "The longest wait of one", age_s)
        if self._access is not None:
            barns = list(filter(self._access.sees, self._context.barns))
            awaited = boxes.not_installed(self._context)
            yield from self._cameras([barn for barn in barns if barn not in awaited])
            yield from self._heats(barns)
            yield from self._pens(self._access)

    def _cameras(self, barns: list[str]) -> Iterator[Metric]:
        context = self._context
        watching = GaugeMetricFamily(
            "byre_camera_watching", "1 while a mount would be caught", labels=["barn", "camera"]
        )
        silent = GaugeMetricFamily(
            "byre_barn_silent_seconds", "Time since any of its cameras was heard", labels=["barn"]
        )
        stored = {(row.barn, row.camera): row for row in context.session.scalars(select(CameraRow))}
        for barn in barns:
            rows = {camera.id: stored.get((barn, camera.id)) for camera in context.cameras(barn)}
            for camera, row in rows.items():
                well = row and row.state == "watching" and not row.is_silent(context.now_s)
                watching.add_metric([barn, camera], bool(well))
            if rows:
                heard_s = max((row.heard_s for row in rows.values() if row), default=context.now_s)
                silent.add_metric([barn], context.now_s - heard_s)
        yield from (watching, silent)

    def _heats(self, barns: list[str]) -> Iterator[Metric]:
        session, now_s = self._context.session, self._context.now_s
        heats = select(HeatRow.barn).where(HeatRow.closes_s > now_s)
        mounts = select(EventRow.barn).filter_by(action="mounting", near_miss=False)
        for name, text, found in (
            ("byre_heats_open", "Heats that are open", heats),
            ("byre_mounts_24h", "Mounts detected", mounts.where(EventRow.start_s > now_s - DAY_S)),
        ):
            gauge, counts = (
                GaugeMetricFamily(name, text, labels=["barn"]),
                collections.Counter(session.scalars(found)),
            )
            for barn in barns:
                gauge.add_metric([barn], counts[barn])
            yield gauge

    def _pens(self, access: Access) -> Iterator[Metric]:
        context = self._context
        recent = select(BudgetRow).where(BudgetRow.hour_s > context.now_s - 2 * HOUR_S)
        pens = budgets.best_views(r for r in context.session.scalars(recent) if access.sees(r.barn))
        totals = {pen: budgets.total(0, list(hours.values())) for pen, hours in pens.items()}
        for name, text in _PEN_MEASURES.items():
            gauge = GaugeMetricFamily(
                f"byre_pen_{name}", f"{text}, over this hour and the last", labels=["barn", "pen"]
            )
            for pen, budget in totals.items():
                if (value := getattr(budget, name)) is not None:
                    gauge.add_metric(pen, value)
            yield gauge
