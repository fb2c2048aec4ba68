"""Calls to one ONVIF device, signed in whichever way it takes."""

import hashlib
import secrets
from base64 import b64encode
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

import httpx

from byre_notify.cameras.onvif import soap
from byre_shared.errors import InputError

DEVICE = "http://www.onvif.org/ver10/device/wsdl"
#: The profiles of a recorder with 128 channels come to about 2 MB.
MOST_BYTES = 4_000_000
_TIMEOUT_S = 10
_WSS = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss"
_LOGIN_FAULTS = ("notauthorized", "not authorized", "failedauthentication", "invalidsecurity")


class Declined(InputError):
    """The device answered that it cannot do this. Another call may still work."""


class LoginRefused(InputError):
    """Cameras lock an account after a few of these, so nothing more is tried."""

    def __init__(self) -> None:
        super().__init__(
            "the camera refused the user name or password. Some cameras keep a separate list of "
            "ONVIF users in their settings"
        )


class _Bounded(httpx.AsyncHTTPTransport):
    """Holds every answer to `MOST_BYTES`, also the challenge that httpx reads by itself."""

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        response = await super().handle_async_request(request)
        body = bytearray()
        async for chunk in response.aiter_raw():
            body += chunk
            if len(body) > MOST_BYTES:
                await response.aclose()
                raise InputError(f"the camera's answer is over {MOST_BYTES:,} bytes")
        response.headers.pop("content-encoding", None)  # none was asked for, so none is unpacked
        return httpx.Response(response.status_code, headers=response.headers, content=bytes(body))


def connection() -> httpx.AsyncClient:
    # Cameras sign their own certificates. Only digests of the password are sent, as over HTTP.
    return httpx.AsyncClient(
        transport=_Bounded(verify=False),
        headers={"Accept-Encoding": "identity"},
        timeout=_TIMEOUT_S,
        trust_env=False,
    )


class Device:
    def __init__(self, http: httpx.AsyncClient, url: httpx.URL, user: str, password: str) -> None:
        self.url = url
        self._http, self._user, self._password = http, user, password
        self._clock_ahead = timedelta()

    async def read_clock(self) -> None:
        """A login must bear the device's own time, and a barn's cameras are often years out."""
        answer = await self._post(self.url, DEVICE, "GetSystemDateAndTime", "", header="")
        # A device that tells the time only after a login is taken to have it right.
        with suppress(InputError, ValueError):
            said = soap.parse(answer.content)
            parts = ("Year", "Month", "Day", "Hour", "Minute", "Second")
            year, month, day, hour, minute, second = (
                soap.number_at(said, f".//UTCDateTime/*/{part}") for part in parts
            )
            its_time = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
            if year < datetime.max.year:  # noqa: DTZ901
                self._clock_ahead = its_time - datetime.now(UTC)

    async def call(self, url: httpx.URL, namespace: str, name: str, fields: str = "") -> Element:
        """Returns the answer's envelope. `fields` is XML."""
        header = self._security() if self._user and not self._http.auth else ""
        answer = await self._post(url, namespace, name, fields, header)
        if header and "digest" in answer.headers.get("www-authenticate", "").lower():
            # From here on, HTTP's digest takes the place of WS-Security.
            self._http.auth = httpx.DigestAuth(self._user, self._password)
            return await self.call(url, namespace, name, fields)
        if answer.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise LoginRefused
        said = soap.parse(answer.content)
        if (fault := said.find("Body/Fault")) is None:
            return said
        if any(words in "".join(fault.itertext()).lower() for words in _LOGIN_FAULTS):
            raise LoginRefused
        raise Declined(f"the camera declined ONVIF's {name}")

    async def _post(
        self, url: httpx.URL, namespace: str, name: str, fields: str, header: str
    ) -> httpx.Response:
        content = soap.envelope(header, f'<{name} xmlns="{namespace}">{fields}</{name}>')
        kind = f'application/soap+xml; charset=utf-8; action="{namespace}/{name}"'
        try:
            return await self._http.post(url, content=content, headers={"Content-Type": kind})
        except httpx.ConnectError, httpx.TimeoutException:
            raise InputError(
                "the camera does not answer; check its address, and that ONVIF is switched on in it"
            ) from None
        # The last three are how httpx fails on a digest challenge that it cannot read.
        except httpx.HTTPError, KeyError, ValueError, NotImplementedError:
            raise soap.NotOnvif from None

    def _security(self) -> str:
        """The UsernameToken of WS-Security: Base64(SHA-1(nonce + created + password))."""
        nonce = secrets.token_bytes(16)
        created = f"{datetime.now(UTC) + self._clock_ahead:%Y-%m-%dT%H:%M:%SZ}"
        digest = hashlib.sha1(nonce + f"{created}{self._password}".encode()).digest()
        return (
            f'<Security xmlns="{_WSS}-wssecurity-secext-1.0.xsd"><UsernameToken>'
            f"<Username>{escape(self._user)}</Username>"
            f'<Password Type="{_WSS}-username-token-profile-1.0#PasswordDigest">'
            f"{b64encode(digest).decode()}</Password>"
            f'<Nonce EncodingType="{_WSS}-soap-message-security-1.0#Base64Binary">'
            f"{b64encode(nonce).decode()}</Nonce>"
            f'<Created xmlns="{_WSS}-wssecurity-utility-1.0.xsd">{created}</Created>'
            "</UsernameToken></Security>"
        )
