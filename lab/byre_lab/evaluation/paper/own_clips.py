"""The experiment on a user's labelled clips."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from byre.workers import on_all_cores
from byre_ingest.footage import KEYFRAME_WITHIN_S, Footage
from byre_ingest.playback import Playback
from byre_ingest.recording import decoding_all
from byre_lab.datasets.labels import Label, LabelledVideo, LeftOut
from byre_lab.datasets.placing import where
from byre_lab.datasets.scenes import same_scene, thumbnail_of
from byre_lab.datasets.timelines import LabelledSet, LabelledTimeline
from byre_lab.evaluation.paper import splits
from byre_lab.evaluation.paper.features import BEFORE_S, CLIP_S, PAPER, Clip, clip_of
from byre_lab.evaluation.paper.results import Split
from byre_shared.arrays import Array, Box
from byre_shared.config import Camera
from byre_shared.errors import InputError
from byre_shared.messages import Frame
from byre_shared.vision.view import View, view_of

#: A longer video that is labelled as a whole is hardly a clip of one action.
_LONGEST_S = 60
_LEAST_FRAMES = PAPER.fps
#: Around a label's box, as a share of its size.
_MARGIN = 0.15
#: What is kept on one side of each split, from the strictest, and what is then to be said.
_APART_BY = {
    "camera": "Clips of one camera, or that show one scene, are on the same side of every split.",
    "video": (
        "There are too few cameras to keep them apart, so clips of one scene are on both sides of "
        "a split. Clips of one file are not, but separate files may have been cut from one video. "
        "The scores may be too good for a new camera."
    ),
    "clip": (
        "There are too few videos to keep them apart, so clips of one video are on both sides of "
        "a split. The scores are too good for new footage."
    ),
}


@dataclass(frozen=True)
class Experiment:
    clips: list[Clip]
    protocols: dict[str, list[Split]]
    #: By protocol: camera, video or clip.
    apart_by: dict[str, str]
    left_out: list[LeftOut]
    notes: list[str]


class _Job(NamedTuple):
    footage: Footage
    camera: Camera
    #: With one label.
    video: LabelledVideo


@dataclass(frozen=True)
class _Cut:
    clip: Clip
    where: str
    camera: str | None
    scene: Array


def experiment_on(labelled: LabelledSet) -> Experiment:
    jobs = [(one, label) for one in labelled.timelines for label in one.video.labels]
    _refuse_too_few(Counter(label.action for _, label in jobs))
    found = list(on_all_cores(_cut, [_with_only(*job) for job in jobs], "Watching"))
    left_out = [*labelled.left_out, *(each for each in found if isinstance(each, LeftOut))]
    counts = Counter(each.clip.action for each in found if isinstance(each, _Cut))
    _refuse_too_few(counts)
    cuts = []
    for each in found:
        if isinstance(each, _Cut) and counts[each.clip.action] >= splits.FOLDS:
            cuts.append(each)
        elif isinstance(each, _Cut):
            why = f"an action needs {splits.FOLDS} clips"
            left_out.append(LeftOut(each.clip.action, each.where, why))
    protocols, apart_by, notes = {}, {}, list(labelled.notes)
    for name, its_splits, level in _protocols(cuts):
        protocols[name], apart_by[name] = its_splits, level
        notes.append(f"{name}: {_APART_BY[level]}")
    if len(protocols) == 1:
        notes.append(f"To train on {splits.TO_TRAIN} of each action, each needs more than that.")
    return Experiment([each.clip for each in cuts], protocols, apart_by, left_out, notes)


def _refuse_too_few(counts: Counter[str]) -> None:
    if sum(count >= splits.FOLDS for count in counts.values()) < 2:
        has = ", ".join(f"{count} of {action}" for action, count in counts.most_common(10))
        raise InputError(
            f"the experiment needs at least {splits.FOLDS} clips each of two actions, "
            f"and has {has or 'none'}"
        )


def _protocols(cuts: Sequence[_Cut]) -> Iterator[tuple[str, list[Split], str]]:
    """Each with the strictest grouping that the clips allow."""
    truth = np.array([each.clip.action for each in cuts])
    videos = np.array([each.clip.group for each in cuts])
    cameras = np.array([each.camera or each.clip.group for each in cuts])
    alike = np.equal.outer(cameras, cameras) | same_scene(np.array([each.scene for each in cuts]))
    _, scenes = connected_components(alike, directed=False)
    groupings: list[Array] = [scenes, videos, np.arange(len(cuts))]
    for split in splits.draws, splits.folds:
        for level, groups in zip(_APART_BY, groupings, strict=True):
            if its := split(truth, groups):
                drawn = f"{len(its[0][0])} to train, {len(its)} draws"
                yield drawn if split is splits.draws else f"{len(its)}-fold", its, level
                break


def _span_s(label: Label) -> tuple[float, float]:
    if label.start_s is None:
        return label.span_s
    return label.start_s - BEFORE_S, label.start_s - BEFORE_S + CLIP_S


def _with_only(labelled: LabelledTimeline, label: Label) -> _Job:
    """A worker gets no more than it needs, as a timeline may have thousands of files and labels."""
    footage, camera = labelled.timeline.footage, labelled.timeline.camera
    from_s, to_s = _span_s(label)
    near = footage.between(from_s - KEYFRAME_WITHIN_S, to_s)
    plain = Camera(id="clip", scene=camera.scene, rotate=camera.rotate)
    return _Job(near, decoding_all(plain), replace(labelled.video, labels=(label,)))


def _cut(job: _Job) -> _Cut | LeftOut:
    footage, camera, video = job
    (label,) = video.labels
    piece, (from_s, to_s) = footage.piece_at(label.span_s[0]), _span_s(label)
    place = where(piece.path, label, piece.start_s)
    if label.start_s is None and footage.end_s - footage.start_s > _LONGEST_S:
        return LeftOut(label.action, place, f"it is over {_LONGEST_S} s long; give its times")
    played = Playback(footage, camera).frames(from_s, to_s)
    frames = [each for each in played if isinstance(each, Frame) and each.t_s >= from_s]
    frames = [frame for frame in frames if frame.source_size == frames[0].source_size]
    if len(frames) < _LEAST_FRAMES:
        return LeftOut(label.action, place, "it has under a second from a camera at rest")
    size, pictures = frames[0].source_size, [frame.luma for frame in frames]
    if label.box_xyxy:
        pictures = _still_outside(label.box_xyxy, view_of(camera.scene, size), pictures)
    clip = clip_of(label.action, str(video.path), pictures, camera.scene, size)
    return _Cut(clip, place, video.camera, thumbnail_of(frames[0].luma))


def _still_outside(box: Box, view: View, pictures: list[Array]) -> list[Array]:
    """So that the clip shows one action, though other cows move."""
    x1, y1, x2, y2 = box
    corners = view.from_source(np.array([(x1, y1), (x2, y1), (x1, y2), (x2, y2)]))
    margin = _MARGIN * np.ptp(corners, axis=0)
    left, top = (corners.min(0) - margin).clip(0).astype(int)
    right, bottom = (corners.max(0) + margin).clip(0).astype(int)
    inside = np.zeros(pictures[0].shape, bool)
    inside[top:bottom, left:right] = True
    return [np.where(inside, picture, pictures[0]) for picture in pictures]
