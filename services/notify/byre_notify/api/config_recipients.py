"""Adding, changing, testing and removing the recipients of `byre.yaml`."""

from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import Field, SecretStr

from byre_notify.alerts import receivers, sending
from byre_notify.alerts.outcome import Outcome
from byre_notify.alerts.telegram import reaching
from byre_notify.alerts.telegram.bot import BotError
from byre_notify.alerts.typed_addresses import TypedAddress
from byre_notify.api.admin import within_reach
from byre_notify.api.callers import Admin, Caller, not_found
from byre_notify.api.config_barns import new_id
from byre_notify.storage import used_ids
from byre_notify.storage.context import Context
from byre_notify.storage.resources import Resource
from byre_shared.config import Config
from byre_shared.config.alerts import Kind, QuietHours, Recipient
from byre_shared.config.base import Id
from byre_shared.config.editing import Entry
from byre_shared.config.names import Name
from byre_shared.errors import InputError

router = APIRouter(prefix="/config/recipients", tags=["Configuration"])

Channel = Literal["telegram", "ntfy", "email", "webhook", "other"]
_CHANNELS: dict[str, Channel] = {"Telegram": "telegram", "ntfy": "ntfy", "E-Mail": "email"}
_NO_ADDRESS = "give one of telegram, ntfy, email, notify and webhook"
_Ids = Annotated[tuple[Id, ...], Field(max_length=1000)]


class ConfiguredRecipient(Resource):
    """Its address is a secret, and is never shown."""

    id: str = Field(examples=["sean"])
    name: str = Field(examples=["Seán"])
    channel: Channel
    service: str = Field(examples=["Telegram"])
    barns: list[str]
    pens: list[str]
    kinds: list[str]
    quiet_hours: dict[str, str] | None = Field(examples=[{"start": "22:00", "end": "06:00"}])
    on_call: bool
    answers: bool
    needs_chat: bool
    """Whether its Telegram chat is still to be found, with the code that a test gives."""
    problem: str | None
    """Why it is told nothing: a secret is missing, or its barns have been removed."""


class RecipientChange(TypedAddress):
    """What is left out stays as it is. An empty list means all that the token may see."""

    name: Name | None = Field(None, examples=["Seán"])
    barns: _Ids = ()
    pens: _Ids = ()
    kinds: tuple[Kind, ...] = Field((), max_length=10)
    quiet_hours: QuietHours | None = None
    on_call: bool = False
    answers: bool = False


class NewRecipient(RecipientChange):
    name: Name = Field(examples=["Seán"])
    id: Id | None = None
    """By default a new one, made from the name."""


class TestResult(Resource):
    ok: bool
    text: str = Field(examples=["sent"])
    needs_chat: bool = False
    """The Telegram bot works, and does not know the chat yet."""
    code: str | None = None
    """For a saved recipient: send the bot `/start CODE` from the chat, and test again."""
    link: str | None = None
    """Opens Telegram, ready to send that."""


def _clock_times(hours: QuietHours | None) -> dict[str, str] | None:
    return {"start": f"{hours.start:%H:%M}", "end": f"{hours.end:%H:%M}"} if hours else None


def _problem(context: Context, recipient: Recipient) -> str | None:
    if why := recipient.missing_secret:
        return f"A secret is missing: {why}."
    if recipient.barns and context.barns.keys().isdisjoint(recipient.barns):
        return "No alerts go here, since its barns have been removed."
    return None


def show_recipient(context: Context, recipient: Recipient) -> ConfiguredRecipient:
    service = receivers.service_name(recipient)
    return ConfiguredRecipient(
        id=recipient.key,
        name=recipient.name or recipient.id or service,
        channel="webhook" if recipient.webhook else _CHANNELS.get(service, "other"),
        service=service,
        quiet_hours=_clock_times(recipient.quiet_hours),
        needs_chat=receivers.needs_chat(context, recipient),
        problem=_problem(context, recipient),
        **recipient.model_dump(include={"barns", "pens", "kinds", "on_call", "answers"}),
    )


def _find(caller: Caller, config: Config, key: str) -> Recipient:
    recipient = config.alerts.recipient(key)
    if recipient is None or not caller.access.covers(recipient.barns):
        raise not_found("recipient")
    return recipient


def _show(caller: Caller, key: str) -> ConfiguredRecipient:
    with caller.read() as context:
        return show_recipient(context, _find(caller, context.config, key))


def _changes(caller: Caller, change: RecipientChange, saved: Recipient | None) -> Entry:
    """As keys of the config, where None stands for a default."""
    given = change.model_fields_set - {"id", *TypedAddress.model_fields}
    wanted = {key: value for key, value in change if key in given}
    if "barns" in given or not saved:
        wanted["barns"] = _barns(caller, change.barns, saved.barns if saved else ())
    changes = {
        key: _clock_times(value) if key == "quiet_hours" else value or None
        for key, value in wanted.items()
        if not saved or value != getattr(saved, key)
    }
    if address := change.address():
        key, url = address
        of_the_other_kind = ["notify"] if key == "webhook" else ["webhook", "secret"]
        changes |= dict.fromkeys(of_the_other_kind) | {key: SecretStr(url)}
    elif not saved:
        raise InputError(_NO_ADDRESS)
    return changes


def _barns(caller: Caller, wanted: tuple[str, ...], before: tuple[str, ...]) -> tuple[str, ...]:
    barns = within_reach(caller, list(wanted))
    if unknown := set(wanted) - {*before, *(barn.id for barn in caller.site.config.barns)}:
        raise InputError(f"barns: no barn has the id {min(unknown)}")
    return tuple(barns)


@router.post("", status_code=201)
def add_recipient(caller: Admin, new: NewRecipient) -> ConfiguredRecipient:
    """The address is kept in a private file. Nothing is sent."""
    fields = _changes(caller, new, None)
    with caller.site.database.read() as session:
        used = used_ids.of_recipients(session)
    with caller.site.editing() as edit:
        in_use = [each.key for each in edit.config.alerts.recipients]
        key = new_id(new.id, new.name, in_use, used, "recipient")
        edit.recipients().append({"id": key} | fields)
    return _show(caller, key)


@router.patch("/{recipient_id}")
def change_recipient(
    caller: Admin, recipient_id: Id, change: RecipientChange
) -> ConfiguredRecipient:
    """Its waiting alerts, its log and its Telegram chat stay."""
    changes = _changes(caller, change, _find(caller, caller.site.config, recipient_id))
    with caller.site.editing() as edit:
        saved = _find(caller, edit.config, recipient_id)
        entry = edit.recipients()[edit.config.alerts.recipients.index(saved)]
        # Without an id of its own, it would go by its new name or address.
        entry.update(changes | ({} if saved.id else {"id": saved.key}))
    return _show(caller, recipient_id)


@router.delete("/{recipient_id}", status_code=204)
def remove_recipient(caller: Admin, recipient_id: Id) -> None:
    """Its waiting alerts are dropped."""
    _find(caller, caller.site.config, recipient_id)
    with caller.site.editing() as edit:
        saved = _find(caller, edit.config, recipient_id)
        del edit.recipients()[edit.config.alerts.recipients.index(saved)]


def _result(outcome: Outcome) -> TestResult:
    return TestResult(ok=outcome.ok, text=outcome.text)


@router.post("/test")
def test_address(caller: Admin, typed: TypedAddress) -> TestResult:
    """Sends a test to an address that is not saved, and waits for the outcome."""
    if (address := typed.address()) is None:
        raise InputError(_NO_ADDRESS)
    if outcome := sending.try_unsaved(caller.site, Recipient.model_validate(dict([address]))):
        return _result(outcome)
    text = "the bot works; save the recipient, and test it again to get the code for its chat"
    return TestResult(ok=False, text=text, needs_chat=True)


@router.post("/{recipient_id}/test")
def test_recipient(caller: Admin, recipient_id: Id) -> TestResult:
    """Sends a test, and waits for the outcome."""
    recipient = _find(caller, caller.site.config, recipient_id)
    try:
        return _result(sending.try_recipient(caller.site, recipient))
    except reaching.NoChat as missing:
        result = TestResult(ok=False, text=missing.step, needs_chat=True, code=missing.code)
    with suppress(BotError):
        result.link = f"https://t.me/{reaching.bot_to_bind(recipient)}?start={result.code}"
    return result
