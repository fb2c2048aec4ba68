"""What the detector made of labelled footage, as a stock for simulated days to draw from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from byre_lab.datasets.labels import Label
from byre_lab.datasets.placing import covers
from byre_lab.evaluation.watching import Watched
from byre_notify.herd.doubts import on_one_spot
from byre_notify.storage.tables import EventRow
from byre_shared.messages import Event

#: False events that are closer in time than this are one incident, not a spot that recurs.
_APART_S = 600


@dataclass(frozen=True)
class FalseEvent:
    event: Event
    #: Its camera, if that had another false event on this spot at another time.
    recurs_in: str | None


@dataclass(frozen=True)
class Outcomes:
    #: For each labelled mount, its event, or None if it was missed.
    mounts: list[Event | None]
    false: list[FalseEvent]
    #: Of the footage that the false events came from.
    hours: float


def outcomes_of(labelled: Sequence[Watched], ordinary: Sequence[Watched]) -> Outcomes:
    """False events come from `ordinary` footage, or from `labelled` if there is none."""
    background = sorted(ordinary or labelled, key=lambda one: one.camera)
    by_camera = groupby(background, lambda one: one.camera)
    return Outcomes(
        [event for one in labelled for event in _mount_events(one)],
        [false for _, videos in by_camera for false in _false_events(list(videos))],
        sum(one.seconds for one in background) / 3600,
    )


def _shows(event: Event, label: Label) -> bool:
    return covers(label, event.start_s, event.end_s, event.box_xyxy)


def _mount_events(one: Watched) -> Iterator[Event | None]:
    unused = one.reported
    for label in one.mounts:
        event = next((event for event in unused if _shows(event, label)), None)
        unused = [other for other in unused if other is not event]
        yield event


def _false_events(videos: Sequence[Watched]) -> list[FalseEvent]:
    """Of one camera."""
    found = [
        (number, event)
        for number, one in enumerate(videos)
        for event in one.reported
        if not any(_shows(event, label) for label in one.mounts)
    ]
    video, start_s = np.reshape([(number, e.start_s) for number, e in found], (-1, 2)).T
    apart = np.not_equal.outer(video, video) | (abs(np.subtract.outer(start_s, start_s)) > _APART_S)
    together = on_one_spot([EventRow(camera="", box_xyxy=e.box_xyxy) for _, e in found])
    return [
        FalseEvent(event, videos[0].camera if recurs else None)
        for (_, event), recurs in zip(found, (together & apart).any(axis=1), strict=True)
    ]
