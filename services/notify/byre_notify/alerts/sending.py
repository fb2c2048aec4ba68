"""One attempt at a delivery of the outbox, or at a test."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from byre_notify.alerts import channels, receivers, wording
from byre_notify.alerts.attachments import Media
from byre_notify.alerts.outcome import Outcome, worst
from byre_notify.alerts.telegram import addresses, questions, reaching
from byre_notify.alerts.telegram.bot import BotError
from byre_notify.alerts.telegram.posting import Posting
from byre_notify.alerts.webhooks import post_webhook
from byre_notify.herd import close_ups, events
from byre_notify.storage.database import new_id
from byre_notify.storage.outbox import envelope
from byre_notify.storage.site import Site
from byre_notify.storage.tables import ClipRow, DeliveryRow, SubscriptionRow
from byre_shared.config.alerts import Recipient
from byre_shared.metrics import FRAME_TO_ALERT_SECONDS
from byre_shared.storage.store import STORE_ERRORS, clip_key, snapshot_key

if TYPE_CHECKING:
    from apprise import NotifyBase

#: Later attempts carry less, in case the attachment is what the channel refuses.
_ATTEMPTS_WITH_CLIP, _ATTEMPTS_WITH_SNAPSHOT = 2, 3
_TEST = "subscription.test"
_NO_RECEIVER = Outcome(False, "its receiver was removed", dropped=True)


def send(site: Site, row: DeliveryRow) -> Outcome:
    """Updates `row.progress`, for the caller to store."""
    recipient = site.config.alerts.recipient(row.target)
    if recipient and recipient.missing_secret:
        return _lacking(recipient)
    try:
        return _to_person(site, row) if row.type == "message" else _to_webhook(site, row)
    except reaching.NoChat:  # the code is not for the log, which more people can read
        return Outcome(False, "it has no Telegram chat yet: run `byre test-alert`")
    except Exception as error:  # its text could quote the address
        return _unsent(error)


def try_recipients(site: Site) -> dict[str, Outcome]:
    """Sends each recipient of the config a test, at once and past the outbox."""
    outcomes = {}
    for number, each in enumerate(site.config.alerts.recipients, 1):
        try:
            outcome = try_recipient(site, each)
        except reaching.NoChat as missing:
            outcome = Outcome(False, f"{missing.step}, then run this again")
        outcomes[f"recipient {each.name or number}"] = outcome
    return outcomes


def try_recipient(site: Site, recipient: Recipient) -> Outcome:
    """Raises `NoChat`."""
    if recipient.missing_secret:
        return _lacking(recipient)
    if not recipient.webhook:
        return _try_person(site, recipient)
    with site.read() as context:
        payload = envelope(context, _TEST, {})
    url, secret = recipient.webhook.get_secret_value(), _secret(site, recipient)
    return _post(site, recipient.key, url, secret, new_id("msg"), payload)


def try_unsaved(site: Site, recipient: Recipient) -> Outcome | None:
    """Stores nothing. None for a sound Telegram bot with no chat, which only a saved one finds."""
    if recipient.webhook:
        with site.read() as context:
            payload = envelope(context, _TEST, {})
        url, secret = recipient.webhook.get_secret_value(), _secret(site, recipient)
        return post_webhook(url, secret, new_id("msg"), payload)
    try:
        if reaching.bot_to_bind(recipient):
            return None
    except BotError as error:
        return _unsent(error)
    return _try_person(site, recipient)


def _lacking(recipient: Recipient) -> Outcome:
    return Outcome(False, f"a secret is missing: {recipient.missing_secret}")


def _unsent(error: Exception) -> Outcome:
    if isinstance(error, BotError):
        return Outcome(False, f"Telegram: {error}", error.pause_s)
    return Outcome(False, f"could not be sent ({type(error).__name__})")


def _secret(site: Site, recipient: Recipient) -> str:
    own = recipient.secret
    return own.get_secret_value() if own else site.database.keys["webhooks"]


def _to_webhook(site: Site, row: DeliveryRow) -> Outcome:
    with site.read() as context:
        recipient = context.recipient(row.target)
        if subscription := context.session.get(SubscriptionRow, row.target):
            url, secret = subscription.url, subscription.secret
        elif recipient and recipient.webhook:
            url, secret = recipient.webhook.get_secret_value(), _secret(site, recipient)
        else:
            return _NO_RECEIVER
        if row.type != _TEST and receivers.is_gone(context, row.target, url):
            return Outcome(False, "its receiver is off, since it answered 410", dropped=True)
    outcome = _post(site, row.target, url, secret, row.id, row.payload)
    if outcome.ok and row.type == "event.created":
        started = datetime.fromisoformat(row.payload["data"]["started_at"])
        FRAME_TO_ALERT_SECONDS.observe(site.clock() - started.timestamp())
    return outcome


def _post(
    site: Site, target: str, url: str, secret: str, message_id: str, payload: dict[str, Any]
) -> Outcome:
    """A 410 switches the receiver off, and a test that it takes switches it on."""
    outcome = post_webhook(url, secret, message_id, payload)
    if outcome.gone or (outcome.ok and payload["type"] == _TEST):
        with site.write() as context:
            gone = receivers.digest(url) if outcome.gone else None
            receivers.row_for(context, target).gone = gone
    return outcome


def _to_person(site: Site, row: DeliveryRow) -> Outcome:
    with site.read() as context:
        person = context.recipient(row.target)
    if person is None or person.notify is None:
        return _NO_RECEIVER
    services, taken = _services(site, person), set(row.progress["taken"] if row.progress else ())
    media_of = partial(_media, site, attempt=row.attempts)
    posting = Posting(site, row, services, media_of, taken)
    if "card" in row.payload:
        return posting.add_clip(row.payload["card"])
    with site.read() as context:
        if (letter := wording.compose(context, row)) is None:
            return Outcome(False, "what it was to tell no longer holds", dropped=True)
        asked = questions.of_message(context, row, letter, person)
    # Once a part has been taken the words stay, or the other parts would not fit it.
    words = row.progress or {"title": letter.title, "body": letter.body + asked.apology}
    outcomes = []
    try:
        if not asked.replace_letter:
            media = [] if asked.drafts else list(map(media_of, letter.clips))
            title, body = words["title"], words["body"]
            outcomes.append(channels.tell_person(services, title, body, media, taken))
        if asked.drafts and not any(outcome.pause_s for outcome in outcomes):
            outcomes.append(posting.send(asked.drafts))
    finally:  # the database may fail between two cards
        if taken:
            row.progress = words | {"taken": sorted(taken)}
    outcome = worst(outcomes[::-1])
    if outcome.ok and letter.mount_s is not None:
        FRAME_TO_ALERT_SECONDS.observe(site.clock() - letter.mount_s)
    return outcome


def _try_person(site: Site, person: Recipient) -> Outcome:
    try:
        why_no_answers = reaching.try_answers(site, person)
        services = _services(site, person)
    except BotError as error:
        return _unsent(error)
    words = "A test from Byre", "Alerts will reach you here."
    outcome = channels.tell_person(services, *words, (), set())
    if outcome.ok and any(map(channels.is_plain_whatsapp, services)):
        return Outcome(False, channels.WHATSAPP_WINDOW)
    return Outcome(False, why_no_answers) if outcome.ok and why_no_answers else outcome


def _media(site: Site, clip: ClipRow, attempt: int) -> Media:
    place, video, snapshot = (clip.barn, clip.camera, clip.event_id), None, None
    with suppress(*STORE_ERRORS):
        if attempt <= _ATTEMPTS_WITH_CLIP:
            video = site.store.get(clip_key(*place))
        if attempt <= _ATTEMPTS_WITH_SNAPSHOT:
            snapshot = _close_up(site, clip) or site.store.get(snapshot_key(*place))
    return Media(video, snapshot)


def _close_up(site: Site, clip: ClipRow) -> bytes | None:
    with site.read() as context:
        event = events.find(context, clip.barn, clip.event_id)
        mount = close_ups.Framed.of(event, clip) if event else None
    return close_ups.jpeg(site.store, mount) if mount else None


def _services(site: Site, person: Recipient) -> Sequence[NotifyBase]:
    assert person.notify
    services = channels.services_of(person.notify.get_secret_value())
    for service in filter(addresses.lacks_chat, services):
        addresses.use_chat(service, reaching.chat_of(site, person, service))
    return services
