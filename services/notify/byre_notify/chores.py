"""What notify does by the clock. Replicas take turns through the database."""

from contextlib import suppress
from importlib.metadata import version

from redis import Redis

from byre_notify.alerts import delivery, morning
from byre_notify.cameras import finders, health
from byre_notify.herd import budgets, hints, learning, reminders
from byre_notify.storage import retention
from byre_notify.storage.database import take_turn
from byre_notify.storage.site import DATABASE_OUTAGES, Site
from byre_notify.units import DAY_S, HOUR_S
from byre_shared import jobs

DELIVER = "byre_notify.alerts.jobs.deliver"
WATCH_EVERY_S = 5
TIDY_EVERY_S = 60
#: Norms are checked this long after the hour, by when its last minute has come in.
_SETTLE_S = 300
#: Named for the release, so that it is due at once after an upgrade.
_REFIT_ALL = f"refit all {version('byre')}"


def call_worker(site: Site, redis: Redis, *, anyway: bool = False) -> None:
    """The outbox is the record, so a job that Redis or a killed worker lost is asked for again."""
    if (anyway or delivery.anything_due(site)) and jobs.queue_of(redis, "deliver").is_empty():
        jobs.enqueue(redis, DELIVER)


def watch(site: Site, redis: Redis, listening_since_s: float) -> None:
    with site.write() as context:
        if not take_turn(context.session, "watch", context.now_s, WATCH_EVERY_S):
            return
        health.check(context, listening_since_s=listening_since_s)
        reminders.close_and_remind(context)
        morning.plan(context)
        hints.tell_due(context)
    finders.ask_for_fits(site, redis)  # first, since somebody is waiting
    learning.ask_for_refits(site, redis)


def _my_turn(site: Site, name: str, every_s: float) -> bool:
    with site.write() as context:
        return take_turn(context.session, name, context.now_s, every_s)


def tidy(site: Site) -> None:
    mine = True
    with suppress(*DATABASE_OUTAGES):  # on a full disk no turn can be written down
        mine = _my_turn(site, "clips", TIDY_EVERY_S)
    if mine:
        retention.make_room(site)
        retention.measure_clips(site)
        with site.write() as context:
            reminders.undo_early_ends(context)
            if take_turn(context.session, _REFIT_ALL, context.now_s, DAY_S):
                learning.want_all_refitted(context)
    if site.clock() % HOUR_S >= _SETTLE_S and _my_turn(site, "hourly", HOUR_S):
        for barn in site.config.barns:
            with site.write() as context:
                budgets.check_norms(context, barn.id)
        if retention.clock_is_believed(site):
            retention.trim_clips(site)
            retention.trim_rows(site)
