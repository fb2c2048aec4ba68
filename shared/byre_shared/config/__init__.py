"""`byre.yaml`: the one source for barns, cameras, pens and recipients."""

from byre_shared.config.alerts import Alerts
from byre_shared.config.base import Section
from byre_shared.config.cameras import Barn, Camera

__all__ = ["Barn", "Camera", "Config"]


class Config(Section):
    barns: tuple[Barn, ...] = ()
    alerts: Alerts = Alerts()
