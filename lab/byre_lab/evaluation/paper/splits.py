"""The paper's two ways to split clips, with those of one source on one side where that can be."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from byre_lab.evaluation.paper.results import Split
from byre_shared.arrays import Array

FOLDS, DRAWS, TO_TRAIN = 5, 10, 7
#: Of each action, to choose the SVM's settings on.
_LEAST_TO_TRAIN = 2
_MOST_TRIES = 200


def folds(truth: Array, groups: Array) -> list[Split]:
    """Five, or one for each group if those are fewer. None if one would not train every action."""
    count = min(FOLDS, len(set(groups)))
    if count < 2:
        return []
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=0)
    splits = [split for split in splitter.split(truth, truth, groups) if len(split[1])]
    is_fair = all(_fewest(truth, train) >= _LEAST_TO_TRAIN for train, _ in splits)
    return splits if is_fair else []


def draws(truth: Array, groups: Array) -> list[Split]:
    """Ten times, seven clips of each action train, and those of all other groups test."""
    fair = (split for split in _drawn(truth, groups) if _fewest(truth, split[1]))
    splits = list(islice(fair, DRAWS))
    return splits if len(splits) == DRAWS else []


def _drawn(truth: Array, groups: Array) -> Iterator[Split]:
    rng = np.random.default_rng(0)
    for _ in range(_MOST_TRIES):
        train: list[int] = []
        taken: Counter[str] = Counter()
        for group in rng.permutation(np.unique(groups)):
            for clip in rng.permutation(np.flatnonzero(groups == group)).tolist():
                if taken[truth[clip]] < TO_TRAIN:
                    taken[truth[clip]] += 1
                    train.append(clip)
        yield np.array(train), np.flatnonzero(~np.isin(groups, groups[train]))


def _fewest(truth: Array, chosen: Array) -> int:
    counts = Counter(truth[chosen])
    return min(counts[action] for action in set(truth))
