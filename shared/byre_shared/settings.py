"""Where a process finds its servers and files: the `BYRE_*` environment variables."""

import json
import re
from contextlib import suppress
from ipaddress import IPv4Address
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from platformdirs import user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from byre_shared.errors import InputError


def _items(value: object) -> object:
    """A JSON list, or words with commas between them."""
    if not isinstance(value, str):
        return value
    return json.loads(value) if value.startswith("[") else value.replace(",", " ").split()


def _origin(text: str) -> str:
    """As a browser sends it: in lower case, and without the scheme's own port."""
    if text == "*":
        return text
    found = re.fullmatch(r"(https?)://([\w.-]+|\[[\da-f:]+\])(:\d+)?/?", text.lower(), re.ASCII)
    if not found:
        raise ValueError("give origins such as https://herd.example, with no path")
    scheme, host, port = found.groups("")
    return f"{scheme}://{host}{'' if port == {'http': ':80', 'https': ':443'}[scheme] else port}"


def _ipv4_and_port(text: str) -> str:
    host, _, port = text.partition(":")
    with suppress(ValueError):
        if 0 < int(port) < 2**16:
            return f"{IPv4Address(host)}:{int(port)}"
    raise ValueError("give an IPv4 address and a port, such as 192.168.2.20:3702")


_Origins = Annotated[
    tuple[Annotated[str, AfterValidator(_origin)], ...], NoDecode, BeforeValidator(_items)
]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="BYRE_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    #: Holds the database, clips, keys and learnt models.
    data_dir: Path = Field(default_factory=lambda: user_data_path("byre"))
    config: Path | None = None
    media_redis_url: SecretStr = SecretStr("redis://localhost:6380")
    events_redis_url: SecretStr = SecretStr("redis://localhost:6379")
    #: `s3://bucket/prefix`, or a folder.
    store_url: str | None = None
    database_url: SecretStr | None = None
    api_token: SecretStr | None = None
    #: Where this process listens: the API for notify, health and metrics for the others.
    host: str = "127.0.0.1"
    port: int = Field(8470, ge=0, le=65535)
    #: Pages on these origins may call the API from a browser.
    cors_origins: _Origins = ()
    #: The service of `byre autostart` sets it.
    autostarted: bool = False
    motion_only: bool = False
    #: The folder of the pretrained networks' weights.
    weights: Path | None = None
    #: A name of its own that survives a restart lets a replica take its cameras back at once.
    replica: str | None = None
    #: A replica that is silent for this long loses its work to the others.
    lease_s: float = Field(10.0, ge=1)
    #: At a remote barn: the hub that its relay reports to, and the barn's token there.
    hub_url: str | None = None
    hub_token: SecretStr | None = None
    #: Where the question for ONVIF cameras is sent: by default, WS-Discovery's multicast group.
    discovery_target: Annotated[str, AfterValidator(_ipv4_and_port)] = "239.255.255.250:3702"
    #: Cameras and recipients from the command line of `byre up`, besides those in the config.
    sources: tuple[SecretStr, ...] = ()
    webhook_urls: tuple[SecretStr, ...] = ()
    notify_urls: tuple[SecretStr, ...] = ()

    @property
    def config_path(self) -> Path:
        return self.config or self.data_dir / "byre.yaml"

    @property
    def database(self) -> str:
        """The SQLAlchemy URL."""
        if self.database_url:
            return self.database_url.get_secret_value()
        return sqlite_url(self.data_dir / "byre.db")


def sqlite_url(path: Path) -> str:
    """Escaped, since a folder's name may hold `?` or `%`."""
    return f"sqlite:///{quote(str(path))}"


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = (f"BYRE_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
        raise InputError("; ".join(faults)) from None
    except SettingsError as error:
        raise InputError(f"{error}: give a list as JSON") from None
