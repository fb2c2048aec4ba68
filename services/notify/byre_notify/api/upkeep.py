"""What keeps Byre going unattended, and which release each barn runs."""

import shlex
from datetime import datetime
from importlib.metadata import version
from typing import Annotated

from fastapi import APIRouter
from pydantic import AfterValidator, Field, SecretStr
from sqlalchemy import select

from byre_notify.alerts import heartbeat
from byre_notify.api.admin import origin_of
from byre_notify.api.callers import Admin, Caller, Viewer
from byre_notify.api.shapes import Body
from byre_notify.storage import boxes, nightly
from byre_notify.storage.context import Context
from byre_notify.storage.resources import Resource, utc
from byre_notify.storage.site import Site
from byre_notify.storage.tables import BoxRow
from byre_shared.config.alerts import http_url
from byre_shared.settings import Settings

router = APIRouter(tags=["Administration"])


class Heartbeat(Resource):
    host: str | None = Field(examples=["https://hc-ping.com"])
    """Null if there is none. The rest of the address is a secret, and is never shown."""
    answered_at: datetime | None
    silent_because: str | None = Field(examples=["camera north is not watching"])


class NewHeartbeat(Body):
    url: Annotated[str, Field(max_length=2000), AfterValidator(http_url)] = Field(
        examples=["https://monitor.example/ping/5f0c9a7d"]
    )


class Backups(Resource):
    folder: str | None
    """Null where notify takes none."""
    kept: list[datetime]
    """When each was made, oldest first."""


class Upkeep(Resource):
    autostarted: bool
    """Whether the service of `byre autostart` started Byre."""
    autostart_command: str = Field(examples=["byre autostart"])
    heartbeat: Heartbeat
    backups: Backups


class BarnVersion(Resource):
    id: str = Field(examples=["hill"])
    name: str = Field(examples=["Hill farm"])
    remote: bool
    installed: bool
    """False for a remote barn whose box has never called."""
    version: str | None = Field(examples=["0.1.0"])
    """Null until it is installed, and for the first release, which reports none."""


class Versions(Resource):
    version: str = Field(examples=["0.1.0"])
    """Of the Byre that answers."""
    barns: list[BarnVersion]


def _heartbeat(context: Context) -> Heartbeat:
    if context.alerts.heartbeat is None:
        return Heartbeat(host=None, answered_at=None, silent_because=None)
    url = context.alerts.heartbeat.get_secret_value()
    answered_s = heartbeat.answered_s(context, url)
    return Heartbeat(
        host=origin_of(url),
        answered_at=utc(answered_s) if answered_s else None,
        silent_because=heartbeat.why_silent(context),
    )


def _backups(site: Site) -> Backups:
    folder = nightly.own_folder(site)
    if folder is None:
        return Backups(folder=None, kept=[])
    kept = [utc(each.made_s) for each in nightly.kept_in(folder)]
    return Backups(folder=str(folder.absolute()), kept=kept)


def _autostart_command(settings: Settings) -> str:
    is_given = "data_dir" in settings.model_fields_set
    option = ["--data-dir", str(settings.data_dir.absolute())] if is_given else []
    return shlex.join(["byre", "autostart", *option])


@router.get("/upkeep")
def get_upkeep(caller: Admin) -> Upkeep:
    caller.require_whole_site()
    with caller.read() as context:
        return Upkeep(
            autostarted=caller.site.settings.autostarted,
            autostart_command=_autostart_command(caller.site.settings),
            heartbeat=_heartbeat(context),
            backups=_backups(caller.site),
        )


@router.put("/upkeep/heartbeat", status_code=204)
def set_heartbeat(caller: Admin, new: NewHeartbeat) -> None:
    """It is first called once Byre is watching, and never as a test."""
    _save_heartbeat(caller, SecretStr(new.url))


@router.delete("/upkeep/heartbeat", status_code=204)
def stop_heartbeat(caller: Admin) -> None:
    _save_heartbeat(caller, None)


def _save_heartbeat(caller: Caller, url: SecretStr | None) -> None:
    caller.require_whole_site()
    with caller.site.editing() as edit:
        edit.section("alerts")["heartbeat"] = url


@router.get("/versions")
def get_versions(caller: Viewer) -> Versions:
    """A remote barn's is as of its last call."""
    own = version("byre")
    with caller.read() as context:
        reported = {row.barn: row.version for row in context.session.scalars(select(BoxRow))}
        awaited = boxes.not_installed(context)
        barns = [
            BarnVersion(
                id=barn.id,
                name=barn.label,
                remote=barn.remote,
                installed=barn.id not in awaited,
                version=reported.get(barn.id) if barn.remote else own,
            )
            for barn in context.config.barns
            if caller.access.sees(barn.id)
        ]
    return Versions(version=own, barns=barns)
