"""Which of Byre's events each label bears out."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from byre_lab.datasets.labels import Label
from byre_lab.datasets.placing import SLACK_S, covers
from byre_lab.evaluation.watching import Watched
from byre_shared.arrays import box_iou
from byre_shared.messages import Event


class Match(NamedTuple):
    """A missed mount has no event, and a false alert or false near miss has no label."""

    label: Label | None
    event: Event | None


class LabelIndex:
    """Weeks of video have too many events and labels to try each pair."""

    def __init__(self, labels: Sequence[Label]) -> None:
        self._labels = labels
        self._starts_s, self._ends_s = np.reshape([label.span_s for label in labels], (-1, 2)).T

    def of(self, event: Event) -> list[int]:
        """The numbers of the labels at its time and place."""
        near = (self._starts_s <= event.end_s + SLACK_S) & (self._ends_s >= event.start_s - SLACK_S)
        at = event.start_s, event.end_s, event.box_xyxy
        return [n for n in np.flatnonzero(near).tolist() if covers(self._labels[n], *at)]


def matched_mounts(watched: Watched) -> list[Match]:
    """One to one: a second alert for the same mount is false."""
    mounts, matches = watched.mounts, []
    index, open_ = LabelIndex(mounts), dict(enumerate(mounts))
    for event in watched.reported:
        fitting = [n for n in index.of(event) if n in open_]
        best = min(fitting, key=partial(_misfit, event, mounts), default=None)
        matches.append(Match(None if best is None else open_.pop(best), event))
    return matches + [Match(label, None) for label in open_.values()]


def _misfit(event: Event, labels: Sequence[Label], number: int) -> float:
    """Mounts side by side may start together, so the box counts too."""
    label = labels[number]
    overlap = box_iou(label.box_xyxy, event.box_xyxy) if label.box_xyxy else 0
    return abs(label.span_s[0] - event.start_s) - overlap
