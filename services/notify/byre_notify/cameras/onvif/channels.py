"""The main stream and the sub-stream of a camera, or of each camera on a recorder."""

from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

import anyio
import httpx

from byre_notify.cameras.onvif import soap
from byre_notify.cameras.onvif.addresses import on_host, service_on_host
from byre_notify.cameras.onvif.device import DEVICE, Declined, Device, connection
from byre_shared.config.addresses import Address
from byre_shared.errors import InputError

PATIENCE_S = 45
MOST_CHANNELS = 128
#: A sub-stream whose longer side is shorter than this shows too little of a cow.
_LEAST_SIDE_PX = 600
_SCHEMA = 'xmlns="http://www.onvif.org/ver10/schema"'


class Channel(NamedTuple):
    #: Counted from 1, in the device's order.
    number: int
    url: str
    analysis_url: str | None


class _Profile(NamedTuple):
    token: str
    width: int
    height: int
    is_jpeg: bool

    @property
    def pixels(self) -> int:
        return self.width * self.height


class _Dialect(NamedTuple):
    """What differs between the two media services."""

    namespace: str
    ask_profiles: str
    ask_stream: str
    source_path: str
    encoder_path: str


_MEDIA = _Dialect(
    "http://www.onvif.org/ver10/media/wsdl",
    ask_profiles="",
    ask_stream=(
        f"<StreamSetup><Stream {_SCHEMA}>RTP-Unicast</Stream>"
        f"<Transport {_SCHEMA}><Protocol>RTSP</Protocol></Transport></StreamSetup>"
    ),
    source_path="VideoSourceConfiguration",
    encoder_path="VideoEncoderConfiguration",
)
_MEDIA2 = _Dialect(
    "http://www.onvif.org/ver20/media/wsdl",
    ask_profiles="<Type>All</Type>",
    ask_stream="<Protocol>RTSP</Protocol>",
    source_path="Configurations/VideoSource",
    encoder_path="Configurations/VideoEncoder",
)


async def channels_of(address: str, user: str, password: str) -> list[Channel]:
    """`address` is a host, with a port or not, or the URL of a device service."""
    with anyio.move_on_after(PATIENCE_S):
        async with connection() as http:
            device = Device(http, _device_url(address), user, password)
            await device.read_clock()
            for dialect, url in await _media_services(device):
                with suppress(Declined, soap.NotOnvif):
                    if channels := await _MediaService(device, dialect, url).channels():
                        return channels
        raise InputError("the camera names no video stream; choose its brand instead")
    raise InputError(f"the camera had not finished answering after {PATIENCE_S} s")


def _device_url(address: str) -> httpx.URL:
    whole = address if "://" in address else f"http://{address}"
    with suppress(httpx.InvalidURL, UnicodeError):
        if url := service_on_host(whole, httpx.URL(whole).host):
            return url.join("/onvif/device_service") if url.path == "/" else url
    raise InputError("give the camera's address, such as 192.168.1.20 or 192.168.1.20:8000")


async def _media_services(device: Device) -> list[tuple[_Dialect, httpx.URL]]:
    """Media2 comes first, since the older service cannot describe H.265."""
    listed: dict[str, str] = {}
    with suppress(Declined, soap.NotOnvif):
        fields = "<IncludeCapability>false</IncludeCapability>"
        for service in (await device.call(device.url, DEVICE, "GetServices", fields)).iter(
            "Service"
        ):
            listed[soap.text_at(service, "Namespace")] = soap.text_at(service, "XAddr")
    if not listed:  # a device from before ONVIF 2
        said = await device.call(device.url, DEVICE, "GetCapabilities", "<Category>All</Category>")
        listed[_MEDIA.namespace] = soap.text_at(said, ".//Media/XAddr")
    return [
        (dialect, url)
        for dialect in (_MEDIA2, _MEDIA)
        if (url := _beside(device.url, listed.get(dialect.namespace, "")))
    ]


def _beside(device_url: httpx.URL, address: str) -> httpx.URL | None:
    """A device that names another host is behind a router, so the port it names is not ours."""
    url = service_on_host(address, device_url.host)
    if url is None or httpx.URL(address).raw_host == device_url.raw_host:
        return url
    return device_url.copy_with(raw_path=url.raw_path)


class _MediaService(NamedTuple):
    device: Device
    dialect: _Dialect
    url: httpx.URL

    async def channels(self) -> list[Channel]:
        sources = await self._profiles_by_source()
        if len(sources) > MOST_CHANNELS:
            raise InputError(f"the recorder has over {MOST_CHANNELS} channels; choose its brand")
        channels = []
        for number, profiles in enumerate(sources, 1):
            if not profiles:
                continue
            main, sub = _main_and_sub(profiles)
            if url := await self._stream(main):
                sub_url = await self._stream(sub) if sub else None
                channels.append(Channel(number, url, None if sub_url == url else sub_url))
        return channels

    async def _profiles_by_source(self) -> list[list[_Profile]]:
        """A recorder's empty channel has a source and no encoder."""
        sources: dict[str, list[_Profile]] = defaultdict(list)
        for profile in (await self._call("GetProfiles", self.dialect.ask_profiles)).iter(
            "Profiles"
        ):
            if (source := profile.find(self.dialect.source_path)) is None:
                continue
            profiles = sources[soap.text_at(source, "SourceToken")]
            if (encoder := profile.find(self.dialect.encoder_path)) is not None:
                width, height = (
                    soap.number_at(encoder, f"*/{side}") for side in ("Width", "Height")
                )
                is_jpeg = "JPEG" in soap.text_at(encoder, "Encoding")
                profiles.append(_Profile(profile.get("token", ""), width, height, is_jpeg))
        return list(sources.values())

    async def _stream(self, profile: _Profile) -> str | None:
        fields = f"{self.dialect.ask_stream}<ProfileToken>{escape(profile.token)}</ProfileToken>"
        with suppress(Declined, ValueError):
            named = soap.text_at(await self._call("GetStreamUri", fields), ".//Uri")
            if url := on_host(named, self.device.url.host):
                return Address.of(str(url)).url
        return None

    async def _call(self, name: str, fields: str) -> Element:
        return await self.device.call(self.url, self.dialect.namespace, name, fields)


def _main_and_sub(profiles: list[_Profile]) -> tuple[_Profile, _Profile | None]:
    """The largest, and the smallest that shows enough. JPEG is taken only for want of another."""
    usable = [each for each in profiles if not each.is_jpeg] or profiles
    main = max(usable, key=lambda each: each.pixels)
    smaller = (each for each in usable if each.pixels < main.pixels)
    enough = (each for each in smaller if max(each.width, each.height) >= _LEAST_SIDE_PX)
    return main, min(enough, key=lambda each: each.pixels, default=None)
