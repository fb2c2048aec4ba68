"""Whole models and their cards: a new one from nothing, or the shipped one taught a farm."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from byre_classify.mounts.model import ACTIONS, STOOD, Model
from byre_classify.mounts.svm import sigmoid
from byre_lab.datasets.footage import Footage
from byre_lab.training.examples import Examples, examples_of
from byre_lab.training.machines import extend_svm, fit_svm, folds
from byre_lab.training.provenance import TrainedOn
from byre_shared.arrays import Array
from byre_shared.config.analysis import Analysis
from byre_shared.errors import InputError

_LEAST_EXAMPLES, _KEPT_MOUNTS = 20, 600


def _data(footage: list[Footage]) -> dict[str, Any]:
    return {
        "videos": sum(one.files for one in footage),
        "groups": len({one.group for one in footage}),
        "hours": round(sum(one.watched_s for one in footage) / 3600, 3),
        "labels": dict(Counter(label.action for one in footage for label in one.video.labels)),
        "made": datetime.now(UTC).date().isoformat(),
    }


def _pictures(footage: list[Footage]) -> Iterator[str]:
    return (picture for one in footage for picture in one.fingerprints)


def _counts(part: str, truth: Array, odds: Array) -> dict[str, int]:
    """Of candidates, at the default thresholds."""
    said = sigmoid(odds) >= (Analysis().mount_confidence if part == "mounting" else 0.5)
    cells = {"found": truth & said, "missed": truth & ~said, "false": ~truth & said}
    return {name: int(cell.sum()) for name, cell in cells.items()} | {"candidates": len(truth)}


def _stood(mounts: Examples) -> tuple[Array, Array]:
    """The mounts whose label says whether she stood, and what it says."""
    known = [(n, label.stood) for n, label in enumerate(mounts.labels) if label]
    known = [row for row in known if row[1] is not None]
    return np.array([n for n, _ in known], int), np.array([stood for _, stood in known], bool)


def from_scratch(base: Model, footage: list[Footage]) -> Model:
    """New SVMs, with the look of `base`.

    Needs every action labelled, and hours of footage: in practice, the simulator's.
    """
    card = {"name": "byre", "data": _data(footage), "look": base.card["look"]}
    card |= TrainedOn().card_with(_pictures(footage))
    examples = {action: examples_of(footage, action, complete=True) for action in ACTIONS}
    mounts = examples["mounting"]
    rows, stood = _stood(mounts)
    sets = {str(action): (e.features, e.truth, e.groups) for action, e in examples.items()}
    sets[STOOD] = mounts.features[rows], stood, mounts.groups[rows]
    svms, odds = {}, {}
    for part, (features, truth, groups) in sets.items():
        if min(len(set(groups[truth])), len(set(groups[~truth]))) < _LEAST_EXAMPLES:
            raise InputError(
                f"--from-scratch needs {part}, and things like it that are not, in at least "
                f"{_LEAST_EXAMPLES} videos or cameras; without it, Byre builds on its own model"
            )
        svms[part], odds[part] = fit_svm(features, truth, groups)

    card["cross_validated"] = {part: _counts(part, sets[part][1], odds[part]) for part in sets}
    sure = mounts.features[mounts.truth & (odds["mounting"] > 0)]
    return Model(svms, base.look, np.random.default_rng(0).permutation(sure)[:_KEPT_MOUNTS], card)


def taught(base: Model, footage: list[Footage]) -> Model:
    """The card compares the two on videos or cameras that were left out in turn."""
    svms, scores = dict(base.svms), {}
    for action in ACTIONS:
        examples = examples_of(footage, action, complete=False)
        features, truth = examples.features, examples.truth
        if not len(truth):
            continue
        scores[action] = {"before": _counts(action, truth, svms[action].odds(features))}
        if len(set(examples.groups)) > 1:
            odds = np.zeros(len(truth))
            for fitted, held in folds(examples.groups):
                machine = extend_svm(svms[action], features[fitted], truth[fitted])
                odds[held] = machine.odds(features[held])
            scores[action]["after"] = _counts(action, truth, odds)
        svms[action] = extend_svm(svms[action], features, truth)
        if action == "mounting" and len((known := _stood(examples))[0]):
            svms[STOOD] = extend_svm(svms[STOOD], features[known[0]], known[1])
    if not scores:
        raise InputError("nothing moves at the labelled times, so there is nothing to learn from")
    card = {
        "name": "farm",
        "based_on": base.name,
        "data": _data(footage),
        "cross_validated": scores,
        **TrainedOn.of(base).card_with(_pictures(footage)),
    }
    return replace(base, svms=svms, card=base.card | card)
