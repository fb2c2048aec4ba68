"""Adding, changing and removing the barns and cameras of `byre.yaml`."""

from collections.abc import Collection
from contextlib import suppress

from fastapi import APIRouter, HTTPException
from pydantic import Field

from byre_notify.api.callers import Admin, Caller, not_found
from byre_notify.api.shapes import Body
from byre_notify.cameras import health, typed
from byre_notify.cameras.typed import TypedCamera
from byre_notify.storage import used_ids
from byre_notify.storage.resources import Resource
from byre_shared.config import Barn, Camera, Config
from byre_shared.config.base import Id
from byre_shared.config.cameras import TimeZone
from byre_shared.config.document import read_bytes
from byre_shared.config.names import Name, id_for
from byre_shared.config.sources import local_barn
from byre_shared.errors import InputError

router = APIRouter(prefix="/config/barns", tags=["Configuration"])


class ConfiguredCamera(Resource):
    barn: str = Field(examples=["home"])
    id: str = Field(examples=["north"])
    name: str = Field(examples=["North gable"])
    url: str | None = Field(examples=["rtsp://192.168.1.20/stream1"])
    """With no login. It ends in `/…` where its path may hold a secret, and is null for a file."""
    analysis_url: str | None
    username: str | None
    has_password: bool
    certificate: str | None
    rotate: int
    is_file: bool
    problem: str | None
    """Which of its secrets is missing."""


class ConfiguredBarn(Resource):
    id: str = Field(examples=["home"])
    name: str = Field(examples=["Home farm"])
    timezone: str = Field(examples=["Europe/Dublin"])
    remote: bool
    cameras: list[ConfiguredCamera]


class BarnChange(Body):
    """What is left out stays as it is."""

    name: Name | None = Field(None, examples=["Hill farm"])
    timezone: TimeZone | None = Field(None, examples=["Europe/Dublin"])
    """For a new barn, that of the machine by default."""
    remote: bool | None = None
    """Whether a box of its own watches its cameras."""


class NewBarn(BarnChange):
    name: Name = Field(examples=["Hill farm"])
    id: Id | None = None
    """By default a new one, made from the name. A removed barn's id brings its history back."""


class CameraChange(TypedCamera):
    name: Name | None = Field(None, examples=["North gable"])


class NewCamera(CameraChange):
    name: Name = Field(examples=["North gable"])
    id: Id | None = None
    """By default a new one, made from the name. A removed camera's id brings its history back."""


def config_text(caller: Caller) -> str:
    """Empty while the file is away, and Byre keeps to the last good one."""
    with suppress(InputError):
        return read_bytes(caller.site.settings.config_path).decode(errors="replace")
    return ""


def show_barn(barn: Barn, text: str) -> ConfiguredBarn:
    cameras = [_show_camera(barn, camera, text) for camera in barn.cameras]
    return ConfiguredBarn(
        id=barn.id, name=barn.label, timezone=barn.timezone, remote=barn.remote, cameras=cameras
    )


def _show_camera(barn: Barn, camera: Camera, text: str) -> ConfiguredCamera:
    return ConfiguredCamera(
        barn=barn.id,
        id=camera.id,
        name=camera.label,
        url=typed.shown_address(camera.url, text),
        analysis_url=typed.shown_address(camera.analysis_url, text),
        username=typed.user_of(camera),
        has_password=typed.has_password(camera),
        certificate=camera.certificate,
        rotate=camera.rotate,
        is_file=typed.is_file(camera),
        problem=camera.missing_secret and f"A secret is missing: {camera.missing_secret}.",
    )


def new_id(
    wanted: str | None, name: str, in_use: Collection[str], used: Collection[str], what: str
) -> str:
    """One that was `used` before has to be asked for."""
    if wanted and wanted.lower() in map(str.lower, in_use):
        raise HTTPException(409, f"id: another {what} has it")
    return wanted or id_for(name, [*in_use, *used], what)


def _barn(caller: Caller, barn_id: str, *configs: Config) -> Barn:
    """Of the first config that has it. By default, of that in use."""
    for config in (*configs, caller.site.config):
        for barn in config.barns:
            if barn.id == barn_id and caller.access.sees(barn_id):
                return barn
    raise not_found("barn")


@router.post("", status_code=201)
def add_barn(caller: Admin, new: NewBarn) -> ConfiguredBarn:
    caller.require_whole_site()
    with caller.site.database.read() as session:
        used = used_ids.of_barns(session)
    with caller.site.editing() as edit:
        used.update(barn for each in edit.config.alerts.recipients for barn in each.barns)
        in_use = [barn.id for barn in edit.config.barns]
        barn = Barn(
            id=new_id(new.id, new.name, in_use, used, "barn"),
            name=new.name,
            timezone=new.timezone or local_barn().timezone,
            remote=bool(new.remote),
        )
        edit.barn(barn)
    return show_barn(barn, "")


@router.patch("/{barn}")
def change_barn(caller: Admin, barn: Id, change: BarnChange) -> ConfiguredBarn:
    """Its id, and so its history, stays."""
    _barn(caller, barn)
    with caller.site.editing() as edit:
        saved = _barn(caller, barn, edit.config)
        changes = {
            key: value
            for key, value in change.model_dump(exclude_none=True).items()
            if value != getattr(saved, key)
        }
        if "remote" in changes:
            caller.require_whole_site()
            _refuse_to_hand_passwords_over(saved)
        edit.barn(saved).update(changes)
    return show_barn(_barn(caller, barn), config_text(caller))


def _refuse_to_hand_passwords_over(barn: Barn) -> None:
    """Whoever holds a relay's token can read its barn's addresses and passwords."""
    if not barn.remote and barn.cameras:
        detail = "remote: its cameras' passwords would go to another box; remove the cameras first"
        raise HTTPException(409, detail)


@router.delete("/{barn}", status_code=204)
def remove_barn(caller: Admin, barn: Id) -> None:
    """With its cameras. Its history stays in the database, and returns with a barn of its id."""
    _barn(caller, barn)
    caller.require_whole_site()
    with caller.site.editing() as edit:
        entry = edit.barn(_barn(caller, barn, edit.config))
        edit.values["barns"].remove(entry)


@router.post("/{barn}/cameras", status_code=201)
def add_camera(caller: Admin, barn: Id, new: NewCamera) -> ConfiguredCamera:
    """It is not tried here. A remote barn's box gets it, and its password, with its config."""
    running = _barn(caller, barn)
    with caller.site.database.read() as session:
        used = used_ids.of_cameras(session, barn)
    with caller.site.editing() as edit:
        saved = _barn(caller, barn, edit.config)
        used.update(pen.id for camera in saved.cameras for pen in camera.scene.pens)
        used.update(camera.pen for camera in saved.cameras if camera.pen)
        in_use = [camera.id for camera in (*saved.cameras, *running.cameras)]
        camera_id = new_id(new.id, new.name, in_use, used, "camera")
        entry = edit.camera(saved, camera_id)
        entry["name"] = new.name
        typed.write(edit, entry, new, None)
        with caller.site.write() as context:
            health.start_afresh(context, barn, camera_id)
    return _show_camera(saved, caller.camera(barn, camera_id), config_text(caller))


@router.patch("/{barn}/cameras/{camera}")
def change_camera(caller: Admin, barn: Id, camera: Id, change: CameraChange) -> ConfiguredCamera:
    """Its id, and so its history, stays."""
    running = caller.camera(barn, camera)
    with caller.site.editing() as edit:
        its_barn = _barn(caller, barn, edit.config)
        saved = _with_an_address(its_barn, camera) or _only_if_played(running)
        entry = edit.camera(its_barn, camera)
        if change.name and change.name != saved.label:
            entry["name"] = change.name
        typed.write(edit, entry, change, saved)
    return _show_camera(its_barn, caller.camera(barn, camera), config_text(caller))


def _with_an_address(barn: Barn, camera_id: str) -> Camera | None:
    return next((each for each in barn.cameras if each.id == camera_id and each.url), None)


def _only_if_played(camera: Camera) -> Camera:
    """The file has no address for it, so it is from the command line, or has just been removed."""
    if not typed.is_file(camera):
        raise not_found("camera")
    return camera


@router.delete("/{barn}/cameras/{camera}", status_code=204)
def remove_camera(caller: Admin, barn: Id, camera: Id) -> None:
    """Its events and clips stay. Nobody is told that it has stopped."""
    running = caller.camera(barn, camera)
    with caller.site.editing() as edit:
        its_barn = _barn(caller, barn, edit.config)
        if not _with_an_address(its_barn, camera):
            _only_if_played(running)
            raise HTTPException(409, "it is a file given to `byre up`; start Byre without it")
        entry = edit.camera(its_barn, camera)
        edit.barn(its_barn)["cameras"].remove(entry)
