"""Where a person opens the web app."""

from urllib.parse import quote

from byre_notify.storage import network
from byre_shared.settings import Settings


def addresses(settings: Settings) -> list[str]:
    """The one for this machine first."""
    outside = network.outside_urls(network.host(settings), settings.port)
    return list(dict.fromkeys([network.own_url(settings), *outside]))


def sign_in_links(settings: Settings) -> list[str]:
    """They hold the administrator's token, so they are for a person and never for a log."""
    given = settings.api_token.get_secret_value() if settings.api_token else None
    token = given or (settings.data_dir / "api-token").read_text().strip()
    return [f"{base}/#token={quote(token, safe='')}" for base in addresses(settings)]
