"""The parts of a camera's address, and which of them are secret."""

import re
from typing import NamedTuple, Self
from urllib.parse import unquote

from pydantic import SecretStr

from byre_shared.config.cameras import SCHEMES

_HOST = re.compile(r"(\[[\da-f:.]+\]|\w[\w.-]*)(?::(\d{1,5}))?", re.ASCII | re.IGNORECASE)
_USUAL_PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443}
#: The parameters by which makers choose a stream. Any other may be a password.
_STREAM_PARAMETER = re.compile(
    r"(?<=[?&])(channel|chn|camera|subtype|stream|profile|streamprofile|transportmode|unicast|proto"
    r"|videocodec|resolution|fps|inst|line)=(?=[\w.-]*(&|$))",
    re.IGNORECASE,
)
_PASSWORD_PARAMETER = re.compile(r"(password|pass|pwd)=[^&/]*?(?=[&/]|_\w+=|$)")
#: A word of this length is a key, as in the addresses of UniFi cameras.
_KEY = re.compile(r"[A-Za-z0-9]{16}")


def split_login(url: str) -> tuple[str, str, str]:
    """The scheme, the login (perhaps empty) and the rest, where a password may hold @ # ? or /."""
    scheme, _, rest = url.partition("://")
    # What starts like `10.0.0.5:554/` has no login, and any @ belongs to its path.
    if re.match(r"([\w-]+|(localhost|[\w-]+\.[\w.-]+|\[[\w:]+\])(:\d+)?)/", rest):
        return scheme, "", rest
    login, _, rest = rest.rpartition("@")
    return scheme, login, rest


class Address(NamedTuple):
    scheme: str
    #: `user:password`, or empty.
    login: str
    #: With any port.
    host: str
    #: With any query.
    path: str

    @classmethod
    def of(cls, url: str) -> Self:
        """Raises ValueError, which never repeats it, unless it is a camera's on the network."""
        scheme, login, rest = split_login(url.strip())
        if scheme.lower() not in SCHEMES or not rest:
            raise ValueError("a camera has an address such as rtsp://192.168.1.20/stream1")
        host = re.split(r"[/?#]", rest)[0]
        found = _HOST.fullmatch(host)
        if not found or not 0 < int(found[2] or 1) < 2**16:
            raise ValueError("its host or port cannot be read; a login ends with @")
        if not url.strip().isprintable():
            raise ValueError("it holds a line break or an invisible character")
        return cls(scheme.lower(), login, host, rest.removeprefix(host))

    @classmethod
    def in_config(cls, url: SecretStr | None) -> Self | None:
        """None for a file, or for what no camera could answer at."""
        try:
            return cls.of(url.get_secret_value()) if url else None
        except ValueError:
            return None

    def __repr__(self) -> str:
        return f"{self.scheme}://{self.host}"

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.login}{'@' if self.login else ''}{self.host}{self.path}"

    @property
    def origin(self) -> str:
        """Who gets the password, and whether it crosses the network in the clear."""
        host = self.host.lower().removesuffix(f":{_USUAL_PORTS[self.scheme]}")
        return f"{self.scheme}://{host}"

    def is_same_stream(self, other: Self) -> bool:
        """Whatever their passwords. Two users or tokens may well be given different streams."""
        users = {each.login.partition(":")[0] for each in (self, other)} - {""}
        paths = {_PASSWORD_PARAMETER.sub("", each.path).rstrip("/") for each in (self, other)}
        return self.origin == other.origin and len(paths) == 1 and len(users) <= 1

    @property
    def has_secret_path(self) -> bool:
        """Whether it might, since some makers put the password there."""
        rest = _STREAM_PARAMETER.sub("", self.path)
        return bool(_KEY.search(rest) or not re.fullmatch(r"[\w./?&-]*", rest))

    def has_in_path(self, password: str) -> bool:
        return bool(password) and (password in self.path or password in unquote(self.path))

    def parts(self, *, hide_path: bool = False) -> list[str | SecretStr]:
        """The whole address, with what must stay out of the config marked as secret."""
        login: list[str | SecretStr] = [SecretStr(self.login), "@"] if self.login else []
        path = SecretStr(self.path) if hide_path or self.has_secret_path else self.path
        return [f"{self.scheme}://", *login, self.host, path]
