"""The box that watches each barn: whether there is one yet, and which release it runs."""

from sqlalchemy import select

from byre_notify.storage.context import Context
from byre_notify.storage.site import Site
from byre_notify.storage.tables import BoxRow, CameraRow


def note_call(site: Site, barn: str, version: str | None) -> None:
    """Hundreds of barns call every few seconds, so only news is written."""
    with site.database.read() as session:
        known = session.get(BoxRow, barn)
    if known is None or known.version != version:
        with site.database.write() as session:
            session.merge(BoxRow(barn=barn, version=version))


def not_installed(context: Context) -> set[str]:
    """The remote barns of which nothing has ever been heard. Nobody expects them to watch."""
    barns = {barn.id for barn in context.config.barns if barn.remote}
    if barns:
        barns.difference_update(context.session.scalars(select(BoxRow.barn)))
    if barns:
        heard = select(CameraRow.barn).where(CameraRow.barn.in_(barns), CameraRow.status_s > 0)
        barns.difference_update(context.session.scalars(heard))
    return barns
