"""Heats found and false heats: notify's rules group the labelled mounts, and Byre's alerts."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from msgspec import structs

from byre.heats import find_heats
from byre_lab.datasets.labels import Label
from byre_lab.datasets.timelines import LabelledTimeline
from byre_lab.evaluation.matching import Match, matched_mounts
from byre_lab.evaluation.watching import Watched
from byre_shared.config.alerts import HeatRules
from byre_shared.messages import Event


@dataclass(frozen=True)
class HeatCounts:
    labelled: int = 0
    #: Labelled heats with an alert for at least one of their mounts.
    found: int = 0
    #: Byre's heats with no labelled mount, and those of them that got beyond "suspected".
    false: int = 0
    false_in_heat: int = 0


def count_heats(scored: Iterable[tuple[LabelledTimeline, Watched]], rules: HeatRules) -> HeatCounts:
    mounts: list[Event] = []
    alerts: list[Event] = []
    #: The ids of the labelled mounts that alerted, and of those alerts.
    right: set[str] = set()
    for number, (labelled, watched) in enumerate(scored):
        # Only wall-clock times can be compared. Any other timeline is a world of its own.
        clock = labelled.timeline.barn if labelled.timeline.dated else f"undated {number}"
        is_boxed = all(label.box_xyxy for label in watched.mounts)
        for match in matched_mounts(watched):
            label, event = match
            names = {"id": str(len(mounts) + len(alerts)), "barn": clock}
            names["pen"] = _pen(labelled, match, is_boxed)
            if label:
                mounts.append(structs.replace(_as_event(label, labelled, len(mounts)), **names))
            if event and not event.near_miss:
                alerts.append(structs.replace(event, **names))
                right |= {names["id"]} if label else set()
    true_heats, told = find_heats(mounts, rules), find_heats(alerts, rules)
    false = [heat for heat in told if right.isdisjoint(event.id for event in heat.events)]
    return HeatCounts(
        labelled=len(true_heats),
        found=sum(not right.isdisjoint(event.id for event in heat.events) for heat in true_heats),
        false=len(false),
        false_in_heat=sum(heat.state == "in_heat" for heat in false),
    )


def _pen(labelled: LabelledTimeline, match: Match, is_boxed: bool) -> str:
    """Labels with no boxes don't say in which of a camera's pens a mount was, so those are one."""
    camera, (label, event) = labelled.timeline.camera, match
    pens = camera.scene.pens
    if len(pens) < 2 or not is_boxed:
        return pens[0].id if len(pens) == 1 else camera.pen or camera.id
    if event:
        return event.pen
    assert label and label.box_xyxy
    x1, y1, x2, y2 = labelled.view.from_source(np.reshape(label.box_xyxy, (2, 2))).ravel().tolist()
    return labelled.view.pen_at((x1, y1, x2, y2), camera.id) or camera.id


def _as_event(label: Label, labelled: LabelledTimeline, number: int) -> Event:
    """Each gets a box of its own, or notify would take two mounts at one time for a repeat."""
    footage, (start_s, end_s) = labelled.timeline.footage, label.span_s
    return Event(
        id="",
        barn="",
        pen="",
        camera=labelled.timeline.camera.id,
        action="mounting",
        confidence=1,
        start_s=max(start_s, footage.start_s),
        end_s=min(end_s, footage.end_s),
        box_xyxy=(2 * number, 0, 2 * number + 1, 1),
        source_size=labelled.view.source_size,
        model="labels",
        stood=label.stood,
    )
