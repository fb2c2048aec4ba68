"""Gets an address ready for sending: finds its chat, and tries whether its answers can be read."""

from typing import Any

from byre_notify.alerts import channels, receivers
from byre_notify.alerts.telegram import addresses, binding, lease
from byre_notify.alerts.telegram.bot import MOST_UPDATES, Bot, BotError
from byre_notify.alerts.telegram.polling import Poller
from byre_notify.storage.site import Site
from byre_notify.storage.tables import ReceiverRow
from byre_shared.config.alerts import Recipient


class NoChat(Exception):
    def __init__(self, code: str) -> None:
        self.code = code
        self.step = f"send the bot `/start {code}` from the chat that is to get the alerts"


def chat_of(site: Site, person: Recipient, service: Any) -> int:
    """Raises `NoChat` until the code has come, and `BotError`."""
    if (chat := _bound_chat(site, person)) is not None:
        return chat
    with site.write() as context:
        code = binding.issue_code(receivers.row_for(context, person.key))
    _look_for_codes(site, addresses.bot_of(service))
    if (chat := _bound_chat(site, person)) is None:
        raise NoChat(code)
    return chat


def _bound_chat(site: Site, person: Recipient) -> int | None:
    with site.database.read() as session:
        row = session.get(ReceiverRow, person.key)
        return row.chat if row else None


def _look_for_codes(site: Site, bot: Bot) -> None:
    if bot not in addresses.answering_bots(site.config.alerts):
        updates = bot.updates(offset=-MOST_UPDATES)  # which leaves them for any other program
        with site.write() as context:
            for update in updates:
                binding.bind(context, bot, update)
        return
    Poller(site, bot).catch_up()  # a second reader would take answers from the first
    with site.read() as context:
        if rival := lease.rival_of(context, bot):
            raise BotError(rival)


def try_answers(site: Site, person: Recipient) -> str | None:
    """Takes up a bot that was left to another program. Returns why this person cannot answer."""
    if service := addresses.answering_service(person):
        bot = addresses.bot_of(service)
        with site.write() as context:
            lease.forget_rival(context, bot)
        Poller(site, bot).catch_up()
    with site.read() as context:
        return lease.why_no_answers(context, person)


def bot_to_bind(person: Recipient) -> str | None:
    """The user name of the bot in an address that lacks a chat. Raises `BotError`."""
    services = channels.services_of(person.notify.get_secret_value()) if person.notify else []
    for service in filter(addresses.lacks_chat, services):
        return str(addresses.bot_of(service).call("getMe")["username"])
    return None
