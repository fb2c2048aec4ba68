"""What every piece of work on the database is given."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from zoneinfo import ZoneInfo

from sqlalchemy import select
from sqlalchemy.orm import Session

from byre_notify.storage.links import Links
from byre_notify.storage.names import Names
from byre_notify.storage.tables import CowRow, SubscriptionRow
from byre_shared.config import Barn, Camera, Config
from byre_shared.config.alerts import Alerts, Recipient

#: News that must wake nobody is sent between these hours of the barn's day.
_DAY_HOURS = 7, 19


def pens_of(camera: Camera) -> list[str]:
    return [pen.id for pen in camera.scene.pens] or [camera.pen or camera.id]


@dataclass
class Context:
    """One transaction, at one moment, under one version of the config."""

    session: Session
    config: Config
    now_s: float
    links: Links
    _names: dict[str, Names] = field(default_factory=dict, init=False)

    @property
    def alerts(self) -> Alerts:
        return self.config.alerts

    @cached_property
    def barns(self) -> dict[str, Barn]:
        return {barn.id: barn for barn in self.config.barns}

    @cached_property
    def subscriptions(self) -> list[SubscriptionRow]:
        return list(self.session.scalars(select(SubscriptionRow)))

    def cow(self, cow_id: str | None) -> CowRow | None:
        return self.session.get(CowRow, cow_id) if cow_id else None

    def recipient(self, key: str) -> Recipient | None:
        return self.alerts.recipient(key)

    def cameras(self, barn: str) -> tuple[Camera, ...]:
        return self.barns[barn].cameras if barn in self.barns else ()

    def camera(self, barn: str, camera_id: str) -> Camera | None:
        return next((camera for camera in self.cameras(barn) if camera.id == camera_id), None)

    def pens(self, barn: str) -> list[str]:
        """Those that its cameras watch."""
        return sorted({pen for camera in self.cameras(barn) for pen in pens_of(camera)})

    def names(self, barn: str) -> Names:
        if barn not in self._names:
            self._names[barn] = Names.of(self.barns.get(barn))
        return self._names[barn]

    def barn_name(self, barn: str) -> str:
        return self.barns[barn].label if barn in self.barns else barn

    def camera_name(self, barn: str, camera_id: str) -> str:
        return self.names(barn).cameras.get(camera_id, camera_id)

    def pen_name(self, barn: str, pen: str) -> str:
        return self.names(barn).pens.get(pen, pen)

    def zone(self, barn: str) -> ZoneInfo:
        return ZoneInfo(self.barns[barn].timezone if barn in self.barns else "UTC")

    def local(self, barn: str, t_s: float) -> datetime:
        return datetime.fromtimestamp(t_s, self.zone(barn))

    def by_day_s(self, barn: str, t_s: float) -> float:
        """The first moment from `t_s` on at which it is day in the barn."""
        moment, (earliest, latest) = self.local(barn, t_s), _DAY_HOURS
        if earliest <= moment.hour < latest:
            return t_s
        moment += timedelta(days=moment.hour >= latest)
        return moment.replace(hour=earliest, minute=0, second=0, microsecond=0).timestamp()

    def clock(self, barn: str, t_s: float) -> str:
        """A time as a message gives it. UTC is named, since it is what a barn with no zone gets."""
        moment = self.local(barn, t_s)
        return f"{moment:%a %H:%M}" + (" UTC" if moment.tzname() == "UTC" else "")
