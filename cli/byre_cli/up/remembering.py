"""Writes the cameras and recipients on the command line of `byre up` into the config."""

import json
import os
from contextlib import suppress
from urllib.parse import unquote

import typer
from pydantic import SecretStr

from byre_cli.up import last_start
from byre_notify.cameras import typed
from byre_shared.config import Camera, Config
from byre_shared.config.addresses import Address
from byre_shared.config.alerts import Alerts
from byre_shared.config.editing import Edit, Entry, NotSaved, editing
from byre_shared.config.sources import barn_for_sources, is_address, place_sources
from byre_shared.errors import InputError
from byre_shared.settings import Settings


def remember(settings: Settings) -> Settings:
    """Returns the settings, and leaves the environment, without what the config now holds."""
    files = tuple(source for source in settings.sources if not is_address(source))
    has_addresses = len(files) < len(settings.sources)
    has_news = has_addresses or settings.webhook_urls or settings.notify_urls
    # In Byre's own config, a file gets an entry with no address, as a place for its pens.
    if not has_news and (settings.config or not files):
        return settings
    _check_addresses(settings)
    recipients = _recipients(settings)
    try:
        with editing(settings.config_path) as edit:
            used_ids = _used_ids(settings, edit.config) if has_addresses else set()
            _add_cameras(edit, settings, {each.lower() for each in used_ids})
            _add_recipients(edit, recipients)
    except NotSaved as error:
        if has_news:
            typer.echo(f"byre: the addresses given hold for this run only: {error}", err=True)
        return settings
    left = {"sources": files, "webhook_urls": (), "notify_urls": ()}
    for name, values in left.items():
        os.environ[f"BYRE_{name.upper()}"] = json.dumps(
            [each.get_secret_value() for each in values]
        )
    return settings.model_copy(update=left)


def _check_addresses(settings: Settings) -> None:
    for number, source in enumerate(settings.sources, 1):
        try:
            if is_address(source):
                Address.of(source.get_secret_value())
        except ValueError as error:
            raise InputError(f"source {number}: {error}") from None


def _recipients(settings: Settings) -> Alerts:
    if not (settings.webhook_urls or settings.notify_urls):
        return Alerts()
    from byre_notify.alerts.channels import check_channels
    from byre_notify.storage.site import with_command_line

    alerts = with_command_line(Config(), settings).alerts
    check_channels(alerts)
    return alerts


def _used_ids(settings: Settings, config: Config) -> set[str]:
    """Those that a new camera must avoid, or it would take a removed camera's history.

    The first release recorded no start, and listed the command line's cameras only in Byre's own
    config. At the first start with another, the history under a source's id is this source's own.
    """
    barn = barn_for_sources(config)
    pens = {pen.id for camera in barn.cameras for pen in camera.scene.pens}
    has_history = settings.database_url or (settings.data_dir / "byre.db").exists()
    if not has_history or (settings.config and not last_start.is_known(settings)):
        return pens
    from byre_notify.storage import used_ids
    from byre_notify.storage.site import DATABASE_OUTAGES, Site

    database = Site(settings).database
    try:
        with suppress(*DATABASE_OUTAGES):
            database.migrate()
            with database.read() as session:
                return pens | used_ids.of_cameras(session, barn.id)
        return pens
    finally:
        database.engine.dispose()


def _add_cameras(edit: Edit, settings: Settings, used_ids: set[str]) -> None:
    for barn, camera, url in place_sources(edit.config, settings.sources, used_ids):
        if is_address(url):
            _set_address(edit, edit.camera(barn, camera.id), camera, url)
        elif not settings.config:
            edit.camera(barn, camera.id)


def _set_address(edit: Edit, entry: Entry, camera: Camera, url: SecretStr) -> None:
    address = Address.of(url.get_secret_value())
    password = camera.password.get_secret_value() if camera.password else ""
    if not camera.url or camera.missing_secret:
        entry["url"] = edit.text(*address.parts())
    elif unquote(address.login) != f"{camera.username}:{password}":
        typed.write(edit, entry, typed.TypedCamera(url=address.url), camera)


def _add_recipients(edit: Edit, given: Alerts) -> None:
    """They get no id, and so go by their addresses, as their waiting alerts and chats do."""
    known = {each.notify or each.webhook for each in edit.config.alerts.recipients}
    for each in given.recipients:
        if (address := each.notify or each.webhook) not in known:
            known.add(address)
            edit.recipients().append({"notify": each.notify, "webhook": each.webhook})
