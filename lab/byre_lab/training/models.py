"""Whole models and their cards: a new one from nothing, or the shipped one taught a farm."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from byre_classify.model import ACTIONS, STOOD, Model
from byre_classify.svm import sigmoid
from byre_lab.footage import Footage
from byre_lab.training.examples import Examples, examples_of
from byre_lab.training.machines import extend_svm, fit_svm, folds
from byre_lab.training.second_look import fit_look, looked_at, photographed
from byre_shared.arrays import Array
from byre_shared.backbone import Backbone
from byre_shared.errors import InputError

#: An alert's threshold is the lowest at which a busy hour is expected to hold this many false ones.
_FALSE_AN_HOUR = 0.3
_LEAST_EXAMPLES, _KEPT_MOUNTS = 20, 600
_PHOTO_CREDIT = "mount-photos: mohitksahu/CattleSense, CC-BY-4.0, labelled by its authors"


def _data(footage: list[Footage]) -> dict[str, Any]:
    return {
        "videos": len(footage),
        "groups": len({one.group for one in footage}),
        "hours": round(sum(one.watched_s for one in footage) / 3600, 3),
        "labels": dict(Counter(label.action for one in footage for label in one.video.labels)),
        "made": datetime.now(UTC).date().isoformat(),
    }


def _counts(truth: Array, said: Array) -> dict[str, int]:
    cells = {"found": truth & said, "missed": truth & ~said, "false": ~truth & said}
    return {name: int(cell.sum()) for name, cell in cells.items()} | {"candidates": len(truth)}


def _alert_at(odds: Array, hours: float) -> float:
    confidences = np.sort(sigmoid(odds))[::-1]
    allowed = np.cumsum(1 - confidences) <= _FALSE_AN_HOUR * hours
    return round(max(float(confidences[allowed].min(initial=0.95)), 0.5), 3)


def _stood(mounts: Examples) -> tuple[Array, Array]:
    """The mounts whose label says whether she stood, and what it says."""
    known = [(n, label.stood) for n, label in enumerate(mounts.labels) if label]
    known = [row for row in known if row[1] is not None]
    return np.array([n for n, _ in known], int), np.array([stood for _, stood in known], bool)


def from_scratch(
    footage: list[Footage], name: str, backbone: Backbone, photos: Path | None
) -> Model:
    """Needs every action labelled, and hours of footage: in practice, the simulator's."""
    card = {"name": name, "data": _data(footage), "credits": [_PHOTO_CREDIT] if photos else []}
    examples = {action: examples_of(footage, action, complete=True) for action in ACTIONS}
    mounts = examples["mounting"]
    rows, stood = _stood(mounts)
    sets = {action: (e.features, e.truth, e.groups) for action, e in examples.items()}
    sets |= {STOOD: (mounts.features[rows], stood, mounts.groups[rows])}  # type: ignore[dict-item]
    svms, odds = {}, {}
    for part, (features, truth, groups) in sets.items():
        if min(len(set(groups[truth])), len(set(groups[~truth]))) < _LEAST_EXAMPLES:
            raise InputError(
                f"--from-scratch needs {part}, and things like it that are not, in at least "
                f"{_LEAST_EXAMPLES} videos or cameras; without it, Byre builds on its own model"
            )
        svms[str(part)], odds[part] = fit_svm(features, truth, groups)

    rows, changes = looked_at(mounts, odds["mounting"], backbone)
    look, blended = fit_look(
        changes,
        mounts.truth[rows],
        mounts.groups[rows],
        odds["mounting"][rows],
        photographed(photos, backbone) if photos else None,
    )
    hours = sum(one.watched_s for one in footage) / 3600
    side_on = sum(one.watched_s for one in footage if not one.overhead) / 3600
    card["alert_at"] = {
        "motion_only": _alert_at(odds["mounting"], hours),
        "with_look": _alert_at(blended, side_on),
    }
    card["cross_validated"] = {part: _counts(sets[part][1], odds[part] > 0) for part in sets}
    sure = mounts.features[mounts.truth & (odds["mounting"] > 0)]
    return Model(svms, look, sure[:_KEPT_MOUNTS], card)


def taught(base: Model, footage: list[Footage], name: str) -> Model:
    """The card compares the two on videos or cameras that were left out in turn."""
    svms, scores = dict(base.svms), {}
    for action in ACTIONS:
        examples = examples_of(footage, action, complete=False)
        features, truth = examples.features, examples.truth
        if not len(truth):
            continue
        least = base.card["alert_at"]["motion_only"] if action == "mounting" else 0.5
        scores[action] = {"before": _counts(truth, sigmoid(svms[action].odds(features)) >= least)}
        if len(set(examples.groups)) > 1:
            odds = np.zeros(len(truth))
            for fitted, held in folds(examples.groups):
                machine = extend_svm(svms[action], features[fitted], truth[fitted])
                odds[held] = machine.odds(features[held])
            scores[action]["after"] = _counts(truth, sigmoid(odds) >= least)
        svms[action] = extend_svm(svms[action], features, truth)
        if action == "mounting" and len((known := _stood(examples))[0]):
            svms[STOOD] = extend_svm(svms[STOOD], features[known[0]], known[1])
    if not scores:
        raise InputError("nothing moves at the labelled times, so there is nothing to learn from")
    card = {"name": name, "based_on": base.name, "data": _data(footage), "cross_validated": scores}
    return replace(base, svms=svms, card=base.card | card)
