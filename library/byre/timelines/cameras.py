"""Which files are of one camera, and which camera that is."""

import logging
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from byre.timelines.names import Reading, read_name
from byre_shared.config import Barn, Camera
from byre_shared.config.load import load_config
from byre_shared.config.names import id_for
from byre_shared.errors import InputError

_log = logging.getLogger(__name__)


@dataclass(eq=False)
class Group:
    """Files of one camera: those that a recorder named alike, or else a single clip."""

    #: What the files call their camera, and where that was read.
    name: str
    name_from: str
    folder: Path
    is_recorder: bool
    readings: dict[Path, Reading | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Owner:
    barn: str
    camera: Camera
    #: In words for the user.
    source: str
    #: Whether the user named it, with `--camera` or in the config.
    is_stated: bool = False
    #: The barn's, if the config states one.
    timezone: str | None = None


def grouped(paths: list[Path], *, by_folder: bool) -> list[Group]:
    """With `by_folder`, the files of a folder whose names give no time are one group too."""
    groups: dict[object, Group] = {}
    for path in paths:
        reading, folder = read_name(path), path.absolute().parent
        if reading and not reading.is_alone:
            key: object = reading.folder, reading.camera
            name = reading.camera or reading.folder.name
            name_from = reading.source if reading.camera else "the folder's name"
            group = Group(name, name_from, reading.folder, is_recorder=True)
        elif by_folder and not reading and len(paths) > 1:
            key, group = folder, Group(folder.name, "the folder's name", folder, is_recorder=True)
        else:
            key, group = path, Group(path.stem, "the file's name", folder, is_recorder=False)
        groups.setdefault(key, group).readings[path] = reading
    return list(groups.values())


def owners(groups: list[Group], config: Path | None, name: str | None) -> dict[Group, Owner]:
    """`name` is what `--camera` gave."""
    if name:
        found = _from_option(groups, config, name)
    else:
        found = _from_config(groups, config) if config else _from_files(groups)
    called: defaultdict[str, set[str]] = defaultdict(set)
    for group, owner in found.items():
        if group.is_recorder:
            called[f"{owner.barn}/{owner.camera.id}"].add(group.name)
    for key, names in called.items():
        if len(names) > 1:
            listed = ", ".join(sorted(names)[:20])
            _log.warning("The files name several cameras, all taken to be %s: %s", key, listed)
    return found


def _from_option(groups: list[Group], config: Path | None, name: str) -> dict[Group, Owner]:
    """Where the files name several cameras and `name` is one of them, the others are left out."""
    owner = configured(config, name) if config else _given(name)
    ids = _ids(groups)
    chosen = {g for g in groups if g.is_recorder and is_called(owner.camera, g.name, ids[g])}
    others = [group for group in groups if chosen and group.is_recorder and group not in chosen]
    if others:
        _log.warning("--camera %s leaves out %s", name, ", ".join(ids[group] for group in others))
    return {group: owner for group in groups if group not in others}


def configured(config: Path, name: str | None) -> Owner:
    """The camera called ID or BARN/ID, or with no name the config's only one."""
    known = _known(config, "--camera")
    fitting = [owner for key, owner in known.items() if name in (None, key, owner.camera.id)]
    if len(fitting) != 1:
        problem = "choose a camera with --camera" if fitting else f"no camera {name or 'at all'}"
        raise _refusal(config, problem, known)
    return fitting[0]


def stated_zone(barn: Barn) -> str | None:
    return barn.timezone if "timezone" in barn.model_fields_set else None


def _known(config: Path, source: str) -> dict[str, Owner]:
    return {
        f"{barn.id}/{camera.id}": Owner(barn.id, camera, source, True, stated_zone(barn))
        for barn, camera in load_config(config).cameras()
    }


def _refusal(config: Path, problem: str, known: dict[str, Owner]) -> InputError:
    return InputError(f"{config}: {problem}; it has {', '.join(list(known)[:20]) or 'none'}")


def _given(name: str) -> Owner:
    barn, _, camera = name.rpartition("/")
    return Owner(_as_id(barn, "barn"), Camera(id=_as_id(camera, "camera")), "--camera", True)


def _as_id(name: str, fallback: str) -> str:
    is_one = re.fullmatch(r"[A-Za-z0-9][\w.-]{0,63}", name, re.ASCII)
    return name if is_one else id_for(name, (), fallback)


def _from_files(groups: list[Group]) -> dict[Group, Owner]:
    return {g: Owner("barn", Camera(id=id_), g.name_from) for g, id_ in _ids(groups).items()}


def _ids(groups: list[Group]) -> dict[Group, str]:
    """Recorders' cameras with one name are told apart by their folders, and clips by a number."""
    names = Counter(_slug(group.name) for group in groups)
    copies: Counter[str] = Counter()
    ids: dict[Group, str] = {}
    taken = set()
    for group in groups:
        clashes = group.is_recorder and names[_slug(group.name)] > 1
        id_ = stem = _slug(f"{group.folder.name} {group.name}" if clashes else group.name)
        while id_ in taken:
            copies[stem] += 1
            id_ = f"{stem}-{copies[stem] + 1}"
        ids[group] = id_
        taken.add(id_)
    return ids


def _from_config(groups: list[Group], config: Path) -> dict[Group, Owner]:
    """The camera that a recorder's files name, or whose `url` a file is, or else the only one."""
    known, ids = _known(config, "the config"), _ids(groups)
    urls = {
        Path(owner.camera.url.get_secret_value()).resolve(): owner
        for owner in known.values()
        if owner.camera.url
    }
    found: dict[Group, Owner] = {}
    for group in groups:
        fitting = [owner for path in group.readings if (owner := urls.get(path.resolve()))]
        if group.is_recorder and not fitting:
            fitting = [o for o in known.values() if is_called(o.camera, group.name, ids[group])]
        if len(fitting) == 1:
            found[group] = fitting[0]
    strays = [group for group in groups if group not in found]
    names_others = any(g.is_recorder for g in found) and any(g.is_recorder for g in strays)
    if strays and (len(known) != 1 or names_others):
        problem = f"which of its cameras is {ids[strays[0]]}? Choose one with --camera"
        raise _refusal(config, problem if known else "no camera at all", known)
    return {group: found.get(group) or next(iter(known.values())) for group in groups}


def is_called(camera: Camera, *names: str) -> bool:
    return bool({_slug(camera.id), _slug(camera.label)} & set(map(_slug, names)))


def _slug(name: str) -> str:
    return id_for(name, (), "camera")
