"""The one switch that opens Byre to the farm's network. Until then it listens on loopback.

It is a file in the data folder, and in no backup, since a restored site may be on another network.
"""

import ipaddress
import socket

import psutil

from byre_shared.errors import InputError
from byre_shared.files import make_folder, replacing
from byre_shared.settings import Settings

_SWITCH = "open-to-network"
#: The names of interfaces that lead to containers and virtual machines, and to no phone.
_INNER_INTERFACES = ("docker", "br-", "veth", "virbr", "lxc", "lxd", "cni", "podman")


def is_fixed(settings: Settings) -> bool:
    """`--host` and `BYRE_HOST` overrule the switch."""
    return "host" in settings.model_fields_set


def host(settings: Settings) -> str:
    """Where notify should listen now."""
    is_on = not is_fixed(settings) and (settings.data_dir / _SWITCH).exists()
    return "0.0.0.0" if is_on else settings.host


def switch(settings: Settings, on: bool) -> None:
    if is_fixed(settings):
        raise InputError("Byre was started with --host or BYRE_HOST, which overrules the switch")
    path = settings.data_dir / _SWITCH
    if on:
        make_folder(path.parent)
        with replacing(path) as draft:
            draft.write_text("While this file is here, Byre is open to the network.\n")
    else:
        path.unlink(missing_ok=True)


def is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def base_url(name: str, port: int) -> str:
    return f"http://{f'[{name}]' if ':' in name else name}:{port}"


def own_url(settings: Settings) -> str:
    """Where this machine reaches notify."""
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    return base_url(name, settings.port)


def outside_urls(name: str, port: int) -> list[str]:
    """Where other machines reach a server that listens on `name`, the likeliest first."""
    if name not in ("0.0.0.0", "::"):
        return [] if is_loopback(name) else [base_url(name, port)]
    family = socket.AF_INET6 if ":" in name else socket.AF_INET
    up = {interface for interface, state in psutil.net_if_stats().items() if state.isup}
    found = [
        ipaddress.ip_address(each.address)
        for interface, addresses in psutil.net_if_addrs().items()
        if interface in up and not interface.startswith(_INNER_INTERFACES)
        for each in addresses
        if each.family == family
    ]
    usable = [each for each in found if not (each.is_loopback or each.is_link_local)]
    return [base_url(str(each), port) for each in sorted(usable, key=lambda a: not a.is_private)]
