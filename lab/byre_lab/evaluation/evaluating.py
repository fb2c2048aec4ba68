"""A whole evaluation: which sets the footage falls into, and what could not be scored."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import batched
from pathlib import Path
from typing import get_args

from byre.workers import on_all_cores
from byre_classify.mounts.model import ACTIONS, load_model
from byre_ingest.footage import Footage
from byre_lab.datasets.labels import LeftOut
from byre_lab.datasets.placing import where
from byre_lab.datasets.timelines import LabelledSet, LabelledTimeline
from byre_lab.evaluation.found_heats import count_heats
from byre_lab.evaluation.matching import matched_mounts
from byre_lab.evaluation.scores import Tally
from byre_lab.evaluation.watching import Detector, Watched
from byre_lab.training.provenance import TrainedOn, what_is_unknown
from byre_shared.messages import Action

#: These come from each cow's track, which `byre evaluate actions` scores.
_NOT_SCORED = set(get_args(Action)).difference(ACTIONS)
_FILES_A_JOB, _MOST_NAMED = 50, 10


@dataclass(frozen=True)
class Evaluation:
    model: str
    #: By the name of each set. Footage that the model was trained on comes last.
    tallies: dict[str, Tally]
    left_out: list[LeftOut]
    #: What a reader of the scores should know, in sentences.
    notes: list[str]


def evaluate(labelled: LabelledSet, detector: Detector) -> Evaluation:
    """Apart by the kind of view, and with and without the second look where it applies.

    Where the cameras are in several barns, each set is given for each barn too.
    """
    model, timelines = load_model(detector.model), labelled.timelines
    seen = _trained_on(TrainedOn.of(model), timelines)
    runs = {"motion only": (replace(detector, motion_only=True), timelines)}
    if not detector.motion_only:
        runs["second look"] = detector, [one for one in timelines if not one.view.overhead]
    several_barns = len({one.is_configured and one.timeline.barn for one in timelines}) > 1
    sets: dict[tuple[bool, str], list[tuple[LabelledTimeline, Watched]]] = {}
    for how, (chosen, its) in runs.items():
        for one, whole in zip(its, chosen.watch(its), strict=True):
            name = f"{'overhead' if one.view.overhead else 'oblique'}, {how}"
            of_barn = several_barns and one.is_configured
            for is_seen, watched in _apart(whole, seen):
                for each in (name, f"{name}, barn {one.timeline.barn}")[: 1 + of_barn]:
                    sets.setdefault((is_seen, each), []).append((one, watched))

    tallies = {}
    for (is_seen, name), scored in sorted(sets.items(), key=lambda pair: pair[0]):
        tally = Tally(heats=count_heats(scored, labelled.config.alerts.heats), trained_on=is_seen)
        for _, watched in scored:
            tally.add(watched)
        tallies[f"{name}, trained on" if is_seen else name] = tally
    fate = "They are scored apart, and those scores say nothing of new footage."
    notes = [*labelled.notes, *_on_the_labels(timelines), *_on_training(seen, timelines, fate)]
    notes += [model.outdated] if model.outdated else []
    left_out = [*labelled.left_out, *_not_scored(timelines)]
    return Evaluation(model.name, tallies, left_out, notes + what_is_unknown(model))


def without_training(labelled: LabelledSet, detector: Detector) -> tuple[list[Watched], list[str]]:
    """The footage that the model was not trained on, and sentences on the rest."""
    model = load_model(detector.model)
    seen = _trained_on(TrainedOn.of(model), labelled.timelines)
    parts = (part for whole in detector.watch(labelled.timelines) for part in _apart(whole, seen))
    notes = [*_on_training(seen, labelled.timelines, "They are left out."), *what_is_unknown(model)]
    return [watched for is_seen, watched in parts if not is_seen], notes


def _paths(timelines: list[LabelledTimeline]) -> list[Path]:
    return [piece.path for one in timelines for piece in one.timeline.footage.pieces]


def _seen_among(job: tuple[TrainedOn, list[Path]]) -> list[Path]:
    trained, paths = job
    return list(filter(trained.has, paths))


def _trained_on(trained: TrainedOn, timelines: list[LabelledTimeline]) -> set[Path]:
    paths = _paths(timelines) if trained.pictures else []
    jobs = [(trained, list(batch)) for batch in batched(paths, _FILES_A_JOB, strict=False)]
    return {path for found in on_all_cores(_seen_among, jobs, "Recognising") for path in found}


def _apart(watched: Watched, seen: set[Path]) -> Iterator[tuple[bool, Watched]]:
    """The files that the model has not seen, and those that it has. Events go with their labels."""
    footage = watched.footage
    sides = {piece.path in seen for piece in footage.pieces}
    if len(sides) == 1:
        yield sides.pop(), watched
        return

    def is_seen(t_s: float) -> bool:
        return footage.piece_at(t_s).path in seen

    labelled_s = {e.id: label.span_s[0] for label, e in matched_mounts(watched) if label and e}
    for side in False, True:
        its = Footage(tuple(p for p in footage.pieces if (p.path in seen) == side), footage.fps)
        labels = tuple(label for label in watched.video.labels if is_seen(label.span_s[0]) == side)
        events = [e for e in watched.events if is_seen(labelled_s.get(e.id, e.start_s)) == side]
        spans = [
            (max(start_s, piece.start_s), min(end_s, piece.end_s))
            for start_s, end_s in watched.spans
            for piece in its.between(start_s, end_s).pieces
        ]
        yield side, Watched(replace(watched.video, labels=labels), events, spans, its)


def _not_scored(timelines: list[LabelledTimeline]) -> Iterator[LeftOut]:
    for one in timelines:
        for label in one.video.labels:
            if label.action in _NOT_SCORED:
                piece = one.timeline.footage.piece_at(label.span_s[0])
                why = f"only {', '.join(ACTIONS[:-1])} and {ACTIONS[-1]} are scored"
                yield LeftOut(label.action, where(piece.path, label, piece.start_s), why)


def _on_the_labels(timelines: list[LabelledTimeline]) -> Iterator[str]:
    scored = [label for one in timelines for label in one.video.labels if label.action in ACTIONS]
    if unboxed := sum(label.box_xyxy is None for label in scored):
        yield (
            f"Labels with no box are matched by time alone, so an event on another cow at that "
            f"time counts as found: {unboxed} of {len(scored)}."
        )
    if undated := sum(not one.timeline.dated for one in timelines):
        yield (
            "Where videos have no date and time, each has heats of its own: "
            f"{undated} of {len(timelines)}."
        )


def _on_training(seen: set[Path], timelines: list[LabelledTimeline], fate: str) -> Iterator[str]:
    if seen:
        names = ", ".join(map(str, sorted(seen)[:_MOST_NAMED]))
        yield (
            f"The model was trained on {len(seen)} of the {len(_paths(timelines))} videos: {names}"
            f"{' and more' if len(seen) > _MOST_NAMED else ''}. {fate}"
        )
