"""Opening a camera or a file, and saying in plain words why it won't open."""

import errno
import re
import ssl
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import quote, unquote

import av
from av.container import InputContainer
from pydantic import SecretStr

from byre_ingest.certificates import Endpoint, Untrusted
from byre_shared.config import Camera
from byre_shared.config.addresses import split_login
from byre_shared.errors import InputError

#: A camera that sends nothing for this long has gone.
TIMEOUT_S = 10.0
_NETWORK_OPTIONS = {
    # UDP loses packets on barn Wi-Fi, and each loss smears the picture until the next keyframe.
    "rtsp_flags": "prefer_tcp",
    "allowed_media_types": "video",
    "fpsprobesize": "0",
    "analyzeduration": "500000",
}
#: By scheme, all that FFmpeg may open for a camera, whatever a playlist or a redirect names.
_PROTOCOLS = {
    **dict.fromkeys(("rtsp", "rtsps"), "rtsp,rtsps,tcp,tls,rtp,srtp,udp"),
    **dict.fromkeys(("http", "https"), "http,https,tcp,tls,httpproxy,crypto,data"),
}
#: Cheap cameras wrap a bare stream in headers of their own, which hide it from FFmpeg's probe.
_BARE_FORMATS = {".264": "h264", ".h264": "h264", ".265": "hevc", ".h265": "hevc"}
_REFUSED = (av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError)


class LoginRefused(InputError):
    """Cameras lock an account after a few of these, so the next try must wait."""


class Source:
    """An address and its login. Only `name` is fit to show."""

    def __init__(
        self,
        url: str,
        username: str | None = None,
        password: str | None = None,
        *,
        certificate: str | None = None,
        fps: float | None = None,
        missing_secret: str | None = None,
    ) -> None:
        """The last three are a camera's `certificate`, `source_fps` and `missing_secret`."""
        self._certificate, self._fps, self._missing_secret = certificate, fps, missing_secret
        #: Set it once video has come. A failure is then no fault of the set-up.
        self.has_worked = False
        self.path = None if "://" in url else Path(url)
        if self.path:
            self.name = url
            return
        scheme, login, rest = split_login(url)
        # Some makers put the password in the path. Without its @, a login looks like a port.
        host = re.match(r"(\[[\w:]+\]|[\w.-]*)(?::(\d{1,5})(?=[/?]|$))?", rest)
        assert host
        self._options = _NETWORK_OPTIONS | {"protocol_whitelist": _PROTOCOLS[scheme]}
        self.name = f"{scheme}://{host[0]}"
        self._tls = Endpoint.of(scheme, host[1].strip("[]"), int(host[2] or 0), TIMEOUT_S)
        user, _, secret = login.partition(":")
        # Inside an address, %40 may stand for @ or for itself. Only the camera knows.
        logins = [
            f"{quote(username or read(user), '')}:{quote(password or read(secret), '')}@"
            for read in (unquote, str)
        ]
        self._has_login = bool(login or username or password)
        prefixes = dict.fromkeys(logins) if self._has_login else [""]
        self._urls = [f"{scheme}://{prefix}{rest}" for prefix in prefixes]

    def open(self) -> InputContainer:
        """The container has a video stream that can be decoded. Raises `InputError`."""
        if self._missing_secret:  # a try with a wrong login could lock the camera's account
            raise InputError(f"a secret is missing: {self._missing_secret}")
        container = _open_file(self.path, self._fps) if self.path else self._connect()
        # FFmpeg would show a text file as a video of a terminal.
        if not container.streams.video or container.format.name == "tty":
            container.close()
            raise InputError(f"{self.name}: there is no video in it")
        if container.streams.video[0].codec_context is None:
            container.close()
            raise InputError(f"{self.name}: its video is in a format that FFmpeg cannot decode")
        if self.path and not self._fps and _has_no_rate(container):
            container.close()
            raise InputError(
                f"{self.name}: it does not state its frame rate; give the one that the camera is "
                "set to, with `byre analyze --fps`, or as the camera's `source_fps` in byre.yaml"
            )
        return container

    def _connect(self) -> InputContainer:
        failure = InputError
        for url in self._urls:
            began_s = time.monotonic()
            try:
                return self._dial(url)
            except Untrusted as error:
                raise Untrusted(f"{self.name}: {error}", error.fingerprint) from None
            except (av.FFmpegError, OSError) as error:
                failure = LoginRefused if isinstance(error, _REFUSED) else InputError
                reason = self.explain(error, time.monotonic() - began_s)
            if failure is not LoginRefused:
                break
        # Raised out here, so that FFmpeg's error, which repeats the URL, is not its context.
        raise failure(f"{self.name}: {reason}")

    def _dial(self, url: str) -> InputContainer:
        tls, fingerprint = self._tls, self._certificate
        with ExitStack() as stack:
            trust = stack.enter_context(tls.trusting(fingerprint)) if tls and fingerprint else {}
            try:
                return av.open(url, "r", options=self._options | trust, timeout=TIMEOUT_S)
            except av.FFmpegError as error:
                if tls and not fingerprint and error.errno == errno.EIO:
                    with suppress(OSError):
                        tls.check()
                raise

    def explain(self, error: av.FFmpegError | OSError | None, waited_s: float) -> str:
        """`error` is None where the stream simply ended."""
        if isinstance(error, _REFUSED):
            if self._has_login:
                return "the camera refused the user name or password"
            return "the camera wants a user name and password"
        if self.has_worked:
            silent = waited_s >= 0.99 * TIMEOUT_S
            what = f"has sent nothing for {TIMEOUT_S:.0f} s" if silent else "has dropped"
            return f"the stream was working, and {what}; check the camera's power and network"
        if isinstance(error, av.error.HTTPNotFoundError | av.error.HTTPBadRequestError):
            return "the camera has no stream at this path; look the path up in its manual"
        # FFmpeg reports a time-out as whatever the step that it cut short makes of it.
        if waited_s >= 0.99 * TIMEOUT_S:
            return f"timed out: the camera is unreachable, or sent nothing for {TIMEOUT_S:.0f} s"
        if error is None:
            return "the camera closed the connection"
        if isinstance(error, ssl.SSLError):
            return "what answers there does not speak TLS; check the port"
        if error.errno == errno.ECONNREFUSED:
            return "connection refused; check the port, and that RTSP is on in the camera"
        if error.errno in (errno.EHOSTUNREACH, errno.ENETUNREACH, errno.EIO):
            return "the camera is unreachable; check its address, power and cable"
        if isinstance(error, av.error.InvalidDataError):
            return "what answers there does not send video; check the port and the path"
        return f"the connection failed: {error.strerror}"


def source_of(camera: Camera, url: SecretStr) -> Source:
    password = camera.password.get_secret_value() if camera.password else None
    return Source(
        url.get_secret_value(),
        camera.username,
        password,
        certificate=camera.certificate,
        fps=camera.source_fps,
        missing_secret=camera.missing_secret,
    )


def _has_no_rate(container: InputContainer) -> bool:
    """FFmpeg would make one up."""
    bare = container.format.name in _BARE_FORMATS.values()
    return bare and not container.streams.video[0].codec_context.framerate


def _open_file(path: Path, fps: float | None) -> InputContainer:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: not a file")
        with path.open("rb") as file:
            head = file.read(8)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if not head:
        raise InputError(f"{path}: the file is empty")
    # A playlist must not make FFmpeg go to the network.
    options = {"protocol_whitelist": "file"} | ({"framerate": str(fps)} if fps else {})
    for kind in dict.fromkeys([None, _BARE_FORMATS.get(path.suffix.lower())]):
        try:
            return av.open(path, "r", kind, options=options)
        except av.FFmpegError:
            continue
    if head[4:] == b"ftyp":
        raise InputError(
            f"{path}: this MP4 is cut off or damaged, and unreadable without its index"
        )
    raise InputError(f"{path}: not a video file")
