"""Finding cameras on this site's network, and trying one before it is saved."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException
from pydantic import Field, SecretStr

from byre_notify.api.callers import Admin, Caller, not_found
from byre_notify.api.shapes import Body, Page
from byre_notify.cameras import found_addresses
from byre_notify.cameras.onvif.channels import channels_of
from byre_notify.cameras.onvif.discovery import discover
from byre_notify.cameras.trial import try_camera
from byre_notify.cameras.typed import TypedCamera, camera_from
from byre_notify.storage.resources import Resource
from byre_shared.camera_trial import Trial
from byre_shared.config.base import Id
from byre_shared.errors import InputError

router = APIRouter(prefix="/config/barns/{barn}/camera-search", tags=["Finding cameras"])

#: A trial decodes video in a process of its own, on a computer that has cameras to watch.
MOST_AT_ONCE = 2
_turns = threading.BoundedSemaphore(MOST_AT_ONCE)


class FoundDevice(Resource):
    name: str = Field(examples=["HIKVISION DS-2CD2143G2-I"])
    """Its make and model, in its own words. It may be empty."""
    host: str = Field(examples=["192.168.1.20"])
    address: str = Field(examples=["http://192.168.1.20/onvif/device_service"])


class DeviceLogin(Body):
    address: str = Field(min_length=1, max_length=500, examples=["192.168.1.20:8000"])
    """A found device's `address`, or a host with any port."""
    username: str = Field("", max_length=200, pattern=r"^[^\x00-\x1f]*$")
    password: SecretStr = Field(SecretStr(""), max_length=200)


class DeviceChannel(Resource):
    number: int
    url: str = Field(examples=["rtsp://192.168.1.20:554/Streaming/Channels/101"])
    """A path that may hold a password is given as `/…` and a key. Send it back as it is."""
    analysis_url: str | None
    """The smallest sub-stream that shows enough, if there is one."""


class CameraToTry(TypedCamera):
    camera: Id | None = None
    """A saved camera, whose settings apply wherever a field is left out."""


def _at_this_site(caller: Admin, barn: Id) -> Caller:
    barns = [each for each in caller.site.config.barns if each.id == barn]
    if not barns or not caller.access.sees(barn):
        raise not_found("barn")
    if barns[0].remote:
        raise HTTPException(409, "only this barn's own box can reach its cameras")
    return caller


_LocalAdmin = Annotated[Caller, Depends(_at_this_site)]


@contextmanager
def _turn() -> Iterator[None]:
    if not _turns.acquire(blocking=False):
        detail = "Byre is busy with other cameras; try again in a moment"
        raise HTTPException(429, detail, {"Retry-After": "10"})
    try:
        yield
    finally:
        _turns.release()


@router.post("/devices")
def find_devices(caller: _LocalAdmin) -> Page[FoundDevice]:
    """Asks the local network for ONVIF cameras and recorders, and listens for 3 s."""
    with _turn():
        found = discover(caller.site.settings.discovery_target)
    return Page(items=[FoundDevice(**device._asdict()) for device in found])


@router.post("/channels", dependencies=[Depends(_at_this_site)])
async def find_channels(login: DeviceLogin) -> Page[DeviceChannel]:
    """Asks a device for its streams, through ONVIF. A camera has one channel."""
    password = login.password.get_secret_value()
    with _turn():
        found = await channels_of(login.address, login.username, password)
    items = [
        DeviceChannel(
            number=number,
            url=found_addresses.to_show(url, password),
            analysis_url=sub_url and found_addresses.to_show(sub_url, password),
        )
        for number, url, sub_url in found
    ]
    return Page(items=items)


@router.post("/trial")
async def try_a_camera(caller: _LocalAdmin, barn: Id, typed: CameraToTry) -> Trial:
    """Connects to a camera, and gives a picture or the reason why not. It saves nothing."""
    camera = camera_from(typed, caller.camera(barn, typed.camera) if typed.camera else None)
    if not camera.url or "://" not in camera.url.get_secret_value():
        raise InputError("url: give a camera's address, such as rtsp://192.168.1.20/stream1")
    with _turn():
        return await try_camera(camera)
