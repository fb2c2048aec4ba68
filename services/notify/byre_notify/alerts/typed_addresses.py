"""A recipient's address as it is typed into the app, made into an Apprise URL that only sends."""

import re
from typing import Annotated
from urllib.parse import quote, urlencode, urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from byre_notify.alerts import channels
from byre_shared.config.alerts import http_url
from byre_shared.errors import InputError

#: These show, log, light or print something on the machine itself, or read a key file there.
_ON_THE_BOX = {
    *("blink1", "cups", "dbus", "fcm", "gio", "glib", "gnome", "kde", "macosx", "qt"),
    *("swiftdialog", "syslog", "vapid", "windows"),
}
#: How the options that name a key file begin. With `wkd`, as with `pgp`, Apprise looks for keys.
_FILE_OPTIONS = ("keyfile", "subfile", "pgp", "wkd")
_FILE_REFUSAL = "this address would have Byre read a file, so it can only be written in byre.yaml"

_SERVER = r"(https?://)?[\w.-]{1,253}(:\d{1,5})?/?"


def _matching(pattern: str, advice: str) -> AfterValidator:
    def check(text: str | None) -> str | None:
        if text is None:
            return None
        if not re.fullmatch(pattern, text.strip(), re.ASCII):
            raise ValueError(advice)
        return text.strip()

    return AfterValidator(check)


_Line = Annotated[str, Field(max_length=500, pattern=r"^[^\x00-\x1f]+$")]


class _Typed(BaseModel):
    model_config = ConfigDict(
        extra="forbid", use_attribute_docstrings=True, coerce_numbers_to_str=True
    )


class Telegram(_Typed):
    token: Annotated[
        str, _matching(r"\d{1,20}:[\w-]{1,100}", "give the token from BotFather, such as 123:ABC")
    ] = Field(repr=False)
    chat: Annotated[str | None, _matching(r"(-?\d{1,20}|@\w{1,64})?", "give the chat's number")] = (
        None
    )
    """Without it, the chat is the one from which a code is sent to the bot."""

    def url(self) -> str:
        return f"tgram://{self.token}/{self.chat or ''}"


class Ntfy(_Typed):
    topic: Annotated[
        str, _matching(r"[\w-]{1,64}", "use up to 64 English letters, digits, _ and -")
    ] = Field(repr=False)
    server: Annotated[str, _matching(_SERVER, "give one such as https://ntfy.sh")] = (
        "https://ntfy.sh"
    )
    token: _Line | None = Field(None, repr=False)
    """An access token, for a topic that is protected."""

    def url(self) -> str:
        server = urlsplit(self.server if "://" in self.server else f"https://{self.server}")
        options = {"mode": "private"} | ({"token": self.token} if self.token else {})
        scheme = "ntfys" if server.scheme == "https" else "ntfy"
        return f"{scheme}://{server.netloc}/{self.topic}?{urlencode(options, quote_via=quote)}"


class Email(_Typed):
    to: Annotated[str, _matching(r"[^@\s,;<>]{1,100}@[\w.-]{1,200}", "give one email address")]
    username: _Line
    """The login of the account that sends, which is usually its address."""
    password: _Line = Field(repr=False)
    server: Annotated[
        str | None, _matching(r"[\w.-]{0,200}", "give a name such as smtp.example.com")
    ] = None
    """It may be left out for the large providers."""
    port: int | None = Field(None, ge=1, le=65535)
    """465 is TLS from the start, and any other is STARTTLS."""

    def url(self) -> str:
        username = self.username.strip()
        sender = username if "@" in username else self.to
        options = {"user": username, "pass": self.password, "from": sender, "to": self.to}
        if self.server:
            options["smtp"] = self.server
        if self.port:
            options["mode"] = "ssl" if self.port == 465 else "starttls"
        host = quote(sender.rpartition("@")[2]) + (f":{self.port}" if self.port else "")
        return f"mailtos://{host}?{urlencode(options, quote_via=quote)}"


class TypedAddress(_Typed):
    """One of these."""

    telegram: Telegram | None = None
    ntfy: Ntfy | None = None
    email: Email | None = None
    notify: Annotated[str, Field(max_length=4000)] | None = Field(None, repr=False)
    """Any Apprise URL, except those that read a file or act on the machine itself."""
    webhook: Annotated[str, Field(max_length=2000), AfterValidator(http_url)] | None = Field(
        None, repr=False
    )

    def address(self) -> tuple[str, str] | None:
        """The config's key, `notify` or `webhook`, and the URL. Raises `InputError`."""
        forms = [each.url() for each in (self.telegram, self.ntfy, self.email) if each]
        urls = [*forms, *filter(None, [self.notify, self.webhook])]
        if len(urls) > 1:
            raise InputError("give only one of telegram, ntfy, email, notify and webhook")
        if self.webhook:
            return "webhook", self.webhook
        return ("notify", sending_only(urls[0].strip())) if urls else None


def sending_only(url: str) -> str:
    """Raises `InputError` unless all that Apprise would do with it is to send over the network."""
    from apprise import AppriseAttachment
    from apprise.utils.parse import parse_urls

    if not url.isprintable():
        raise InputError("notify: it holds a line break or an invisible character")
    several: list[str] = parse_urls(url)  # type: ignore[no-untyped-call]
    for each in several:
        _refuse_by_its_words(each)
    if not (services := channels.services_of(url)):
        raise InputError(f"this is {channels.INCOMPLETE}")
    # `template` is a file for some services, and only a name for others.
    held = [value for service in services for value in vars(service).values()]
    if any(isinstance(value, AppriseAttachment) and len(value) for value in held):
        raise InputError(_FILE_REFUSAL)
    return url


def _refuse_by_its_words(url: str) -> None:
    from apprise.utils.parse import parse_qsd

    scheme = url.partition(":")[0].strip().lower()
    if scheme in _ON_THE_BOX:
        raise InputError(
            f"{scheme}:// acts on the machine that Byre runs on, so it can only be written in "
            "byre.yaml"
        )
    options = parse_qsd(url.partition("?")[2])["qsd"]  # type: ignore[no-untyped-call]
    if any(name.startswith(_FILE_OPTIONS) for name in options):
        raise InputError(_FILE_REFUSAL)
