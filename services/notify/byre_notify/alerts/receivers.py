"""What Byre has learnt of a receiver: that it wants a pause, that it is gone, or its chat."""

import hashlib
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import func, select, update

from byre_notify.alerts import channels
from byre_notify.alerts.telegram import addresses, lease
from byre_notify.storage.context import Context
from byre_notify.storage.outbox import About
from byre_notify.storage.tables import DeliveryRow, ReceiverRow
from byre_notify.units import HOUR_S
from byre_shared.config.alerts import Recipient
from byre_shared.problems import Problem

LONGEST_PAUSE_S = HOUR_S
#: Longer than the wait for a clip and one slow attempt together.
STUCK_AFTER_S = 90


class Stuck(NamedTuple):
    barn: str
    since_s: float
    #: Of an attempt, if any was made.
    outcome: str | None


def stuck(context: Context) -> list[Stuck]:
    """For each barn that has alerts which should long have gone."""
    late = select(
        DeliveryRow.barn, func.min(DeliveryRow.planned_s), func.max(DeliveryRow.outcome)
    ).where(
        DeliveryRow.due_s.is_not(None),
        # An expression, or the whole log would be read.
        DeliveryRow.planned_s + STUCK_AFTER_S <= context.now_s,
    )
    found = context.session.execute(late.group_by(DeliveryRow.barn))
    return [Stuck(barn, since_s, outcome) for barn, since_s, outcome in found if barn]


def row_for(context: Context, target: str) -> ReceiverRow:
    return context.session.merge(ReceiverRow(target=target))


def pause(context: Context, target: str, for_s: float) -> None:
    until_s = row_for(context, target).paused_s = context.now_s + min(for_s, LONGEST_PAUSE_S)
    waiting = update(DeliveryRow).filter_by(target=target, state="pending")
    context.session.execute(waiting.where(DeliveryRow.due_s < until_s).values(due_s=until_s))


def paused_until_s(context: Context, target: str) -> float:
    row = context.session.get(ReceiverRow, target)
    until_s = row.paused_s if row and row.paused_s else context.now_s
    # A pause that ends further off than any can last was set before the clock went back.
    return until_s if until_s <= context.now_s + LONGEST_PAUSE_S else context.now_s


def digest(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()


def is_gone(context: Context, target: str, url: str) -> bool:
    row = context.session.get(ReceiverRow, target)
    return row is not None and row.gone == digest(url)


@lru_cache(maxsize=4096)
def _needs(url: str) -> tuple[bool, bool]:
    """Whether the address lacks a Telegram chat, and whether it lacks a WhatsApp template."""
    services = channels.services_of(url)
    return any(map(addresses.lacks_chat, services)), any(map(channels.is_plain_whatsapp, services))


@lru_cache(maxsize=4096)
def _names(url: str) -> str:
    return ", ".join(str(service.service_name) for service in channels.services_of(url))


def service_name(recipient: Recipient) -> str:
    if not recipient.notify:
        return "Webhook"
    return _names(recipient.notify.get_secret_value()) or "Unknown"


def needs_chat(context: Context, person: Recipient) -> bool:
    """Whether its address names a Telegram bot alone, and nobody has sent that its code yet."""
    if not person.notify or not _needs(person.notify.get_secret_value())[0]:
        return False
    row = context.session.get(ReceiverRow, person.key)
    return row is None or row.chat is None


def anyone_hears_of_heats(context: Context, barn: str) -> bool:
    """Whether a person or a program that can be reached is told of a heat in any of its pens."""
    heat = About("heat", barn, context.pens(barn))
    return any(map(heat.concerns, context.subscriptions)) or any(
        heat.concerns(each) and not each.missing_secret and not needs_chat(context, each)
        for each in context.alerts.recipients
    )


def problems_of_receivers(context: Context) -> Iterator[Problem]:
    rows = {row.target: row for row in context.session.scalars(select(ReceiverRow))}
    webhooks = {each.id: each.url for each in context.subscriptions}
    for number, each in enumerate(context.alerts.recipients, 1):
        key, who = f"receiver/{each.key}", f"Recipient {each.name or number}"
        if why := each.missing_secret:
            barns: list[str | None] = [barn for barn in each.barns if barn in context.barns]
            for barn in barns or [None]:
                yield Problem(key, f"{who} lacks a secret, and so gets no alerts: {why}.", barn)
        elif each.webhook:
            webhooks[each.key] = each.webhook.get_secret_value()
        elif each.notify:
            if needs_chat(context, each):
                step = "Send a test from Settings, or run `byre test-alert`"
                yield Problem(key, f"{who} has no Telegram chat yet. {step}.")
            elif _needs(each.notify.get_secret_value())[1]:
                yield Problem(key, f"{who} may miss alerts. {channels.WHATSAPP_WINDOW}.")
    for target in sorted(webhooks.keys() & rows.keys()):
        if is_gone(context, target, webhooks[target]):
            text = f"The webhook {target} answered 410 Gone, and is off until a test gets through."
            yield Problem(f"receiver/{target}", text)
    yield from lease.problems_of_answering(context)
