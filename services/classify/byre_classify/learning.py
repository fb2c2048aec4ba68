"""Learns a camera's recurring false alarms from the farmer's verdicts."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from byre_classify.lesson import Lesson, distances
from byre_classify.model import Model, load_model
from byre_shared.arrays import Array
from byre_shared.model_store import SHIPPED, ModelStore
from byre_shared.settings import load_settings
from byre_shared.store import Store

_log = logging.getLogger(__name__)

#: A false alarm's radius, as a share of the distance to the nearest known mount.
_MARGIN = 0.9
#: Of the shipped mounts that a lesson was not fitted on, put on the very spot of each false alarm.
_LEAST_RECALL = 0.99
_FOLDS, _LEAST_FALSE_ALARMS = 4, 4


def _fit(scale: Array, alarms: Array, mounts: Array) -> Lesson:
    nearest = distances(alarms[:, :-2] * scale, mounts * scale).min(1)
    return Lesson("", scale, alarms, _MARGIN * nearest)


def learn(
    model: Model, described: Array, is_mount: Array, current: Lesson | None
) -> tuple[Lesson | None, str]:
    """A lesson that beats the current one on verdicts it was not fitted on, or None; and why.

    `described` holds each verdict's `Event.features`, in time order.
    """
    alarms, confirmed = described[~is_mount], described[is_mount]
    if len(alarms) < _LEAST_FALSE_ALARMS:
        return None, f"Fewer than {_LEAST_FALSE_ALARMS} false alarms to learn from."
    scale, shipped = model.svms["mounting"].scale, model.mounts
    caught = lost = lost_shipped = 0
    stretches = np.arange(len(described)) * _FOLDS // len(described)
    for fold in range(_FOLDS):
        held, spare = stretches == fold, np.arange(len(shipped)) % _FOLDS == fold
        if not (~held & ~is_mount).any():
            continue
        known = np.vstack([shipped[~spare], described[~held & is_mount, :-2]])
        trial = _fit(scale, described[~held & ~is_mount], known)
        suppressed = trial.suppresses(described[held])
        caught += int((suppressed & ~is_mount[held]).sum())
        lost += int((suppressed & is_mount[held]).sum())
        lost_shipped += int(trial.resembles(shipped[spare]).any(1).sum())
    if lost or lost_shipped > (1 - _LEAST_RECALL) * len(shipped):
        return None, "What was marked wrong is too like real mounts to suppress."
    # The current lesson may have been fitted on these very verdicts, so it is left out in turn too.
    before = current.recognised(alarms) if current else 0
    spoilt = bool(current and len(confirmed) and current.suppresses(confirmed).any())
    if caught <= before and not spoilt:
        return None, "No better than what is in use."
    lesson = _fit(scale, alarms, np.vstack([shipped, confirmed[:, :-2]]))
    return lesson, (
        f"Knows {caught} of {len(alarms)} false alarms that it was not shown, and keeps all "
        f"{len(confirmed)} confirmed mounts."
    )


def refit(barn: str, camera: str, verdicts: Sequence[Sequence[Any]]) -> None:
    """The rq job. Each verdict is a start time, whether it was a mount, and the features."""
    model, models = load_model(), ModelStore(Store(load_settings()), barn, camera)
    usable = [verdict for verdict in verdicts if len(verdict[2]) == model.mounts.shape[1] + 2]
    described = np.array([verdict[2] for verdict in usable], np.float32)
    is_mount = np.array([verdict[1] for verdict in usable], bool)
    current = lesson_source(models)()
    lesson, summary = learn(model, described, is_mount, current)
    if lesson:
        card = {"summary": summary, "verdicts": len(usable)}
        models.put(lesson.to_bytes(card), card)
    elif current and is_mount.any() and current.suppresses(described[is_mount]).any():
        summary = "The lesson in use hid a confirmed mount, and is withdrawn."
        models.roll_back(SHIPPED)
    _log.info("%s/%s: %s", barn, camera, summary)


def lesson_source(models: ModelStore) -> Callable[[], Lesson | None]:
    """Gives the lesson now in use, at the cost of one small read while it stays the same."""
    known: Lesson | None = None

    def current() -> Lesson | None:
        nonlocal known
        try:
            if models.current_id() != (known.name if known else SHIPPED):
                found = models.current()
                known = Lesson.from_bytes(*found) if found else None
        except Exception as error:  # whatever fails here, the mount must still go out
            _log.warning("can't read what a camera has learnt (%s)", type(error).__name__)
        return known

    return current
