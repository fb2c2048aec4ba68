"""One attempt to reach a person, through Apprise."""

import hashlib
import logging
import re
import tempfile
from collections.abc import Callable, Sequence
from logging.handlers import BufferingHandler
from pathlib import Path
from sys import maxsize
from typing import TYPE_CHECKING, Any

from byre_notify.alerts.attachments import Media, attachments_for
from byre_notify.alerts.outcome import Outcome, worst
from byre_shared.config.alerts import Alerts, Recipient
from byre_shared.errors import InputError

if TYPE_CHECKING:
    from apprise import NotifyBase

#: Giving up on a request that was taken makes a copy, and a clip crawls up a farm's line.
_TIMEOUT_S = 120
#: Twilio joins the parts of an SMS by itself, up to this length.
_TWILIO_CHARACTERS = 1600
#: How Apprise logs a service's answer.
_ANSWER = "Response Details"
_MARKUP = re.compile(r"[<>&*`~|@\[\]\\]")
INCOMPLETE = "not a complete Apprise URL, such as ntfys://HOST/TOPIC or tgram://BOT_TOKEN/CHAT_ID"
WHATSAPP_WINDOW = (
    "WhatsApp silently drops plain text unless the person has written in the last 24 hours. "
    "Name an approved template in the address"
)


def services_of(url: str) -> list[NotifyBase]:
    """Usually one. None if Apprise cannot use the address."""
    import apprise  # slow to import, and of no use to a site with webhooks alone

    logging.getLogger("apprise").propagate = False  # its lines may quote the address
    asset = apprise.AppriseAsset(
        app_id="Byre",
        app_desc="Byre",
        app_url="",
        http_redirects=False,
        image_url_mask="",
        service_timeout=0,  # when that runs out, Apprise reports a failure and goes on sending
    )
    return list(apprise.Apprise(url, asset=asset))


def check_channels(alerts: Alerts) -> None:
    """Raises `InputError` for an address that Apprise cannot use. Sends nothing."""
    for number, recipient in enumerate(alerts.recipients, 1):
        if recipient.notify and not _is_usable(recipient, recipient.notify.get_secret_value()):
            raise InputError(f"recipient {recipient.name or number}: notify is {INCOMPLETE}")


def _is_usable(recipient: Recipient, url: str) -> bool:
    """Without its secret, only its scheme is known."""
    from apprise.plugins import N_MGR

    return url.partition(":")[0] in N_MGR if recipient.missing_secret else bool(services_of(url))


def is_plain_whatsapp(service: NotifyBase) -> bool:
    return service.service_name == "WhatsApp" and not vars(service)["template"]


def tell_person(
    services: Sequence[NotifyBase], title: str, body: str, media: Sequence[Media], taken: set[str]
) -> Outcome:
    """Skips the parts of the message that are in `taken`, and adds those that are taken now."""
    if not services:
        return Outcome(False, "not a complete Apprise URL")
    outcomes = []
    for number, service in enumerate(services):
        _suit(service)
        _track_parts(service, number, taken)
        outcomes.append(_send(service, title, body, media))
    outcome = worst(outcomes)
    if taken and not outcome.ok:
        return outcome._replace(text=f"{outcome.text}, after a part was taken")
    return outcome


def _suit(service: Any) -> None:
    """Replaces those of Apprise's defaults that lose or repeat an alert."""
    from apprise import OverflowMode

    service.socket_connect_timeout = max(service.socket_connect_timeout, _TIMEOUT_S)
    service.socket_read_timeout = max(service.socket_read_timeout, _TIMEOUT_S)
    service.retry = 0
    if service.overflow_mode == type(service).overflow_mode:
        service.overflow_mode = OverflowMode.SPLIT
    if service.service_name == "Twilio":
        service.body_sms_maxlen = _TWILIO_CHARACTERS
    if service.service_name == "Telegram":
        service.album = True  # several clips in one message


def _track_parts(service: Any, number: int, taken: set[str]) -> None:
    """Apprise's plugins mark each target and piece of text that is taken, and skip marked ones.

    Apprise keeps the marks for one call. These outlive the process, and name no target.
    """

    def mark(key: object, per_message: bool) -> str:
        piece, _ = service._slot(key, per_message)
        # The mark of a whole piece is a bare object, whose repr differs between processes.
        part = f"{number} {service.url_id()} {piece} {None if type(key) is object else key!r}"
        return hashlib.sha256(part.encode()).hexdigest()[:16]

    service.is_delivered = lambda key, per_message=False: mark(key, per_message) in taken
    service.mark_delivered = lambda key, per_message=False: taken.add(mark(key, per_message))


def _send(service: NotifyBase, title: str, body: str, media: Sequence[Media]) -> Outcome:
    from apprise import Apprise

    if service.service_name == "WhatsApp" and not is_plain_whatsapp(service):
        title, body = "", " ".join(f"{title}. {body}".split())  # a template takes one line
    if _may_read_as_markup(service, title):
        title, body = "Byre", f"{title}\n{body}"
    files, told_as = attachments_for(service, media)
    # A logger of its own, which leads nowhere, since only its lines tell why a service refused.
    log = BufferingHandler(maxsize)
    service.logger = logging.Logger("apprise", logging.DEBUG)
    service.logger.addHandler(log)
    is_told_to_wait = _stop_when_told_to_wait(service, log.buffer)
    with tempfile.TemporaryDirectory(prefix="byre-") as folder:
        for name, data in files.items():
            Path(folder, name).write_bytes(data)
        paths = [str(Path(folder, name)) for name in files]
        # Declared as text, it is escaped for the channels that read HTML or Markdown.
        sender = Apprise(service, asset=service.asset)
        if sender.notify(body, title, body_format="text", attach=paths) and not is_told_to_wait():
            return Outcome(True, told_as)
    return Outcome(False, _why_refused(log.buffer), _pause_s(log.buffer))


def _may_read_as_markup(service: NotifyBase, title: str) -> bool:
    """A title holds names, and Apprise escapes it only where it becomes part of the body."""
    is_plain = service.resolve_format("text") == "text" or service.service_name == "E-Mail"
    return bool(service.title_maxlen > 0 and not is_plain and _MARKUP.search(title))


def _stop_when_told_to_wait(service: Any, log: Sequence[logging.LogRecord]) -> Callable[[], bool]:
    """After Telegram's `retry_after`, Apprise would go on to the next piece and the next chat."""
    is_delivered, mark_delivered = service.is_delivered, service.mark_delivered

    def is_told() -> bool:
        return service.service_name == "Telegram" and _pause_s(log) > 0

    service.is_delivered = lambda *part, **how: is_told() or is_delivered(*part, **how)
    service.mark_delivered = lambda *part, **how: is_told() or mark_delivered(*part, **how)
    return is_told


def _why_refused(log: Sequence[logging.LogRecord]) -> str:
    warnings = "\n".join(each.getMessage() for each in log if each.levelno >= logging.WARNING)
    if ntfy := re.search(r"ntfy .*': (.{1,100}), error=(\d{5})\b", warnings):
        return f"ntfy error {ntfy[2]}: {ntfy[1]}"
    if code := re.search(r"error=(\d+)", warnings):
        return f"{'HTTP' if len(code[1]) == 3 else 'error'} {code[1]}"
    return "refused, or could not be reached"


def _pause_s(log: Sequence[logging.LogRecord]) -> float:
    """Telegram and Discord put `retry_after` in their answer."""
    answers = " ".join(each.getMessage() for each in log if str(each.msg).startswith(_ANSWER))
    return max(map(float, re.findall(r'"retry_after": ?(\d+(?:\.\d+)?)', answers)), default=0)
