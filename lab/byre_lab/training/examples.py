"""Which candidates show an action, which show something else, and which can't be told."""

from dataclasses import dataclass, replace

import numpy as np

from byre_classify.mounts.extent import extent
from byre_classify.mounts.features import features
from byre_lab.datasets.footage import Footage
from byre_lab.datasets.labels import Label
from byre_lab.datasets.placing import covers
from byre_shared.arrays import Array, Box
from byre_shared.messages import Action, Candidate
from byre_shared.messages.motion import STEPS_BEFORE, Cue
from byre_shared.vision.view import view_of

#: A rider is up this long after a mount starts, and still up this long before it ends.
_RISEN_AFTER_S = 2.0
#: A mount that is marked by one key press may have begun this long before it, and last this long
#: after it. Nothing in that time is taught as something else.
_AROUND_A_MOMENT_S = (2.0, 8.0)


@dataclass(frozen=True)
class Examples:
    candidates: list[Candidate]
    features: Array  # (n, features)
    truth: Array  # (n,) bool
    groups: Array  # (n,) str
    overhead: list[bool]
    #: For a true one, its label.
    labels: list[Label | None]


def _promise(candidate: Candidate) -> float:
    trace = candidate.trace[STEPS_BEFORE:]
    return float(trace[0, Cue.RISING] + trace[1:4, Cue.RIDING].mean())


def _best_view(within: list[tuple[int, Candidate]], mount: Label) -> list[int]:
    """The one that starts at her rise, or else early in her ride; not the jostling after it."""
    start_s = np.inf if mount.start_s is None else mount.start_s
    end_s = np.inf if mount.end_s is None else mount.end_s
    if mount.start_s is not None:  # the picture may have stopped before she was up
        within = [(n, c) for n, c in within if c.t_s > mount.start_s + _RISEN_AFTER_S]
    early = [(n, c) for n, c in within if c.start_s < start_s + _RISEN_AFTER_S]
    riding = [(n, c) for n, c in within if c.start_s < end_s - _RISEN_AFTER_S]
    return [n for n, _ in sorted(early or riding, key=lambda view: _promise(view[1]))[-1:]]


def _lasting(label: Label) -> Label:
    (start_s, end_s), (before_s, after_s) = label.span_s, _AROUND_A_MOMENT_S
    if start_s < end_s:
        return label
    return replace(label, start_s=start_s - before_s, end_s=end_s + after_s)


def _truths(
    labels: tuple[Label, ...], action: Action, seen: list[tuple[Candidate, Box]], complete: bool
) -> dict[int, Label | None]:
    """By index into `seen`. Those left out are neither clearly the action nor clearly not."""
    truths: dict[int, Label | None] = {}
    own = [_lasting(label) for label in labels if label.action == action]
    for index, (candidate, box) in enumerate(seen):
        at = (candidate.start_s, candidate.start_s, box)
        # Every mount in a video is labelled; the other actions may not be.
        told = complete or action == "mounting" or any(covers(label, *at) for label in labels)
        # One that starts before a mount, and lasts into it, would alert rightly.
        lasting = extent(candidate, overhead=False)[:2] if action == "mounting" else at[:2]
        if told and not any(covers(label, *lasting, box) for label in own):
            truths[index] = None
    for label in own:
        within = [n for n, (c, box) in enumerate(seen) if covers(label, c.start_s, c.start_s, box)]
        if action == "mounting":
            within = _best_view([(n, seen[n][0]) for n in within], label)
        elif label.end_s is not None:
            within = [n for n in within if seen[n][0].start_s < label.end_s]
        truths |= dict.fromkeys(within, label)
    return truths


def _examples_in(
    one: Footage, run: list[Candidate], action: Action, complete: bool
) -> list[tuple[Candidate, bool, str, Label | None]]:
    suspects = [candidate for candidate in run if candidate.suspected == action]
    views = [view_of(one.camera.scene, candidate.source_size) for candidate in suspects]
    seen = [
        (candidate, view.box_to_source(extent(candidate, view.overhead)[2]))
        for candidate, view in zip(suspects, views, strict=True)
    ]
    truths = _truths(one.video.labels, action, seen, complete)
    return [(suspects[n], one.overhead, one.group, label) for n, label in sorted(truths.items())]


def examples_of(footage: list[Footage], action: Action, complete: bool) -> Examples:
    """`complete` says that every action in the videos is labelled, as the simulator's are."""
    rows = []
    for one in footage:
        # BORIS says what one cow does but not where she is, and other cows walk and wag meanwhile.
        if one.video.observation and action != "mounting":
            continue
        rows += _examples_in(one, one.candidates, action, complete)
        for run in one.broken_runs if action == "mounting" else []:
            cut_short = _examples_in(one, run, action, complete)
            rows += [row for row in cut_short if row[0].seen != (0, len(row[0].trace))]
    return Examples(
        [row[0] for row in rows],
        np.array([features(row[0], row[1]) for row in rows]),
        np.array([row[3] is not None for row in rows], bool),
        np.array([row[2] for row in rows]),
        [row[1] for row in rows],
        [row[3] for row in rows],
    )
