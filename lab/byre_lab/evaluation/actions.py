"""Action accuracy on clips of one action each, and fitting thresholds as the paper does."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from byre.follow import LOOK_S, Narrator, Step
from byre.frame_folders import read_grey, timed_frames
from byre_classify.behaviour.published import recognise
from byre_classify.behaviour.watcher import Watcher
from byre_lab.datasets.sequences import Sequence
from byre_lab.evaluation.trackers import Run
from byre_mhi.stage import MotionStage
from byre_mhi.tracking.finder import Finder
from byre_shared.arrays import box_iou
from byre_shared.config import Camera
from byre_shared.config.tracking import BarnRules, PublishedRules, Tracking
from byre_shared.messages import Event, Frame, Gap, Tracks
from byre_shared.vision.backbone import Backbone
from byre_shared.vision.view import view_of

FITTING_SHARE = 0.2
_FACTORS = (0.8, 1.25, 0.6, 1.6, 0.4, 2.5, 0.25, 0.15)
#: A live event is the target's if its box overlaps her true way by this much.
_HERS = 0.25


def truth(sequence: Sequence, finder: Finder | None) -> Run:
    """What a perfect tracker would give."""
    steps, every = [], max(round(LOOK_S * sequence.fps), 1)
    for number, (x1, y1, x2, y2) in enumerate(sequence.boxes.tolist()):
        box, lying = None if math.isnan(x1) else (x1, y1, x2, y2), None
        if finder and box and number % every == 0:
            lying = finder.lying_at(read_grey(sequence.files[number]), box)
        steps.append(Step(number / sequence.fps, box, lying))
    return Run(sequence, steps, 0.0)


def verdict(events: Iterable[Event]) -> str:
    """A clip's one action: the longest besides standing, since every clip has some of that."""
    seconds: Counter[str] = Counter()
    for event in events:
        seconds[event.action] += round(100 * (event.end_s - event.start_s))
    return max(
        seconds, key=lambda action: (action != "standing", seconds[action]), default="unknown"
    )


def by_published(run: Run, rules: PublishedRules) -> str:
    return recognise(run.boxes[run.sequence.action_frames], run.sequence.size, rules)


def by_barn_rules(run: Run, rules: BarnRules) -> str:
    """On the whole clip, which these rules cut for themselves."""
    narrator = Narrator(Camera(id="clip", tracking=Tracking(rules=rules)), run.sequence.size)
    return verdict([*(e for step in run.steps for e in narrator.add(step)), *narrator.close()])


def live(sequence: Sequence, backbone: Backbone | None, rules: BarnRules) -> str:
    """At the live frame rate, with no box given."""
    camera = Camera(id="clip", tracking=Tracking(rules=rules))
    stage = MotionStage(camera, tracks=True, backbone=backbone)
    watcher, view = Watcher("barn", camera), view_of(camera.scene, sequence.size)
    step = max(sequence.fps / camera.analysis.fps, 1)
    numbers = np.arange(0, len(sequence.files) - 1, step).round().astype(int).tolist()
    pictures = timed_frames([sequence.files[n] for n in numbers], sequence.fps)
    frames = [
        Frame(n / sequence.fps, sequence.size, view.apply(luma))
        for n, (_, luma) in zip(numbers, pictures, strict=True)
    ]
    inputs: list[Frame | Gap] = [*frames, Gap(frames[-1].t_s)]
    return verdict(
        event
        for given in inputs
        for message in stage.process(given)
        if isinstance(message, Tracks | Gap)
        for event in watcher.process(message)
        if isinstance(event, Event) and _is_hers(event, sequence)
    )


def _is_hers(event: Event, sequence: Sequence) -> bool:
    way = sequence.boxes[int(event.start_s * sequence.fps) : int(event.end_s * sequence.fps) + 1]
    way = way[np.isfinite(way[:, 0])]
    if not len(way):
        return False
    x1, y1, x2, y2 = np.r_[way[:, :2].min(0), way[:, 2:].max(0)].tolist()
    return box_iou(event.box_xyxy, (x1, y1, x2, y2)) > _HERS


def split(sequences: list[Sequence]) -> tuple[list[Sequence], list[Sequence]]:
    """The first fifth of each action's clips to fit on, and the rest to score on."""
    fitting, rest = [], []
    for action in dict.fromkeys(sequence.action for sequence in sequences):
        clips = [sequence for sequence in sequences if sequence.action == action]
        count = max(round(FITTING_SHARE * len(clips)), 1)
        fitting += clips[:count]
        rest += clips[count:]
    return fitting, rest


def fit[Rules: (BarnRules, PublishedRules)](
    rules: Rules, runs: list[Run], answer: Callable[[Run, Rules], str]
) -> Rules:
    """Scales one threshold at a time, and keeps a change only if more clips come out right."""

    def right(tried: Rules) -> int:
        return sum(answer(run, tried) == run.sequence.action for run in runs)

    best = right(rules)
    # Two rounds, since a rule may need two of its thresholds moved.
    for name in [*rules.model_dump()] * 2:
        value = getattr(rules, name)
        for factor in _FACTORS if best < len(runs) else ():
            scaled = (
                max(round(value * factor), 1)
                if name.endswith("frames")
                else round(value * factor, 4)
            )
            tried = rules.model_copy(update={name: scaled})
            if (score := right(tried)) > best:
                rules, best = tried, score
    return rules


def paper_thresholds(clips: list[Sequence]) -> PublishedRules:
    """Fitted as the paper does: on the true boxes of a fifth of the clips."""
    return fit(PublishedRules(), [truth(clip, None) for clip in split(clips)[0]], by_published)


def by_each_rules(runs: list[Run], fitted: PublishedRules) -> dict[str, dict[str, Any]]:
    """The accuracy of one tracker's runs. Fitted thresholds are scored on the other clips alone."""
    rest = {id(clip) for clip in split([run.sequence for run in runs])[1]}
    answers = {
        "published": [(run.sequence, by_published(run, PublishedRules())) for run in runs],
        "fitted": [(r.sequence, by_published(r, fitted)) for r in runs if id(r.sequence) in rest],
        "barn": [(run.sequence, by_barn_rules(run, BarnRules())) for run in runs],
    }
    return {rules: accuracy(given) for rules, given in answers.items() if given}


def accuracy(answers: list[tuple[Sequence, str]]) -> dict[str, Any]:
    """Overall, for each action as [right, clips], and each wrong answer."""
    by_action: dict[str, list[int]] = {}
    for sequence, answer in answers:
        counts = by_action.setdefault(str(sequence.action), [0, 0])
        counts[0] += answer == sequence.action
        counts[1] += 1
    right = sum(counts[0] for counts in by_action.values())
    return {
        "accuracy": round(right / len(answers), 3),
        "right": right,
        "clips": len(answers),
        "by_action": by_action,
        "wrong": {s.name: answer for s, answer in answers if answer != s.action},
    }
