"""Barns and their cameras."""

import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, SecretStr, ValidationInfo, field_validator

from byre_shared.config.analysis import Analysis
from byre_shared.config.base import Id, WithSecrets
from byre_shared.config.names import Named
from byre_shared.config.scene import Scene
from byre_shared.config.tracking import Tracking

SCHEMES = ("rtsp", "rtsps", "http", "https")
MOST_FPS = 240


def distinct_ids[Each: Named](sections: tuple[Each, ...]) -> tuple[Each, ...]:
    # Ids name folders, and some file systems ignore case.
    for id_, count in Counter(section.id.lower() for section in sections).items():
        if count > 1:
            raise ValueError(f"the id {id_} is used {count} times")
    return sections


def _source(url: SecretStr, info: ValidationInfo) -> SecretStr:
    text = url.get_secret_value().strip()
    scheme, is_url, rest = text.partition("://")
    if is_url and scheme.lower() in SCHEMES and rest:
        return SecretStr(f"{scheme.lower()}://{rest}")
    if is_url or not text:
        raise ValueError("give a file, or an address such as rtsp://192.168.1.20/stream1")
    folder = (info.context or {}).get("folder", Path())
    return SecretStr(str(folder / Path(text).expanduser()))


def _quarter_turns(degrees: int) -> int:
    if degrees % 90:
        raise ValueError("give 0, 90, 180 or 270")
    return degrees % 360


def fingerprint(text: str) -> str:
    """Browsers and cameras show one in capitals, with colons or spaces."""
    digits = re.sub(r"[\s:]", "", text).lower()
    if not re.fullmatch(r"[0-9a-f]{64}", digits):
        raise ValueError("give the 64 digits of a SHA-256 fingerprint, which `byre probe` shows")
    return digits


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except KeyError, ValueError, OSError:
        raise ValueError("no such time zone; give one such as Europe/Dublin") from None
    return name


TimeZone = Annotated[str, AfterValidator(_known_zone)]
_Source = Annotated[SecretStr, AfterValidator(_source)]


class Camera(Named, WithSecrets):
    url: _Source | None = None
    """An RTSP or HTTP address, or a file. A camera without one is not watched."""
    analysis_url: _Source | None = None
    """The camera's sub-stream. It is analysed in place of `url`, which then only gives clips."""
    username: str | None = None
    password: SecretStr | None = None
    certificate: Annotated[str, AfterValidator(fingerprint)] | None = None
    """The SHA-256 fingerprint of a certificate to trust, for `rtsps` and `https` addresses."""
    source_fps: float | None = Field(None, gt=0, le=MOST_FPS)
    """The frame rate of a bare H.264 or H.265 file that states none."""
    rotate: Annotated[int, AfterValidator(_quarter_turns)] = 0
    """Degrees clockwise that turn the picture upright. `scene` is drawn on the turned picture."""
    pen: Id | None = None
    """The pen that the whole picture shows while no pens are drawn. By default, one of its own."""
    scene: Scene = Scene()
    analysis: Analysis = Analysis()
    tracking: Tracking = Tracking()

    @field_validator("scene")
    @classmethod
    def _distinct_pens(cls, scene: Scene) -> Scene:
        distinct_ids(scene.pens)
        return scene

    def pen_for(self, reported: str) -> str:
        """The services call a whole picture after its camera, as a barn of any release does."""
        return self.pen if self.pen and reported == self.id and not self.scene.pens else reported

    def for_watching(self) -> Self:
        pens = tuple(pen.for_watching() for pen in self.scene.pens)
        scene = self.scene.model_copy(update={"pens": pens})
        return super().for_watching().model_copy(update={"scene": scene, "pen": None})


class Barn(Named):
    timezone: TimeZone = "UTC"
    remote: bool = False
    """A box of its own watches its cameras, and reports through a relay."""
    cameras: Annotated[tuple[Camera, ...], AfterValidator(distinct_ids)] = ()

    def for_watching(self) -> Self:
        cameras = tuple(camera.for_watching() for camera in self.cameras)
        return super().for_watching().model_copy(update={"cameras": cameras})
