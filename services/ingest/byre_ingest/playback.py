"""Frames from recorded footage, and an account of what was not watched."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from byre_ingest.footage import Footage, Reel
from byre_ingest.gate import Gate
from byre_ingest.movement import CAUSES, Movement
from byre_ingest.pictures import Picture
from byre_ingest.timeline import Timed
from byre_ingest.watchdog import CHECK_EVERY_S, PATIENCE_S, WATCHING, PictureCheck
from byre_shared.config import Camera
from byre_shared.messages import Frame, Gap

type Span = tuple[float, float]

_MOST_NOTES = 10
_DAMAGED = "Some of its video is damaged, which may hide a mount."


class Note(NamedTuple):
    """Something that was left out."""

    start_s: float
    end_s: float
    #: Its times count from the start of the file that `start_s` lies in.
    sentence: str


class Playback:
    """Read `frames` once. The other attributes are complete when it has ended."""

    def __init__(self, footage: Footage, camera: Camera) -> None:
        self._footage, self._camera = footage, camera
        self.notes: list[Note] = []
        #: When pictures came that were frozen, black or covered. They are analysed all the same.
        self.blind: list[Span] = []
        #: The time of the latest picture that was read.
        self.end_s = -math.inf
        self._unbroken: list[Span] = []
        #: The time of the latest damage in each file.
        self._damaged: dict[Path, float] = {}
        self._check, self._checked_s = PictureCheck(), -math.inf
        self._still: Picture | None = None
        self._verdict, self._verdict_s = WATCHING, 0.0

    @property
    def watched(self) -> list[Span]:
        spans = self._unbroken
        for from_s, to_s in self.blind:
            spans = [rest for a, b in spans for rest in ((a, min(b, from_s)), (max(a, to_s), b))]
            spans = [(a, b) for a, b in spans if a < b]
        return spans

    def frames(self, from_s: float = -math.inf, to_s: float = math.inf) -> Iterator[Frame | Gap]:
        """Sampled frames of the camera at rest, with a `Gap` at each break and at the end."""
        movement, since_s = Movement(), None
        for decoded in self._decoded(from_s, to_s):
            for message in movement.filter([decoded]):
                if isinstance(message, Frame):
                    since_s = message.t_s if since_s is None else since_s
                elif since_s is not None:
                    self._unbroken.append((since_s, message.t_s))
                    since_s = None
                yield message
            for start_s, end_s, cause in movement.ended_spells():
                self._note_span("Not watched", start_s, end_s, f": {CAUSES[cause]}")
        self._end_verdict(self.end_s)
        self.notes += [Note(t_s, t_s, _DAMAGED) for t_s in self._damaged.values()]

    def _decoded(self, from_s: float, to_s: float) -> Iterator[Frame | Gap]:
        gate: Gate | None = None
        last: Reel | None = None
        for reel, item in self._footage.packets(from_s, to_s):
            if not (gate and last and last.coding == reel.coding):
                # Another coding needs another decoder, but the pen's motion goes on.
                ending = self._finish(gate) if gate else []
                yield from ending if item.jumped else ending[:-1]
                gate = Gate(reel.stream, reel.timeline, self._camera)
            if item.jumped and reel is last:
                when = f"{self.end_s - reel.piece.start_s:.1f} s"
                self._note(
                    self.end_s, item.t_s, f"Its timestamps jump at {when}; motion starts afresh."
                )
            yield from self._feed(gate, reel, item)
            last, self.end_s = reel, reel.timeline.end_s
        if gate:
            yield from self._finish(gate)

    def _feed(self, gate: Gate, reel: Reel, item: Timed) -> list[Frame | Gap]:
        sampler = gate.sampler
        damaged_s, faults = sampler.damaged_since_s, sampler.faults
        frames = gate.feed(item)
        if damaged_s is not None and sampler.damaged_since_s is None:
            self._note_damage(damaged_s, frames[-1].t_s if frames else item.t_s)
        if sampler.faults > faults:
            self._damaged[reel.piece.path] = item.t_s
        if item.t_s >= self._checked_s + CHECK_EVERY_S and sampler.keyframe:
            self._judge(sampler.keyframe, item.t_s)
        return frames

    def _finish(self, gate: Gate) -> list[Frame | Gap]:
        sampler, faults = gate.sampler, gate.sampler.faults
        frames = gate.finish()
        if sampler.damaged_since_s is not None:
            self._note_damage(sampler.damaged_since_s, self.end_s)
        if sampler.faults > faults:
            self._damaged[self._footage.piece_at(self.end_s).path] = self.end_s
        return frames

    def _judge(self, keyframe: Picture, t_s: float) -> None:
        if keyframe is not self._still:
            self._still, self._checked_s = keyframe, t_s
            verdict = self._check.verdict(keyframe.analysed(self._camera.scene))
            if verdict != self._verdict:
                self._end_verdict(self.end_s)
                self._verdict, self._verdict_s = verdict, t_s

    def _end_verdict(self, t_s: float) -> None:
        state, cause = self._verdict
        if self._verdict != WATCHING and t_s - self._verdict_s >= PATIENCE_S[state]:
            self.blind.append((self._verdict_s, t_s))
            self._note_span("Not watched", self._verdict_s, t_s, f": {cause}")

    def _note_damage(self, start_s: float, end_s: float) -> None:
        self._note_span("Skipped damaged video", start_s, end_s)

    def _note_span(self, what: str, start_s: float, end_s: float, why: str = "") -> None:
        zero_s = self._footage.piece_at(start_s).start_s
        span = f"from {start_s - zero_s:.1f} s to {end_s - zero_s:.1f} s"
        self._note(start_s, end_s, f"{what} {span}{why}.")

    def _note(self, start_s: float, end_s: float, sentence: str) -> None:
        if len(self.notes) < _MOST_NOTES:
            self.notes.append(Note(start_s, end_s, sentence))
        elif len(self.notes) == _MOST_NOTES:
            self.notes.append(Note(start_s, end_s, "There are more such places."))
