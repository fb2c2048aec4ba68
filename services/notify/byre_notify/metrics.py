"""What notify reports to Prometheus."""

from collections.abc import Iterator

from prometheus_client import Counter
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from byre_notify import budgets
from byre_notify.context import Context
from byre_notify.grouping import HOUR_S
from byre_notify.tables import BudgetRow, CameraRow, DeliveryRow, HeatRow
from byre_notify.tokens import Access

EVENTS = Counter("byre_events_total", "Events stored", ["action"])
DELIVERIES = Counter("byre_deliveries_total", "Attempts at delivery", ["channel", "outcome"])
CLIPS_DELETED = Counter("byre_clips_deleted_total", "Clips that retention has deleted")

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
            DeliveryRow.due_s.is_not(None), DeliveryRow.planned_s + 0 <= now_s
        )
        count, oldest_s = session.execute(late).one()
        yield GaugeMetricFamily("byre_outbox_waiting", "Deliveries that are due", count)
        age_s = now_s - (oldest_s or now_s)
        yield GaugeMetricFamily("byre_outbox_oldest_seconds", "The longest wait of one", age_s)
        if self._access is not None:
            yield from self._barns(self._access)

    def _barns(self, access: Access) -> Iterator[Metric]:
        context = self._context
        watching = GaugeMetricFamily(
            "byre_camera_watching", "1 while a camera sees its pens", labels=["barn", "camera"]
        )
        for row in context.session.scalars(select(CameraRow)):
            if access.sees(row.barn) and context.camera(row.barn, row.camera):
                watching.add_metric([row.barn, row.camera], row.state == "watching")
        yield watching

        heats = GaugeMetricFamily("byre_heats_open", "Heats that are open", labels=["barn"])
        is_open = select(HeatRow.barn).where(HeatRow.closes_s > context.now_s)
        barns = context.session.scalars(is_open).all()
        for barn in filter(access.sees, context.barns):
            heats.add_metric([barn], barns.count(barn))
        yield heats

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
