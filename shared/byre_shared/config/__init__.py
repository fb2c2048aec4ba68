"""`byre.yaml`: the one source for barns, cameras, pens and recipients."""

from typing import Annotated

from pydantic import AfterValidator, Field

from byre_shared.config.alerts import Alerts, Retention
from byre_shared.config.backups import Backups
from byre_shared.config.base import Section
from byre_shared.config.cameras import Barn, Camera, distinct_ids

__all__ = ["Barn", "Camera", "Config"]


class Config(Section):
    version: int = Field(1, ge=1, le=1)
    """Of this format."""
    barns: Annotated[tuple[Barn, ...], AfterValidator(distinct_ids)] = ()
    alerts: Alerts = Alerts()
    retention: Retention = Retention()
    backups: Backups = Backups()

    def cameras(self) -> list[tuple[Barn, Camera]]:
        return [(barn, camera) for barn in self.barns for camera in barn.cameras]

    def local_cameras(self) -> list[tuple[Barn, Camera]]:
        return [(barn, camera) for barn, camera in self.cameras() if not barn.remote]
