"""Calls an outside monitor each minute while Byre watches, since a dead box can tell nobody."""

from byre_notify.alerts import receivers, webhooks
from byre_notify.cameras import health
from byre_notify.storage.context import Context
from byre_notify.storage.database import take_turn
from byre_notify.storage.site import Site
from byre_notify.storage.tables import TurnRow
from byre_shared import problems

EVERY_S = 60
#: A shorter failure of the monitor, or of the farm's line, is no problem.
_PATIENCE_S = 5 * EVERY_S


def why_silent(context: Context) -> str | None:
    """None while every camera of this box is watching, and its alerts get out.

    A remote barn's trouble is told by its hub, so of their cameras any one will do.
    """
    watching = health.watching(context)
    for barn, camera in context.config.local_cameras():
        if (barn.id, camera.id) not in watching:
            return f"camera {camera.label} is not watching"
    if not any((barn.id, camera.id) in watching for barn, camera in context.config.cameras()):
        return "no camera is watching"
    own = {barn.id for barn in context.config.barns if not barn.remote}
    # A receiver that fails concerns its barn. With no outcome, it is Byre that does not send.
    if any(each.barn in own or not each.outcome for each in receivers.stuck(context)):
        return "alerts are stuck"
    return None


def _name(url: str, what: str) -> str:
    return f"heartbeat {what} {receivers.digest(url)[:12]}"


def answered_s(context: Context, url: str) -> float | None:
    row = context.session.get(TurnRow, _name(url, "answered"))
    return row.next_s if row else None


def beat(site: Site) -> None:
    """Call every few seconds. Replicas take turns."""
    address = site.config.alerts.heartbeat
    if address is None:
        problems.clear("heartbeat")
        return
    url = address.get_secret_value()
    with site.read() as context:
        turn = context.session.get(TurnRow, _name(url, "turn"))
        if (turn and 0 < turn.next_s - context.now_s <= EVERY_S) or why_silent(context):
            return
    with site.write() as context:
        if not take_turn(context.session, _name(url, "turn"), context.now_s, EVERY_S):
            return
    outcome = webhooks.call("GET", url)
    with site.write() as context:
        if outcome.ok:
            context.session.merge(TurnRow(name=_name(url, "answered"), next_s=context.now_s))
        is_failing = context.now_s - (answered_s(context, url) or 0) > _PATIENCE_S
    text = f"The heartbeat address fails, so a dead box may go unnoticed: {outcome.text}."
    problems.report("heartbeat", text if is_failing else None, for_s=_PATIENCE_S)
