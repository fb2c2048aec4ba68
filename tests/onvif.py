"""A simulated ONVIF camera or recorder on loopback, which is strict about what it is sent."""

import hashlib
import re
import socketserver
import threading
from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from tests.rtsp import PASSWORD

USER = "farmer"
_WSS = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity"
NAMESPACES = {
    "env": "http://www.w3.org/2003/05/soap-envelope",
    "tt": "http://www.onvif.org/ver10/schema",
    "tds": "http://www.onvif.org/ver10/device/wsdl",
    "trt": "http://www.onvif.org/ver10/media/wsdl",
    "tr2": "http://www.onvif.org/ver20/media/wsdl",
    "dn": "http://www.onvif.org/ver10/network/wsdl",
    "d": "http://schemas.xmlsoap.org/ws/2005/04/discovery",
    "wsa": "http://schemas.xmlsoap.org/ws/2004/08/addressing",
    "wsse": f"{_WSS}-secext-1.0.xsd",
    "wsu": f"{_WSS}-utility-1.0.xsd",
}
_PATHS = {"tds": "/onvif/device_service", "trt": "/onvif/Media", "tr2": "/onvif/Media2"}


def envelope(body):
    declared = " ".join(f'xmlns:{name}="{uri}"' for name, uri in NAMESPACES.items())
    start = f'<?xml version="1.0" encoding="UTF-8"?>\n<env:Envelope {declared}>'
    return f"{start}<env:Body>{body}</env:Body></env:Envelope>".encode()


def tag(name, *contents):
    return f"<{name}>{''.join(map(str, contents))}</{name.split()[0]}>"


def probe_match(types, scopes, addresses):
    match = tag("d:Types", types), tag("d:Scopes", scopes), tag("d:XAddrs", addresses)
    return envelope(tag("d:ProbeMatches", tag("d:ProbeMatch", *match)))


def _fault(subcode):
    code = tag("env:Code", tag("env:Value", "env:Sender"), tag("env:Subcode", subcode))
    return 400, {}, envelope(tag("env:Fault", code))


def _md5(*parts):
    return hashlib.md5(":".join(parts).encode()).hexdigest()


@dataclass
class Profile:
    url: str
    size: tuple | None = (1920, 1080)
    source: str = "source-1"
    encoding: str = "H264"


@dataclass
class OnvifCamera:
    profiles: list
    #: `wsse`, `digest`, or `open`.
    login: str = "wsse"
    #: With none of `tr2` and `trt` listed, it knows only GetCapabilities and `trt`.
    services: tuple = ("trt", "tr2")
    clock_ahead: timedelta = timedelta()
    #: The host and port that it believes it has.
    calls_itself: str | None = None
    #: Changes each answer's body, given the name of the call.
    mangle: object = lambda name, body: body
    #: What else on the network answers a search.
    neighbours: tuple = ()
    requests: list = field(default_factory=list)
    searches: int = 0
    failed_logins: int = 0

    def __enter__(self):
        camera = self

        class Calls(BaseHTTPRequestHandler):
            def do_POST(self):
                asked = self.rfile.read(int(self.headers["Content-Length"]))
                camera.requests.append(f"{self.headers}{asked.decode()}")
                status, headers, body = camera._answer(self.path, self.headers, asked)
                self.send_response(status)
                for name, value in (headers | {"Content-Length": len(body)}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        class Searches(socketserver.BaseRequestHandler):
            def handle(self):
                asked, udp = self.request
                for answer in camera._matches(ElementTree.fromstring(asked)):
                    udp.sendto(answer, self.client_address)

        self._servers = (
            ThreadingHTTPServer(("127.0.0.1", 0), Calls),
            socketserver.UDPServer(("127.0.0.1", 0), Searches),
        )
        self.address, self.discovery_target = (
            f"127.0.0.1:{server.server_address[1]}" for server in self._servers
        )
        self._base = f"http://{self.calls_itself or self.address}"
        for server in self._servers:
            threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *_):
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def _matches(self, probe):
        self.searches += 1
        assert probe.findtext("env:Header/wsa:Action", "", NAMESPACES).endswith("discovery/Probe")
        if "Transmitter" in probe.findtext("env:Body/d:Probe/d:Types", "", NAMESPACES):
            yield from self.neighbours
            scopes = "onvif://www.onvif.org/name/Barn%20Eye onvif://www.onvif.org/hardware/BE-4"
            addresses = f"http://[::1]{_PATHS['tds']} http://{self.address}{_PATHS['tds']}"
            yield probe_match("dn:NetworkVideoTransmitter", scopes, addresses)

    def _answer(self, path, headers, asked):
        root = ElementTree.fromstring(asked)
        (call,) = root.find("env:Body", NAMESPACES)
        namespace, name = call.tag[1:].split("}")
        (prefix,) = (prefix for prefix, uri in NAMESPACES.items() if uri == namespace)
        if path != _PATHS[prefix]:
            return 404, {}, b"<html>Not found"
        if name != "GetSystemDateAndTime" and (refusal := self._refusal(path, headers, root)):
            return refusal
        if not (contents := getattr(self, f"_{name}")(prefix, call)):
            return _fault("ter:ActionNotSupported")
        return 200, {}, self.mangle(name, envelope(tag(f"{prefix}:{name}Response", *contents)))

    def _refusal(self, path, headers, root):
        token = root.find("env:Header/wsse:Security/wsse:UsernameToken", NAMESPACES)
        if self.login == "wsse" and (token is None or not self._is_right_token(token)):
            self.failed_logins += 1
            return _fault("ter:NotAuthorized")
        if self.login == "digest" and not self._is_right_digest(path, headers["Authorization"]):
            self.failed_logins += bool(headers["Authorization"]) or token is not None
            return 401, {"WWW-Authenticate": 'Digest realm="cam", nonce="n1", qop="auth"'}, b""
        return None

    def _is_right_token(self, token):
        user, digest, nonce, created = (
            token.findtext(name, "", NAMESPACES)
            for name in ("wsse:Username", "wsse:Password", "wsse:Nonce", "wsu:Created")
        )
        expected = hashlib.sha1(b64decode(nonce) + f"{created}{PASSWORD}".encode()).digest()
        is_fresh = abs(self._now() - datetime.fromisoformat(created)) < timedelta(seconds=30)
        return is_fresh and (user, digest) == (USER, b64encode(expected).decode())

    def _is_right_digest(self, path, header):
        said = dict(re.findall(r'(\w+)="?([^",]*)', header or ""))
        counted = said.get("nc", ""), said.get("cnonce", ""), "auth"
        expected = _md5(_md5(USER, "cam", PASSWORD), "n1", *counted, _md5("POST", path))
        return said.get("response") == expected

    def _now(self):
        return datetime.now(UTC) + self.clock_ahead

    def _GetSystemDateAndTime(self, *_):
        def fields(*names):
            return (tag(f"tt:{name}", getattr(self._now(), name.lower())) for name in names)

        time = tag("tt:Time", *fields("Hour", "Minute", "Second"))
        date = tag("tt:Date", *fields("Year", "Month", "Day"))
        return [tag("tds:SystemDateAndTime", tag("tt:UTCDateTime", time, date))]

    def _GetServices(self, *_):
        return [
            tag(
                "tds:Service",
                tag("tds:Namespace", NAMESPACES[prefix]),
                tag("tds:XAddr", self._base, _PATHS[prefix]),
            )
            for prefix in self.services
        ]

    def _GetCapabilities(self, *_):
        return [
            tag("tds:Capabilities", tag("tt:Media", tag("tt:XAddr", self._base, _PATHS["trt"])))
        ]

    def _GetProfiles(self, prefix, call):
        for number, profile in enumerate(self.profiles):
            source, encoder = tag("tt:SourceToken", profile.source), ""
            if profile.size:
                width, height = profile.size
                resolution = tag("tt:Resolution", tag("tt:Width", width), tag("tt:Height", height))
                encoder = tag("tt:Encoding", profile.encoding) + resolution
            if prefix == "tr2":
                parts = tag("tr2:VideoSource", source), encoder and tag("tr2:VideoEncoder", encoder)
                parts = [tag("tr2:Configurations", *parts)]
                if call.findtext("tr2:Type", "", NAMESPACES) != "All":
                    parts = []
            else:
                parts = [tag("tt:VideoSourceConfiguration", source)]
                if encoder and profile.encoding != "H265":
                    parts.append(tag("tt:VideoEncoderConfiguration", encoder))
            yield tag(f'{prefix}:Profiles token="p&amp;{number}"', *parts)

    def _GetStreamUri(self, prefix, call):
        protocol = {"trt": "trt:StreamSetup/tt:Transport/tt:Protocol", "tr2": "tr2:Protocol"}
        assert call.findtext(protocol[prefix], "", NAMESPACES) == "RTSP"
        number = call.findtext(f"{prefix}:ProfileToken", "", NAMESPACES).removeprefix("p&")
        if not (url := escape(self.profiles[int(number)].url)):
            return None
        return [tag("tr2:Uri", url) if prefix == "tr2" else tag("trt:MediaUri", tag("tt:Uri", url))]
