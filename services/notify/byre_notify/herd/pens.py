"""Which pen a camera's whole picture shows, and the pens that only history still knows."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace
from sqlalchemy import func, select

from byre_notify.herd import heats
from byre_notify.storage import breeding
from byre_notify.storage.context import Context, pens_of
from byre_notify.storage.database import listed
from byre_notify.storage.resources import show_heat
from byre_notify.storage.tables import BudgetRow, FootageRow, HeatRow
from byre_shared.config import Camera
from byre_shared.messages import Event, TimeBudget
from byre_shared.problems import Problem


def in_their_pens[Seen: (Event, TimeBudget)](context: Context, seen: Iterable[Seen]) -> list[Seen]:
    def placed(each: Seen) -> Seen:
        camera = context.camera(each.barn, each.camera) if each.pen == each.camera else None
        return replace(each, pen=camera.pen_for(each.pen)) if camera else each

    return [placed(each) for each in seen]


def may_share(cameras: Sequence[Camera], camera: Camera) -> dict[str, str]:
    """The pens to ask about for this camera, each with a camera that sees it.

    Of two cameras with no set-up, only the later one is asked about. The question comes back if a
    picture that was shared has since been drawn into several pens.
    """
    if camera.scene.pens or camera.pen == camera.id:
        return {}
    place = [each.id for each in cameras].index(camera.id)
    earlier, later = cameras[:place], cameras[place + 1 :]
    if any(pens_of(camera)[0] in pens_of(other) for other in (*earlier, *later)):
        return {}
    drawn = (other for other in later if other.scene.pens and other.pen != other.id)
    pens: dict[str, str] = {}
    for other in (*earlier, *drawn):
        pens |= {pen: other.id for pen in pens_of(other) if pen not in pens}
    return pens


def join(context: Context, barn: str, pen: str, into: str) -> None:
    """Moves a pen's present heats into another, where a mount that both had counts once."""
    recent = select(HeatRow).filter_by(barn=barn, pen=pen)
    moved = context.session.scalars(
        recent.where(HeatRow.last_s >= context.now_s - breeding.SAME_HEAT_S)
    ).all()
    if not moved:
        return
    before = {heat.id: show_heat(context, heat) for heat in moved}
    for heat in moved:
        heat.pen = into
    for event in heats.events_of(context, *before):
        event.pen = into
    heats.settle(context, moved, before)
    from_s = min(heat.first_s for heat in moved)
    for imported in {heat.imported for heat in moved}:
        heats.Regrouping(context, barn, into, from_s, imported=imported).finish()


def with_history(context: Context, barns: Sequence[str]) -> set[tuple[str, str]]:
    """Each barn and pen that has a heat, a time budget or imported recordings."""
    found: set[tuple[str, str]] = set()
    for table in (HeatRow, BudgetRow, FootageRow) if barns else ():
        # One step along the index for each pen, where DISTINCT would read years of rows.
        start = listed([table.barn, table.pen], [(barn, "") for barn in barns])
        steps = select(start.c.barn, start.c.pen).cte("steps", recursive=True)
        later = (table.barn == steps.c.barn) & (table.pen > steps.c.pen)
        following = select(func.min(table.pen)).where(later).scalar_subquery()
        steps = steps.union_all(select(steps.c.barn, following).where(steps.c.pen.is_not(None)))
        found |= {(barn, pen) for barn, pen in context.session.execute(select(steps)) if pen}
    return found


def problems_of_recipients(context: Context) -> Iterator[Problem]:
    """Somebody who hears only of some pens hears nothing once their cameras show other pens."""
    for number, person in enumerate(context.alerts.recipients, 1):
        barns = list(person.barns or context.barns)
        unwatched = person.pens and set(person.pens).difference(*map(context.pens, barns))
        for barn, pen in sorted(with_history(context, barns)) if unwatched else ():
            if pen in unwatched:
                who, name = person.name or number, context.pen_name(barn, pen)
                text = f"Recipient {who} is to hear of the pen {name}, which no camera watches."
                yield Problem(f"pen/{person.key}/{pen}", f"{text} Choose their pens again.", barn)
