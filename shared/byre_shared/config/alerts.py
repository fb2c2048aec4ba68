"""Who is told what, and when; and for how long it is kept."""

import hashlib
import re
from base64 import b64decode
from collections.abc import Iterable
from datetime import time
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from byre_shared.config.base import ID, Id, Section, WithSecrets
from byre_shared.config.names import Name, id_for
from byre_shared.messages.events import Action

#: Mounts and heats; near misses that are worth a look; other actions; camera health; activity and
#: lying time; expected returns; cows due a pregnancy check or with no heat since calving.
Kind = Literal["heat", "hint", "action", "camera", "herd", "return", "breeding"]
_Hours = Annotated[float, Field(ge=0, le=96)]
_Days = Annotated[float, Field(gt=0, le=36_500)]


def _time_of_day(value: object) -> object:
    # Left to pydantic, a bare 22 would be 22 seconds past midnight.
    if isinstance(value, time):
        return value
    if match := re.fullmatch(r"(\d{1,2})(?::(\d\d)(?::00)?)?", str(value)):
        return time(int(match[1]), int(match[2] or 0))
    raise ValueError("give a time of day such as 22:00")


def http_url(url: str) -> str:
    """Raises ValueError, which never repeats the address."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not url.isprintable() or " " in url:
        raise ValueError("give an address that starts with http:// or https://")
    return url


def _secret_http_url(url: SecretStr) -> SecretStr:
    return SecretStr(http_url(url.get_secret_value().strip()))


def _is_telegram(address: SecretStr) -> bool:
    return address.get_secret_value().strip().lower().startswith("tgram://")


class QuietHours(Section):
    """In the barn's time zone. What happens in them comes as one summary at their end."""

    start: Annotated[time, BeforeValidator(_time_of_day)]
    end: Annotated[time, BeforeValidator(_time_of_day)]


class Recipient(WithSecrets):
    """A person's channel or a program's webhook. An empty list of routes means all."""

    id: Id | None = None
    """Waiting alerts and a Telegram chat go by it. By default, it follows the name or address."""
    name: Name | None = None
    """What people read."""
    notify: SecretStr | None = None
    """An Apprise URL."""
    webhook: SecretStr | None = None
    secret: SecretStr | None = None
    """Signs the webhook. Without it, `byre webhook-secret` prints the one in use."""
    barns: tuple[Id, ...] = ()
    pens: tuple[Id, ...] = ()
    kinds: tuple[Kind, ...] = ()
    quiet_hours: QuietHours | None = None
    """This person's own, in place of everyone's."""
    on_call: bool = False
    """Whether this person is told even in quiet hours."""
    answers: bool = False
    """Whether this person's Telegram alerts have buttons, and take a cow's number as a reply."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.notify is None) == (self.webhook is None):
            raise ValueError("give either notify (an Apprise URL) or webhook")
        if self.answers and not (self.notify and _is_telegram(self.notify)):
            raise ValueError("answers: people can answer only from Telegram, a tgram:// address")
        if self.webhook:
            http_url(self.webhook.get_secret_value())
        if self.secret:
            key = self.secret.get_secret_value().removeprefix("whsec_")
            if not re.fullmatch(r"[A-Za-z0-9+/]{22,}={0,2}", key):
                raise ValueError("secret: give base64, as from `openssl rand -base64 32`")
            b64decode(key + "==")
        return self

    @property
    def key(self) -> str:
        """Names the recipient in the outbox, which holds no addresses."""
        if self.id:
            return self.id
        if self.name:
            return self.name if re.fullmatch(ID, self.name) else id_for(self.name, (), "person")
        address = self.notify or self.webhook
        assert address is not None
        return hashlib.sha256(address.get_secret_value().encode()).hexdigest()[:12]


class HeatRules(Section):
    quiet_h: _Hours = 8
    """A heat closes this long after its last mount."""
    longest_h: _Hours = 24
    """A heat closes this long after its first mount."""
    standing_mounts: int = Field(2, ge=1)
    """This many turn a suspected heat into a sure one."""
    inseminate_h: tuple[_Hours, _Hours] = (4, 12)
    """The insemination window, counted from the first standing mount."""
    return_days: tuple[_Days, _Days] = (18, 24)
    """When the cow is expected in heat again, counted from her insemination or else her heat."""
    remind_h: _Hours = 2
    """People are reminded this long before the window closes. 0 sends no reminder."""
    waiting_days: float = Field(50, ge=0, le=365)
    """A cow is not to be inseminated for this long after calving."""
    no_heat_days: _Days = 60
    """A cow is listed if she has had no heat this long after calving."""
    check_days: _Days = 32
    """A pregnancy check is due this long after an insemination."""
    icar_scheme: str = "byre.cow-number"
    """The scheme of the cows' numbers in ICAR exports."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in ("inseminate_h", "return_days"):
            start, end = getattr(self, name)
            if start >= end:
                raise ValueError(f"{name}: give the smaller number first")
        return self


class Alerts(Section):
    public_url: Annotated[str, AfterValidator(http_url)] | None = None
    """Where a phone reaches Byre. People's alerts carry links only when it is set."""
    actions: tuple[Action, ...] = ("mounting",)
    """The actions that alert."""
    recipients: tuple[Recipient, ...] = ()
    quiet_hours: QuietHours | None = None
    morning: Annotated[time, BeforeValidator(_time_of_day)] = time(7)
    """When the day's list is sent, to those whose quiet hours do not end in the morning."""
    digest_h: _Hours = 2
    """The least time between messages about a pen's later mounts."""
    clip_wait_s: float = Field(15, ge=0, le=300)
    """How long a person's alert waits for its clip."""
    link_days: _Days = 7
    """How long a signed link to a clip works."""
    camera_down_s: float = Field(120, ge=0)
    """A camera in trouble for less than this is a blip, and nobody is told."""
    heartbeat: Annotated[SecretStr, AfterValidator(_secret_http_url)] | None = None
    """A monitor's address, which is called each minute while Byre watches."""
    heats: HeatRules = HeatRules()

    @model_validator(mode="after")
    def _check(self) -> Self:
        keys = [each.key for each in self.recipients if each.id or each.name]
        if len(set(keys)) < len(keys):
            raise ValueError("recipients: two have the same name or id; give each its own id")
        return self

    def recipient(self, key: str) -> Recipient | None:
        return next((each for each in self.recipients if each.key == key), None)

    def with_recipients(self, webhooks: Iterable[str] = (), notify: Iterable[str] = ()) -> Self:
        """A copy that also tells these addresses everything."""
        added = [Recipient(webhook=SecretStr(url)) for url in webhooks]
        added += [Recipient(notify=SecretStr(url)) for url in notify]
        known = {each.notify or each.webhook for each in self.recipients}
        new = [each for each in added if (each.notify or each.webhook) not in known]
        return self.model_copy(update={"recipients": (*self.recipients, *new)})


class Retention(Section):
    """Cows, heats, mounts, and the clips of confirmed mounts are kept for good."""

    clip_days: _Days = 30
    clip_gb: float = Field(10, gt=0)
    """The oldest unconfirmed clips go when together they pass this."""
    free_gb: float = Field(1, ge=0)
    """They also go when the disk has less than this free."""
    routine_days: _Days = 30
    """For events other than mounts, and for near misses with no verdict."""
    routine_events: int = Field(2_000_000, ge=0)
    history_days: _Days = 400
    """For time budgets and the record of watched hours."""
    log_days: _Days = 14
    """For the delivery log, the live feed, and undoing a change."""
