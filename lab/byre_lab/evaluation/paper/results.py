"""Confusion matrices, from an SVM for each set of features and each split of the clips."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from byre_lab.evaluation.paper.features import Clip
from byre_shared.arrays import Array

#: The numbers of the clips to train on, and of those to test on.
type Split = tuple[Array, Array]


def overview(clips: Sequence[Clip]) -> dict[str, Any]:
    actions = sorted({clip.action for clip in clips})
    return {
        "clips": len(clips),
        "of_each": {action: sum(c.action == action for c in clips) for action in actions},
        "passed_xi": {a: sum(c.passed_xi for c in clips if c.action == a) for a in actions},
    }


def results(
    clips: Sequence[Clip], protocols: Mapping[str, Sequence[Split]], uneven: bool = False
) -> Iterator[dict[str, Any]]:
    """With `uneven`, each action weighs the same however many clips it has, as in the paper."""
    truth, actions = np.array([c.action for c in clips]), sorted({c.action for c in clips})
    for protocol, splits in protocols.items():
        for name in clips[0].vectors:
            vectors = np.array([clip.vectors[name] for clip in clips])
            matrix = np.sum(
                [
                    confusion_matrix(
                        truth[held],
                        _fitted(vectors[train], truth[train], uneven).predict(vectors[held]),
                        labels=actions,
                    )
                    for train, held in splits
                ],
                axis=0,
            )
            names = {"protocol": protocol, "features": name, "dimensions": vectors.shape[1]}
            yield names | _figures(matrix, actions)


def _fitted(vectors: Array, truth: Array, uneven: bool) -> Any:
    """The paper names no kernel, so each set gets the one that suits its training clips."""
    grid = {"svc__kernel": ["linear", "rbf"], "svc__C": [1, 30]}
    folds = min(3, *Counter(truth).values())
    machine = make_pipeline(StandardScaler(), SVC(class_weight="balanced" if uneven else None))
    scoring = "balanced_accuracy" if uneven else None
    return GridSearchCV(machine, grid, scoring=scoring, cv=folds).fit(vectors, truth)


def _figures(matrix: Array, actions: list[str]) -> dict[str, Any]:
    """The paper's tables 1 and 2, and its table 3, which judges each action against the rest."""
    right, labelled, said = np.diag(matrix), matrix.sum(1), matrix.sum(0)
    recall, precision = right / labelled, right / said.clip(1)
    accuracy = 1 - (labelled + said - 2 * right) / matrix.sum()
    means = {"accuracy": accuracy, "precision": precision, "recall": recall}
    return {
        "accuracy": round(float(right.sum() / matrix.sum()), 3),
        "recall": dict(zip(actions, recall.round(2).tolist(), strict=True)),
        "mean_of_actions": {name: round(float(each.mean()), 3) for name, each in means.items()},
        "confusion": {
            action: dict(zip(actions, row, strict=True))
            for action, row in zip(actions, matrix.tolist(), strict=True)
        },
    }
