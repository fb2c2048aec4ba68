"""Barns and their cameras."""

from pydantic import SecretStr

from byre_shared.config.analysis import Analysis
from byre_shared.config.base import Id, Section
from byre_shared.config.scene import Scene
from byre_shared.config.tracking import Tracking


class Camera(Section):
    id: Id
    url: SecretStr
    """An RTSP address or a file."""
    username: str | None = None
    password: SecretStr | None = None
    scene: Scene = Scene()
    analysis: Analysis = Analysis()
    tracking: Tracking = Tracking()


class Barn(Section):
    id: Id
    timezone: str = "UTC"
    cameras: tuple[Camera, ...] = ()
