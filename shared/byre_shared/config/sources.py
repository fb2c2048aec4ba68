"""Cameras that are named on the command line, as cameras of the config."""

import operator
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import count
from pathlib import Path

from pydantic import SecretStr, ValidationError
from tzlocal import get_localzone_name

from byre_shared.config import Barn, Camera, Config
from byre_shared.config.addresses import Address, split_login
from byre_shared.config.names import id_for
from byre_shared.errors import InputError


def is_address(source: SecretStr) -> bool:
    return "://" in source.get_secret_value()


def camera_of(source: SecretStr) -> Camera:
    """Named after its file, or its host and path."""
    text = source.get_secret_value()
    if is_address(source):
        # The login, the query and any path with parameters may hold a password.
        host, _, path = split_login(text)[2].partition("?")[0].partition("/")
        last = path.rpartition("/")[2] if re.fullmatch(r"[\w/.-]*", path) else ""
        # A recorder's cameras often differ only in this parameter.
        channel = "".join(re.findall(r"[?&_]channel=(\d{1,3})", split_login(text)[2])[:1])
        words = f"{host.partition(':')[0]}-{channel or (last if len(last) < 16 else '')}"
    else:
        words = Path(text).stem
    try:
        stem = re.sub(r"[^a-z0-9]+", "-", words.lower()).strip("-")[:56]
        return Camera(id=stem or "camera", url=source)
    except ValidationError as error:
        raise InputError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None


def local_barn() -> Barn:
    return Barn(id="barn", timezone=get_localzone_name() or "UTC")


def barn_for_sources(config: Config) -> Barn:
    """The first that this machine watches. It is new if the config has none."""
    new_id = id_for("barn", [barn.id for barn in config.barns], "barn")
    local = (barn for barn in config.barns if not barn.remote)
    return next(local, None) or local_barn().model_copy(update={"id": new_id})


def place_sources(
    config: Config, sources: Sequence[SecretStr], used_ids: Collection[str] = ()
) -> Iterator[tuple[Barn, Camera, SecretStr]]:
    """For each source: its barn, its camera as the config has it or else a new one, and its url.

    A source goes to the camera that has its address already, so the order of sources does not
    matter. Failing that, it is named after its address, and avoids the `used_ids`.
    """
    left = {each.url: each.id for each in map(camera_of, sources) if each.url}
    local, placed = config.local_cameras(), set[str]()
    for is_same in (operator.eq, _differs_only_in_password):
        for barn, camera in local:
            found = (url for url in left if camera.url and is_same(url, camera.url))
            if camera.id.lower() not in placed and (url := next(found, None)):
                del left[url]
                placed.add(camera.id.lower())
                yield barn, camera, url
    by_id = {camera.id.lower(): (barn, camera) for barn, camera in reversed(local)}
    for url, stem in left.items():
        for id_ in (stem if number == 1 else f"{stem}-{number}" for number in count(1)):
            barn, camera = by_id.get(id_) or (barn_for_sources(config), Camera(id=id_))
            is_vacant = _lacks_address(camera) if id_ in by_id else id_ not in used_ids
            # A file may be played with the settings of a real camera.
            if id_ not in placed and (is_vacant or not is_address(url)):
                placed.add(id_)
                yield barn, camera, url
                break


def _differs_only_in_password(given: SecretStr, saved: SecretStr) -> bool:
    one, other = Address.in_config(given), Address.in_config(saved)
    return one is not None and other is not None and one.is_same_stream(other)


def _lacks_address(camera: Camera) -> bool:
    return not camera.url or bool(camera.missing_secret)


def with_sources(config: Config, sources: Sequence[SecretStr]) -> Config:
    """With these sources for as long as Byre runs, and without the cameras that have no address."""
    barns = {barn.id: barn for barn in config.barns}
    cameras = {barn.id: {each.id: each for each in barn.cameras} for barn in config.barns}
    for barn, camera, url in place_sources(config, sources):
        barns[barn.id] = barn
        cameras.setdefault(barn.id, {})[camera.id] = camera.model_copy(update={"url": url})
    watched = (
        barn.model_copy(update={"cameras": tuple(c for c in cameras[barn.id].values() if c.url)})
        for barn in barns.values()
    )
    return config.model_copy(update={"barns": tuple(watched)})
