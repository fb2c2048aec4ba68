"""Cameras that are named on the command line, as cameras of the config."""

import re
from collections.abc import Sequence
from pathlib import Path

from pydantic import SecretStr, ValidationError
from tzlocal import get_localzone_name

from byre_shared.config import Barn, Camera, Config
from byre_shared.config.addresses import split_login
from byre_shared.errors import InputError


def cameras_of(sources: Sequence[SecretStr]) -> list[Camera]:
    """Each is named after its file, or its host and path, so it keeps its id from run to run."""
    cameras: dict[str, Camera] = {}
    for source in sources:
        text = source.get_secret_value()
        if "://" in text:
            # The login, the query and any path with parameters may hold a password.
            host, _, path = split_login(text)[2].partition("?")[0].partition("/")
            last = path.rpartition("/")[2] if re.fullmatch(r"[\w/.-]*", path) else ""
            # A recorder's cameras often differ only in this parameter.
            channel = "".join(re.findall(r"[?&_]channel=(\d{1,3})", split_login(text)[2])[:1])
            words = f"{host.partition(':')[0]}-{channel or (last if len(last) < 16 else '')}"
        else:
            words = Path(text).stem
        id_ = stem = re.sub(r"[^a-z0-9]+", "-", words.lower()).strip("-")[:56] or "camera"
        copies = 1
        while id_ in cameras:
            copies += 1
            id_ = f"{stem}-{copies}"
        try:
            cameras[id_] = Camera(id=id_, url=source)
        except ValidationError as error:
            raise InputError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
    return list(cameras.values())


def local_barn() -> Barn:
    return Barn(id="barn", timezone=get_localzone_name() or "UTC")


def with_sources(config: Config, sources: Sequence[SecretStr]) -> Config:
    """Only the cameras that have an address.

    A source gives its address to the camera with its id, or else joins the first barn.
    """
    given = {camera.id: camera for camera in cameras_of(sources)}
    watched = {camera.url for _, camera in config.cameras()}
    known = {camera.id for _, camera in config.cameras()}
    new = [c for c in given.values() if c.id not in known and c.url not in watched]
    barns = []
    for barn in config.barns or ([local_barn()] if new else []):
        cameras = [
            camera.model_copy(update={"url": given[camera.id].url})
            if camera.id in given
            else camera
            for camera in barn.cameras
        ]
        addressed = tuple(camera for camera in (*cameras, *new) if camera.url)
        barns.append(barn.model_copy(update={"cameras": addressed}))
        new = []
    return config.model_copy(update={"barns": tuple(barns)})
