"""Event-level scores, with exact 95% intervals."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scipy.stats import binomtest, chi2

from byre_classify.mounts.model import ACTIONS
from byre_ingest.footage import Footage
from byre_lab.datasets.labels import SOMETHING_ELSE, Label
from byre_lab.evaluation.found_heats import HeatCounts
from byre_lab.evaluation.matching import LabelIndex, matched_mounts
from byre_lab.evaluation.watching import Watched
from byre_shared.arrays import Box
from byre_shared.messages import Event

NOTHING = "nothing"


@dataclass(frozen=True)
class Mistake:
    """A mount that was missed, or an alert that was false."""

    video: Path
    missed: bool
    #: From the start of that file.
    t_s: float
    box: Box | None
    note: str

    @classmethod
    def at(cls, footage: Footage, what: Label | Event, missed: bool, note: str) -> Mistake:
        middle_s = max(((what.start_s or 0) + (what.end_s or 0)) / 2, footage.start_s)
        piece = footage.piece_at(middle_s)
        return cls(piece.path, missed, middle_s - piece.start_s, what.box_xyxy, note)


@dataclass
class Tally:
    hours: float = 0.0
    videos: int = 0
    #: By what was labelled and what Byre said of it.
    confusion: Counter[tuple[str, str]] = field(default_factory=Counter)
    #: By action: Byre's events, and how many of them a label bears out.
    said: Counter[str] = field(default_factory=Counter)
    right: Counter[str] = field(default_factory=Counter)
    near_misses: int = 0
    mounts_as_near_misses: int = 0
    stood: Counter[bool] = field(default_factory=Counter)
    #: The confidence of each mount or near miss, and whether it was real.
    confidences: list[tuple[float, bool]] = field(default_factory=list)
    mistakes: list[Mistake] = field(default_factory=list)
    heats: HeatCounts = field(default_factory=HeatCounts)
    #: Whether the model was trained on this footage.
    trained_on: bool = False

    def add(self, watched: Watched) -> None:
        self.hours += watched.seconds / 3600
        self.videos += len(watched.footage.pieces)
        self._add_mounts(watched)
        labels = watched.video.labels
        index, said_of = LabelIndex(labels), [list[Event]() for _ in labels]
        for event in (event for event in watched.events if not event.near_miss):
            there = index.of(event)
            is_real = any(labels[n].action == event.action for n in there)
            if event.action != "mounting":
                self.said[event.action] += 1
                self.right[event.action] += is_real
            elif is_real:  # it is no mistake about whatever else goes on there
                continue
            for n in there:
                said_of[n].append(event)
        for label, events in zip(labels, said_of, strict=True):
            if label.action != "mounting":
                own = [event for event in events if event.action == label.action]
                surest = max(own or events, key=lambda event: event.confidence, default=None)
                self.confusion[label.action, surest.action if surest else NOTHING] += 1

    def _add_mounts(self, watched: Watched) -> None:
        footage, labels = watched.footage, watched.video.labels
        index = LabelIndex(labels)
        for label, event in matched_mounts(watched):
            if event:
                self.confidences.append((event.confidence, label is not None))
                self.near_misses += event.near_miss
                self.said["mounting"] += not event.near_miss
            if label:
                self._add_labelled_mount(footage, label, event)
            elif event and not event.near_miss:
                was = ", ".join(sorted({labels[n].action for n in index.of(event)}))
                self.mistakes.append(Mistake.at(footage, event, False, was or SOMETHING_ELSE))

    def _add_labelled_mount(self, footage: Footage, label: Label, event: Event | None) -> None:
        self.confusion["mounting", "mounting" if event and not event.near_miss else NOTHING] += 1
        if event is None:
            self.mistakes.append(Mistake.at(footage, label, True, "not seen"))
        elif event.near_miss:
            self.mounts_as_near_misses += 1
            self.mistakes.append(Mistake.at(footage, event, True, f"near miss, {event.confidence}"))
        else:
            self.right["mounting"] += 1
            if label.stood is not None:
                self.stood[label.stood == event.stood] += 1

    def labelled(self, action: str) -> int:
        return sum(count for (truth, _), count in self.confusion.items() if truth == action)

    def summary(self) -> dict[str, Any]:
        actions = {
            action: {
                "recall": share(self.confusion[action, action], self.labelled(action)),
                "precision": share(self.right[action], self.said[action]),
            }
            for action in ACTIONS
        }
        recalls = [a["recall"]["value"] for a in actions.values() if a["recall"]["of"]]
        false, days = self.said["mounting"] - self.right["mounting"], max(self.hours / 24, 1e-9)
        low, high = (
            (chi2.ppf(0.025, 2 * false) if false else 0) / 2,
            chi2.ppf(0.975, 2 * false + 2) / 2,
        )
        confusion: dict[str, dict[str, int]] = {}
        for (truth, said), count in sorted(self.confusion.items()):
            confusion.setdefault(truth, {})[said] = count
        return {
            "trained_on": self.trained_on,
            "videos": self.videos,
            "hours": round(self.hours, 3),
            "actions": actions,
            "mean_recall": round(sum(recalls) / len(recalls), 3) if recalls else None,
            "false_mounts": false,
            "false_per_camera_day": {
                "value": round(false / days, 2),
                "interval": [round(float(low / days), 2), round(float(high / days), 2)],
            },
            "near_misses": self.near_misses,
            "mounts_as_near_misses": self.mounts_as_near_misses,
            "stood_right": share(self.stood[True], self.stood.total()),
            "heats_found": share(self.heats.found, self.heats.labelled),
            "false_heats": self.heats.false,
            "false_heats_in_heat": self.heats.false_in_heat,
            "confusion": confusion,
        }


def share(count: int, of: int) -> dict[str, Any]:
    interval = binomtest(count, of).proportion_ci() if of else (0, 1)
    value = round(count / of, 3) if of else None
    return {
        "count": count,
        "of": of,
        "value": value,
        "interval": [round(float(x), 3) for x in interval],
    }
