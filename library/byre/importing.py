"""`byre import`: from recordings into a site's database and clip store."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime

from byre.analysis import Batch
from byre.mounts import Mount, cut_clips, mounts_in, watched_by, without_first_looks
from byre.sources import AnyPath, find_videos
from byre.timelines import CameraTimeline
from byre.timelines.cameras import is_called
from byre.timelines.files import digest_of
from byre.words import counted, lasting
from byre_ingest.footage import Piece
from byre_notify.herd import footage, imported_files
from byre_notify.storage.context import Context
from byre_notify.storage.site import Site
from byre_notify.storage.tables import ImportedFileRow
from byre_notify.units import DAY_S
from byre_shared.config import Barn, Camera, Config
from byre_shared.config.load import load_config
from byre_shared.errors import InputError
from byre_shared.storage.store import STORE_ERRORS, clip_key, snapshot_key

#: A recorder's clock may be this far ahead of Byre's.
_AHEAD_S = 600


@dataclass
class Imported:
    """What was new."""

    video_s: float = 0
    mounts: int = 0
    near_misses: int = 0
    #: Mounts that were left out, as Byre has them or watched at their time.
    known_mounts: int = 0

    def describe(self) -> str:
        mounts, doubts = (
            counted(self.mounts, "mount"),
            counted(self.near_misses, "unclear movement"),
        )
        text = f"Imported {mounts} and {doubts}, and {lasting(self.video_s)} of watched time."
        if self.known_mounts:
            known = counted(self.known_mounts, "mount")
            text += f" Left out {known} that Byre has already, or from a time that it watched live."
        return text


def barn_for(config: Config, barn: str | None, camera: str | None) -> Barn:
    """The one that is named, or else the one with this camera, or else the only one."""
    named, _, camera = (camera or "").rpartition("/")
    barn = barn or named
    fitting = [each for each in config.barns if not barn or barn in (each.id, each.name)]
    having = [b for b in fitting if camera and any(is_called(c, camera) for c in b.cameras)]
    if len(having or fitting) != 1:
        problem = "choose a barn with --barn" if fitting else f"there is no barn {barn or 'yet'}"
        listed = ", ".join(each.id for each in config.barns[:20])
        raise InputError(f"{problem}; the config has {listed or 'none'}")
    return (having or fitting)[0]


def placed(batch: Batch, barn: Barn, now_s: float) -> Batch:
    """Each timeline in this barn, with the set-up of the barn's camera of that name, if it has one.

    A timeline that has no place in the barn's history becomes one of the batch's problems.
    """
    timelines, problems = [], list(batch.problems)
    for timeline in batch.timelines:
        path = timeline.footage.pieces[0].path
        if not timeline.dated:
            problems.append(f"{path}: its date and time are not known. Give them with --start")
        elif timeline.footage.end_s > now_s + _AHEAD_S:
            ends = f"{timeline.clock(timeline.footage.end_s):%Y-%m-%d %H:%M}"
            problems.append(
                f"{path}: this camera's video ends in the future, at {ends}. "
                "Put that right with --timezone or --start"
            )
        else:
            timelines.append(_in_barn(timeline, barn))
    return replace(batch, timelines=timelines, problems=problems)


def _in_barn(timeline: CameraTimeline, barn: Barn) -> CameraTimeline:
    name = timeline.camera.id
    by_id = [camera for camera in barn.cameras if camera.id == name]
    fitting = by_id or [camera for camera in barn.cameras if is_called(camera, name)]
    return replace(timeline, barn=barn.id, camera=fitting[0] if fitting else timeline.camera)


def noted(site: Site, batch: Batch) -> Batch:
    """Notes where each file goes. A timeline with a file that went elsewhere becomes a problem."""
    timelines, problems = [], list(batch.problems)
    for timeline in batch.timelines:
        files = [_row_for(timeline, piece) for piece in timeline.footage.pieces]
        with _giving_way(site) as context:
            if problem := _elsewhere(context, timeline, files):
                problems.append(problem)
            else:
                imported_files.note(context, files)
                timelines.append(timeline)
    return replace(batch, timelines=timelines, problems=problems)


def _row_for(timeline: CameraTimeline, piece: Piece) -> ImportedFileRow:
    return ImportedFileRow(
        digest=digest_of(piece.path),
        barn=timeline.barn,
        camera=timeline.camera.id,
        start_s=piece.start_s,
        end_s=piece.end_s,
    )


def _elsewhere(
    context: Context, timeline: CameraTimeline, files: list[ImportedFileRow]
) -> str | None:
    known = imported_files.find(context, (file.digest for file in files))
    for piece, file in zip(timeline.footage.pieces, files, strict=True):
        was = known.get(file.digest, file)
        has_moved = abs(was.start_s - file.start_s) > imported_files.SAME_PLACE_S
        if has_moved or (was.barn, was.camera) != (file.barn, file.camera):
            then = datetime.fromtimestamp(was.start_s, context.zone(was.barn))
            return (
                f"{piece.path}: it was imported before, as camera {was.camera} of {was.barn} at "
                f"{then:%Y-%m-%d %H:%M:%S %Z}, so {file.camera}'s files are left out. Give the "
                "same options as then, or first take that import back with --undo"
            )
    return None


@contextmanager
def _giving_way(site: Site) -> Iterator[Context]:
    """Leaves the database free for half of the time, so that a live mount never waits long."""
    with site.write() as context:
        began_s = time.monotonic()
        yield context
    time.sleep(time.monotonic() - began_s)


def import_batch(site: Site, batch: Batch) -> Imported:
    """It can be stopped and run again at any point."""
    imported, mounts = Imported(), []
    for findings in batch.run():
        routine = [event for event in findings.events if event.action != "mounting"]
        with _giving_way(site) as context:
            watched = watched_by(findings.timeline, findings.watched)
            imported.video_s += footage.add_time(context, watched, routine, findings.budgets)
        mounts += mounts_in(findings)
    mounts = without_first_looks(mounts)
    with site.read() as context:
        new = [mount for mount in mounts if not footage.is_known(context, mount.event)]
    _add_mounts(site, sorted(new, key=lambda mount: mount.event.start_s), batch.all_cores)
    imported.near_misses = sum(mount.event.near_miss for mount in new)
    imported.mounts = len(new) - imported.near_misses
    imported.known_mounts = sum(not mount.event.near_miss for mount in mounts) - imported.mounts
    return imported


def _add_mounts(site: Site, mounts: list[Mount], all_cores: bool) -> None:
    with closing(cut_clips(mounts, all_cores=all_cores)) as cuts:
        for (_, event), (clip, result) in zip(mounts, cuts, strict=True):
            place = event.barn, event.camera, event.id
            if clip:
                with _in_store("store"):
                    site.store.put(snapshot_key(*place), clip.snapshot)
                    site.store.put(clip_key(*place), clip.mp4)
            with _giving_way(site) as context:
                footage.add_mount(context, event, result)


@contextmanager
def _in_store(verb: str) -> Iterator[None]:
    try:
        yield
    except STORE_ERRORS as error:
        raise InputError(f"cannot {verb} a clip: {str(error).splitlines()[0]}") from None


def undo(site: Site, sources: Iterable[AnyPath], barn: str | None, camera: str | None) -> str:
    """Takes back what came from these files, wherever they were placed, and says what that was."""
    paths, problems = find_videos(sources)
    if problems:
        raise InputError(problems[0])
    config = load_config(site.settings.config_path)
    digests = [digest_of(path) for path in paths]
    with site.read() as context:
        known = imported_files.find(context, digests).values()
        files = [file for file in known if _is_meant(config, file, barn, camera)]
    if not files:
        narrowed = " for this barn and camera" * bool(barn or camera)
        raise InputError(f"none of these files has been imported{narrowed}")
    mounts = answered = 0
    for run in imported_files.runs_of(files, DAY_S):  # each is a short transaction
        with _giving_way(site) as context:
            taken = imported_files.take_back(context, run)
        mounts += sum(mount.is_mount for mount in taken.mounts)
        answered += len(taken.answered)
        with _in_store("delete"):
            for mount in taken.mounts:
                for key in clip_key, snapshot_key:
                    site.store.delete(key(mount.barn, mount.camera, mount.id))
    text = f"Took back {counted(len(files), 'file')}, with {counted(mounts, 'mount')}."
    if answered:
        text += f" Kept {counted(answered, 'mount')} on which, or on whose heat, you have answered."
    return text


def _is_meant(config: Config, file: ImportedFileRow, barn: str | None, camera: str | None) -> bool:
    """The file's barn and camera need not be in the config."""
    named, _, camera = (camera or "").rpartition("/")
    its_barn = next((b for b in config.barns if b.id == file.barn), Barn(id=file.barn))
    its = next((c for c in its_barn.cameras if c.id == file.camera), Camera(id=file.camera))
    in_barn = (barn or named) in ("", its_barn.id, its_barn.name)
    return in_barn and (not camera or is_called(its, camera))
