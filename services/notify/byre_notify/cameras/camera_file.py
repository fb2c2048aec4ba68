"""Writes what is set up on a camera's picture into `byre.yaml`. Each raises `NotSaved`."""

from collections.abc import Callable
from pathlib import Path

from byre_notify.storage.site import Site
from byre_shared.config import Barn
from byre_shared.config.editing import NotSaved
from byre_shared.config.scene import Pen, Scene


def _barn(site: Site, barn: str) -> Barn:
    for each in site.config.barns:
        if each.id == barn:
            return each
    raise NotSaved("its barn has been removed")


def save_scene(
    site: Site, barn: str, camera: str, scene: Scene, check: Callable[[Scene], None]
) -> None:
    """`check` is given the scene that is being replaced, while nobody else can write."""
    with site.editing() as edit:
        stored = {c.id: c.scene for b, c in edit.config.cameras() if b.id == barn}
        before = stored.pop(camera, Scene())
        check(before)
        its_barn, renamed = _barn(site, barn), _new_names(before, scene)
        edit.camera(its_barn, camera)["scene"] = scene
        for other, theirs in stored.items():
            pens = tuple(_named(pen, renamed) for pen in theirs.pens)
            if pens != theirs.pens:
                edit.camera(its_barn, other)["scene"] = theirs.model_copy(update={"pens": pens})


def _new_names(before: Scene, after: Scene) -> dict[str, str | None]:
    """By id. A pen has one name, in every camera that sees it."""
    old = {pen.id: pen.name for pen in before.pens}
    return {pen.id: pen.name for pen in after.pens if pen.name != old.get(pen.id)}


def _named(pen: Pen, names: dict[str, str | None]) -> Pen:
    return pen.model_copy(update={"name": names.get(pen.id, pen.name)})


def save_pen(site: Site, barn: str, camera: str, pen: str) -> None:
    with site.editing() as edit:
        edit.camera(_barn(site, barn), camera)["pen"] = pen


def save_finder(site: Site, barn: str, camera: str, finder: Path | None) -> None:
    """`finder` starts from the config's folder."""
    with site.editing() as edit:
        entry = edit.camera(_barn(site, barn), camera)
        entry["tracking"] = (entry.get("tracking") or {}) | {"finder": finder and str(finder)}
