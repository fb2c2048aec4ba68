"""Labelled videos joined as `byre analyze` joins them, with their labels on the same clock."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from byre.sources import videos_in
from byre.timelines import CameraTimeline
from byre.timelines.cameras import is_called, stated_zone
from byre.timelines.finding import find_timelines
from byre.timelines.names import read_name
from byre_ingest.footage import Footage
from byre_ingest.recording import Recording
from byre_lab.datasets.label_source import LabelSource
from byre_lab.datasets.labels import LabelledVideo, LeftOut
from byre_lab.datasets.placing import placed, where
from byre_shared.config import Camera, Config
from byre_shared.config.load import load_config
from byre_shared.config.names import id_for
from byre_shared.errors import InputError
from byre_shared.vision.view import View


@dataclass(frozen=True)
class LabelledTimeline:
    timeline: CameraTimeline
    #: As if its files were one video, under the first one's path. Times are the timeline's.
    video: LabelledVideo
    view: View
    #: Whether the config lists its camera, and so its barn.
    is_configured: bool


@dataclass(frozen=True)
class LabelledSet:
    timelines: list[LabelledTimeline]
    left_out: list[LeftOut]
    #: What else was left out or assumed, in sentences.
    notes: list[str]
    config: Config


@dataclass(frozen=True)
class Clock:
    """How to read the times in recorders' file names."""

    timezone: str | None = None
    date_order: str | None = None


def load_timelines(
    source: LabelSource, config: Path | None = None, clock: Clock | None = None
) -> LabelledSet:
    """Cameras come from `config`, or else from a byre.yaml beside the labels."""
    labelling = source.read()
    beside = source.folder / "byre.yaml"
    config = config or (beside if beside.is_file() else None)
    settings = load_config(config) if config else Config()
    videos = {video.path: video for video in labelling.videos}
    # BORIS lists every file that was watched. Byre's table may list only those with a label.
    is_whole = source.recordings and not any(video.observation for video in videos.values())
    unlisted = _unlisted(source.recordings, videos) if source.recordings and is_whole else []
    found, problems = _joined(labelling.videos, unlisted, _in_zone(clock or Clock(), settings))

    timelines, left_out = [], list(labelling.left_out)
    for timeline in (each for whole in found for each in _by_camera(whole, videos)):
        if listed := [videos[p.path] for p in timeline.footage.pieces if p.path in videos]:
            labelled, unplaced = _labelled(timeline, listed, settings)
            timelines.append(labelled)
            left_out += unplaced
    if not timelines:
        raise InputError("\n".join(f"left out {problem}" for problem in problems) or _NO_VIDEO)
    used = {piece.path for one in timelines for piece in one.timeline.footage.pieces}
    left_out += [
        LeftOut(label.action, where(video.path, label), _NO_VIDEO)
        for video in videos.values()
        if video.path not in used
        for label in video.labels
    ]
    notes = [*labelling.notes, *(f"left out {problem}" for problem in problems)]
    notes += _of_unlisted(unlisted, used)
    return LabelledSet(timelines, left_out, notes, settings)


_NO_VIDEO = "its video can't be read or placed, or another file has the same time"


def _in_zone(clock: Clock, config: Config) -> Clock:
    """That of the config's barns, if they agree."""
    zones = set(map(stated_zone, config.barns))
    return replace(clock, timezone=zones.pop()) if len(zones) == 1 and not clock.timezone else clock


def _unlisted(recordings: Path, listed: Iterable[Path]) -> list[Path]:
    known = {path.resolve() for path in listed}
    return [path for path in videos_in(recordings) if path.resolve() not in known]


def _of_unlisted(unlisted: list[Path], used: set[Path]) -> Iterator[str]:
    if joined := len(used.intersection(unlisted)):
        yield f"Files of a labelled camera that no label names are taken to have no mount: {joined}"
    if others := [path for path in unlisted if path not in used]:
        yield f"Recordings of no labelled camera are left out: {len(others)}, such as {others[0]}"


def _joined(
    videos: Sequence[LabelledVideo], unlisted: list[Path], clock: Clock
) -> tuple[list[CameraTimeline], list[str]]:
    """Also a sentence for each file that can't be read."""
    observations: dict[str | None, list[Path]] = {}
    clips = []
    for video in videos:
        if any(label.start_s is None for label in video.labels):
            clips.append([video.path])  # such a label says nothing of the next file
        else:
            observations.setdefault(video.observation, []).append(video.path)
    by_clock, played = observations.pop(None, []) + unlisted, []
    for paths in observations.values():
        if len(paths) == 1 or all(map(read_name, paths)):
            by_clock += paths
        else:
            played.append(paths)
    calls = [(paths, False) for paths in (by_clock, *clips) if paths] + [(p, True) for p in played]
    results = [
        find_timelines(
            paths,
            timezone=clock.timezone,
            date_order=clock.date_order,
            end_to_end=end_to_end,
            all_cores=True,
        )
        for paths, end_to_end in calls
    ]
    timelines = [timeline for found, _ in results for timeline in found]
    return timelines, [problem for _, problems in results for problem in problems]


def _by_camera(
    timeline: CameraTimeline, videos: dict[Path, LabelledVideo]
) -> Iterator[CameraTimeline]:
    """It is cut where the labels name another camera."""
    pieces = timeline.footage.pieces
    named = [videos[piece.path].camera if piece.path in videos else None for piece in pieces]
    latest = next(filter(None, named), None)
    cameras = {piece: (latest := name or latest) for piece, name in zip(pieces, named, strict=True)}
    for _, its in groupby(pieces, cameras.__getitem__):
        yield replace(timeline, footage=Footage(tuple(its), timeline.footage.fps))


def _labelled(
    timeline: CameraTimeline, listed: list[LabelledVideo], config: Config
) -> tuple[LabelledTimeline, list[LeftOut]]:
    name = next((video.camera for video in listed if video.camera), None)
    configured = _configured(config, name, timeline.camera.id)
    own = Camera(id=id_for(name, (), "camera")) if name else timeline.camera
    barn, camera = configured or (timeline.barn, own)
    first = timeline.footage.pieces[0].path
    view = Recording(first).view(camera)
    labels, left_out = placed(listed, timeline.footage, view.source_size)
    video = LabelledVideo(first, name, tuple(labels), listed[0].observation)
    timeline = replace(timeline, barn=barn, camera=camera)
    return LabelledTimeline(timeline, video, view, configured is not None), left_out


def _configured(config: Config, name: str | None, in_files: str) -> tuple[str, Camera] | None:
    """The camera that the labels name; else the one that the files name, or the only one."""
    cameras = [(barn.id, camera) for barn, camera in config.cameras()]
    wanted = name or in_files
    by_id = [(barn, camera) for barn, camera in cameras if camera.id == wanted]
    called = by_id or [(barn, camera) for barn, camera in cameras if is_called(camera, wanted)]
    return next(iter(called or (cameras if len(cameras) == 1 and not name else [])), None)
