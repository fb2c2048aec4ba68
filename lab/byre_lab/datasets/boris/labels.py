"""Observations as Byre's labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from byre_lab.datasets.boris.behaviours import meanings_of
from byre_lab.datasets.boris.observations import Coded, Observation, observations_in
from byre_lab.datasets.boris.playlist import Playlist
from byre_lab.datasets.labels import Label, LabelledVideo, Labelling, LeftOut, Naming
from byre_lab.datasets.video_finder import VideoFinder
from byre_shared.tables.table import Table

#: Two people, or two key presses, time one mount this differently.
_ONE_MOUNT_S = 1.0
_MOST_AT_ONCE, _LONGEST_MOUNT_S = 10, 60


@dataclass
class _Mount:
    label: Label
    #: The observations and behaviours that coded it.
    coded_as: set[tuple[str, str]]


def labelling_of(
    tables: Sequence[Table], finder: VideoFinder, mapping: Path | None, naming: Naming
) -> Labelling:
    observations = list(_each_event_once(tables))
    filmed = [observation for observation in observations if observation.files]
    behaviours = (event.behaviour for one in filmed for event in one.events)
    meanings = meanings_of(behaviours, mapping, naming)
    videos: dict[Path, LabelledVideo] = {}
    placed: dict[Path, list[tuple[Label, tuple[str, str]]]] = {}
    left_out = [
        LeftOut(event.behaviour, event.where, "coded live or from pictures, with no video")
        for observation in observations
        if not observation.files
        for event in observation.events
    ]
    notes: list[str] = []
    for observation in filmed:
        playlist = Playlist(observation, finder)
        for path in playlist.paths:
            videos.setdefault(path, LabelledVideo(path, observation.camera, (), observation.id))
        if observation.players > 1:
            notes.append(
                f"{observation.id} has {observation.players} players. Only the first one's videos "
                "are used, because the export does not say how the others line up with it"
            )
        for event in observation.events:
            if (meaning := meanings[event.behaviour]) is None:
                left_out.append(LeftOut(event.behaviour, event.where, "mapped to `ignore`"))
                continue
            path, start_s, end_s = playlist.place(event)
            label = replace(meaning, start_s=start_s, end_s=end_s)
            placed.setdefault(path, []).append((label, (observation.id, event.behaviour)))
            notes += _doubts(event, label)
    for path, its in placed.items():
        videos[path] = replace(videos[path], labels=_each_mount_once(its))
    if twice := sum(len(its) - len(videos[path].labels) for path, its in placed.items()):
        notes.append(
            f"{twice} of the mounts that were coded repeat another behaviour's or another "
            "observation's mount at the same time. Each such mount counts once"
        )
    return Labelling(list(videos.values()), left_out, notes)


def _each_event_once(tables: Sequence[Table]) -> Iterator[Observation]:
    """A folder may hold both exports of an observation, and a sheet may hold one twice."""
    seen: set[tuple[object, ...]] = set()
    for observation in (one for table in tables for one in observations_in(table)):
        events = []
        for event in observation.events:
            subject = (event.row.text("subject") or "").replace("No focal subject", "")
            key = observation.id, subject, event.behaviour, event.start_s, event.end_s
            if key not in seen:
                seen.add(key)
                events.append(event)
        if events:
            yield replace(observation, events=events)


def _doubts(event: Coded, label: Label) -> Iterator[str]:
    if event.unpaired:
        yield f"{event.where}: {event.behaviour} lacks its START or its STOP, so it is one moment"
    lasts_s = event.end_s - event.start_s
    if label.action == "mounting" and lasts_s > _LONGEST_MOUNT_S:
        yield (
            f"{event.where}: a mount of {lasts_s:.0f} s. If a key press was missed in BORIS, the "
            "STARTs and STOPs after it are the wrong way round"
        )


def _each_mount_once(placed: list[tuple[Label, tuple[str, str]]]) -> tuple[Label, ...]:
    """One mount may be coded for both cows, or by two people. One behaviour twice is two mounts."""
    mounts: list[_Mount] = []
    for label, coded_as in sorted(placed, key=lambda one: one[0].span_s):
        if label.action != "mounting":
            continue
        latest = mounts[-_MOST_AT_ONCE:]
        same = (m for m in latest if coded_as not in m.coded_as and _meet(m.label, label))
        if mount := next(same, None):
            mount.label = mount.label.with_the_rest(label)
            mount.coded_as.add(coded_as)
        else:
            mounts.append(_Mount(label, {coded_as}))
    others = [label for label, _ in placed if label.action != "mounting"]
    return tuple(sorted([*(m.label for m in mounts), *others], key=lambda label: label.span_s))


def _meet(one: Label, other: Label) -> bool:
    (start_s, end_s), (other_start_s, other_end_s) = one.span_s, other.span_s
    return max(start_s, other_start_s) <= min(end_s, other_end_s) + _ONE_MOUNT_S
