"""One camera's tracks in, events and time budgets out."""

import math
from dataclasses import replace

from byre_classify.behaviour.budgets import Ledger
from byre_classify.behaviour.postures import Deed, Postures, Spell
from byre_classify.ids import event_id
from byre_shared import problems
from byre_shared.config import Camera
from byre_shared.messages import Event, Gap, TimeBudget, Tracks
from byre_shared.vision.view import View, view_of

MODEL = "track-rules"
#: A track from motion is reported this long after its start at the latest.
_LATE_START_S = 35.0


class Watcher:
    def __init__(self, barn: str, camera: Camera, any_view: bool = False) -> None:
        """With `any_view`, postures are booked where they can't be trusted, to measure how far."""
        self._barn, self._camera, self._any_view = barn, camera, any_view
        #: Until the finder has looked, only cows that move have tracks.
        self._finder_looked = False
        self._start_afresh()

    def _start_afresh(self) -> None:
        pens = [pen.id for pen in self._camera.scene.pens] or [self._camera.id]
        self._ledger = Ledger(self._barn, self._camera.id, pens)
        self._cows: dict[int, Postures] = {}
        self._last: Tracks | None = None

    def process(self, message: Tracks | Gap) -> list[Event | TimeBudget]:
        """Never raises, since the same stage holds the camera's mounts."""
        try:
            if isinstance(message, Gap):
                return self._take(None)
            return self._take(message) + (self._take(None) if message.last else [])
        except Exception as error:
            cost = f"Time budgets of the camera {self._camera.id} have gaps, as their rules failed"
            problems.report_failure(f"behaviour/{self._camera.id}", cost, error)
            self._start_afresh()
            return []

    def _take(self, tracks: Tracks | None) -> list[Event | TimeBudget]:
        last, self._last = self._last, tracks
        if not (latest := tracks or last):
            return []
        view = view_of(self._camera.scene, latest.source_size)
        if tracks and last:
            self._ledger.watch(last.t_s, tracks.t_s)
        notes: list[Deed | Spell] = []
        ended, self._cows = self._cows, {}
        for track in tracks.tracks if tracks else ():
            cow = ended.pop(track.number, None)
            if not (cow or track.sightings):
                continue
            cow = cow or Postures(track.sightings[0], view, self._camera.tracking.rules)
            self._cows[track.number] = cow
            for sighting in track.sightings:
                self._finder_looked |= sighting.lying is not None
                notes += cow.add(sighting)
        for cow in ended.values():
            notes += cow.close()

        events: list[Event | TimeBudget] = []
        for note in notes:
            if (pen := view.pen_at(note.box, self._camera.id)) is None:
                continue
            if isinstance(note, Spell):
                self._ledger.add(pen, self._as_far_as_known(note, view))
            else:
                events.append(self._event(note, pen, view))
        booked = [cow.booked_s for cow in self._cows.values()]
        until_s = min([tracks.t_s - _LATE_START_S, *booked]) if tracks else math.inf
        return [*events, *self._ledger.settle(until_s)]

    def _as_far_as_known(self, spell: Spell, view: View) -> Spell:
        """From the side, lying cows hide behind standing ones, and fittings pass for lying cows.

        The share that seems to lie can then be half the true one, or twice it.
        """
        if self._any_view or (view.overhead and self._finder_looked):
            return spell
        return replace(spell, state="unknown", starts_bout=False)

    def _event(self, deed: Deed, pen: str, view: View) -> Event:
        box = view.box_to_source(deed.box)
        return Event(
            id=event_id(self._barn, self._camera.id, deed.action, deed.start_s, box),
            barn=self._barn,
            camera=self._camera.id,
            pen=pen,
            action=deed.action,
            confidence=deed.confidence,
            start_s=deed.start_s,
            end_s=deed.end_s,
            box_xyxy=box,
            source_size=view.source_size,
            model=MODEL,
        )
