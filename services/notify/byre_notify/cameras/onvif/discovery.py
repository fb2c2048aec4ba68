"""WS-Discovery: one question to the whole network, which each camera answers."""

import socket
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import IPv4Address
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import psutil

from byre_notify.cameras.onvif import soap
from byre_notify.cameras.onvif.addresses import service_on_host

LISTEN_S = 3.0
MOST_DEVICES = 256
#: UDP gets lost on barn Wi-Fi.
_ROUNDS = 2
_LARGEST_DATAGRAM = 65_535
_LONGEST_NAME = 80
#: Older cameras answer to the first only, and some recorders to the second only.
_TYPES = {
    "NetworkVideoTransmitter": "http://www.onvif.org/ver10/network/wsdl",
    "Device": "http://www.onvif.org/ver10/device/wsdl",
}
_DISCOVERY = "http://schemas.xmlsoap.org/ws/2005/04/discovery"
_ADDRESSING = 'xmlns:a="http://schemas.xmlsoap.org/ws/2004/08/addressing"'


class Found(NamedTuple):
    host: str
    #: Of its ONVIF device service.
    address: str
    #: Its make and model, in its own words. It may be empty.
    name: str


def discover(target: str) -> list[Found]:
    """The devices that answer, in the order of their addresses. `target` is HOST:PORT."""
    target_host, _, target_port = target.partition(":")
    found: dict[str, Found] = {}
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp:
        for _ in range(_ROUNDS):
            _ask(udp, (target_host, int(target_port)))
            for answer, host in _answers(udp, LISTEN_S / _ROUNDS):
                for device in _devices_in(answer, host):
                    if len(found) < MOST_DEVICES:
                        found[device.address] = device
    return sorted(found.values(), key=lambda device: (IPv4Address(device.host), device.address))


def _ask(udp: socket.socket, target: tuple[str, int]) -> None:
    """On each of this computer's networks, since cameras often have one to themselves."""
    own = (each for interface in psutil.net_if_addrs().values() for each in interface)
    for address in (each.address for each in own if each.family == socket.AF_INET):
        with suppress(OSError):  # that network is down
            udp.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, socket.inet_aton(address))
            for name, namespace in _TYPES.items():
                udp.sendto(_probe(name, namespace), target)


def _probe(type_name: str, namespace: str) -> bytes:
    header = (
        f"<a:Action {_ADDRESSING}>{_DISCOVERY}/Probe</a:Action>"
        f"<a:MessageID {_ADDRESSING}>{uuid.uuid4().urn}</a:MessageID>"
        f"<a:To {_ADDRESSING}>urn:schemas-xmlsoap-org:ws:2005:04:discovery</a:To>"
    )
    prefix = "tds" if type_name == "Device" else "dn"  # which some cameras match as plain text
    types = f'<d:Types xmlns:{prefix}="{namespace}">{prefix}:{type_name}</d:Types>'
    return soap.envelope(header, f'<d:Probe xmlns:d="{_DISCOVERY}">{types}</d:Probe>')


def _answers(udp: socket.socket, for_s: float) -> Iterator[tuple[bytes, str]]:
    """Each with the host that sent it."""
    end_s = time.monotonic() + for_s
    with suppress(TimeoutError):
        while (left_s := end_s - time.monotonic()) > 0:
            udp.settimeout(left_s)
            answer, (host, _) = udp.recvfrom(_LARGEST_DATAGRAM)
            yield answer, host


def _devices_in(answer: bytes, host: str) -> Iterator[Found]:
    with suppress(soap.NotOnvif):
        for match in soap.parse(answer).iter("ProbeMatch"):
            # Printers and Windows computers answer whatever the question.
            says = soap.text_at(match, "Types") + soap.text_at(match, "Scopes")
            is_camera = "NetworkVideoTransmitter" in says or "onvif://" in says
            if is_camera and (address := _service_address(match, host)):
                yield Found(host, address, _name(match))


def _service_address(match: Element, host: str) -> str | None:
    """A device lists one for each of its addresses, and for HTTP and HTTPS."""
    listed = sorted(
        soap.text_at(match, "XAddrs").split(), key=lambda text: (host not in text, text)
    )
    return next((str(url) for text in listed if (url := service_on_host(text, host))), None)


def _name(match: Element) -> str:
    scopes = (scope.partition("onvif.org/")[2] for scope in soap.text_at(match, "Scopes").split())
    said = {kind: unquote(value) for kind, _, value in (scope.partition("/") for scope in scopes)}
    name, model = said.get("name", ""), said.get("hardware", "")
    return (name if model in name else f"{name} {model}").strip()[:_LONGEST_NAME]
