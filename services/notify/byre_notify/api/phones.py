"""Letting phones in: the network switch, and QR codes that give each a token of its own."""

import io
from typing import Annotated
from urllib.parse import urlsplit

import segno
from fastapi import APIRouter, HTTPException, Request
from pydantic import Field

from byre_notify.api.admin import Token, TokenName, show_token, within_reach
from byre_notify.api.callers import Admin, Caller, count_request, site_of
from byre_notify.api.shapes import Body
from byre_notify.storage import network, pairings
from byre_notify.storage.resources import Resource
from byre_shared.config.base import Id
from byre_shared.errors import InputError

router = APIRouter(tags=["Administration"])


class Network(Resource):
    open: bool
    """Whether other machines can connect."""
    fixed: bool
    """Whether `--host` or `BYRE_HOST` decides that, in place of the switch."""
    addresses: list[str] = Field(examples=[["http://192.168.1.5:8470"]])
    """Where a phone may reach Byre, the likeliest first."""


class Switch(Body):
    open: bool


class NewPairing(Body):
    address: str | None = Field(None, max_length=2000)
    """One of the network's `addresses`. By default the first."""
    barns: Annotated[list[Id], Field(max_length=1000)] = Field([])
    """Empty for all that the token making it may see."""


class Pairing(Resource):
    url: str = Field(examples=["http://192.168.1.5:8470/#pair=Jq3…"])
    qr_svg: str
    """The `url` as a QR code."""
    lasts_s: int = Field(examples=[600])


class Redemption(TokenName):
    code: str = Field(max_length=200, pattern=r"^[\w-]*$")


def _network(caller: Caller) -> Network:
    settings, public_url = caller.site.settings, caller.site.config.alerts.public_url
    host = network.host(settings)
    # Behind a proxy or in a container, only the user knows an address that works.
    named = [url.rstrip("/") for url in (public_url, caller.base_url) if url]
    named = [url for url in named if not network.is_loopback(urlsplit(url).hostname or "")]
    return Network(
        open=not network.is_loopback(host),
        fixed=network.is_fixed(settings),
        addresses=list(dict.fromkeys([*named, *network.outside_urls(host, settings.port)])),
    )


@router.get("/network")
def get_network(caller: Admin) -> Network:
    return _network(caller)


@router.put("/network")
def switch_network(caller: Admin, switch: Switch) -> Network:
    """It is remembered, and applies within seconds. Every open connection then ends."""
    caller.require_whole_site()
    network.switch(caller.site.settings, switch.open)
    return _network(caller)


@router.post("/pairings", status_code=201)
def create_pairing(caller: Admin, new: NewPairing) -> Pairing:
    """A link that gives one phone a `farmer` token, if it is used within ten minutes."""
    barns, addresses = within_reach(caller, new.barns), _network(caller).addresses
    if not addresses:
        raise HTTPException(409, "no phone can reach Byre; open it to the network first")
    if new.address not in (None, *addresses):
        raise InputError("address: Byre is not at this address")
    with caller.site.write() as context:
        url = f"{new.address or addresses[0]}/#pair={pairings.create(context, barns)}"
    return Pairing(url=url, qr_svg=_qr_svg(url), lasts_s=pairings.LASTS_S)


def _qr_svg(url: str) -> str:
    """On white in a dark page too, since not every phone reads a negative."""
    svg = io.BytesIO()
    segno.make_qr(url, error="m").save(svg, kind="svg", light="white", omitsize=True)
    return svg.getvalue().decode()


@router.post("/pairings/redeem", status_code=201)
def redeem_pairing(request: Request, given: Redemption) -> Token:
    """Exchanges the code at the end of a pairing's link for a token. It needs no token itself."""
    count_request(request, None)
    with site_of(request).write() as context:
        made = pairings.redeem(context, given.code, given.name)
    if made is None:
        raise HTTPException(410, "this code has been used, or has expired. Ask for a new one")
    return show_token(*made)
