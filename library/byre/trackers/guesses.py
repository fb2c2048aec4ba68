"""Every likely account of where the target has gone, so that a wrong turn can be taken back.

A guess is a Kalman filter of steady motion, with a score in log odds. In each frame it goes on to
a place that looks like the target, or goes on hidden. Looking like her adds to the score, and
straying from the expected way takes from it. Lengths are in sides of the target.
"""

from dataclasses import dataclass, replace

import numpy as np

from byre_shared.arrays import Array

#: The error of a seen place, and of the first speed, a second.
_PLACE_ERROR, _FIRST_SPEED = 0.08, 2.0
#: How much her speed drifts in a second, and for how long it lasts while she is hidden.
_DRIFT, _COASTING_S = 0.7, 3.0
#: A sudden change of speed, as in a jump, and what it costs.
_SWERVE_SPEED, _SWERVE = 2.5, 1.0
#: A guess that sees her is reported if it is no further than this behind one that does not.
_NEARLY_BEST = 2.0
#: What it costs to be anywhere at all, whatever the way so far.
_LEAP = 11.0
#: Guesses further behind the best than this are dropped, and so are any past that many.
_BEHIND, _MOST = 15.0, 80


@dataclass(frozen=True)
class Guesses:
    """The best comes first, with a score of 0."""

    places: Array  # (n, 2) pixels
    velocities: Array  # (n, 2) pixels a second
    spreads: Array  # (n, 2, 2) the covariance of place and speed, alike on both axes
    scores: Array  # (n,)
    sightings: Array  # (n,) which of the last places each was seen at, or -1 if hidden

    @classmethod
    def at(cls, place: Array) -> Guesses:
        spread = np.diag([_PLACE_ERROR**2, _FIRST_SPEED**2])
        return cls(place[None], np.zeros((1, 2)), spread[None], np.zeros(1), np.zeros(1, int))

    @property
    def errors(self) -> Array:
        return np.asarray(np.sqrt(self.spreads[:, 0, 0]))

    @property
    def lead(self) -> float:
        """How far the best is ahead of any other that sees her."""
        rivals = self.scores[1:][self.sightings[1:] >= 0]
        return -float(rivals.max(initial=-_BEHIND))

    @property
    def sighting(self) -> int | None:
        """Which of the last places she was most likely seen at, if any."""
        likely = self.sightings[(self.sightings >= 0) & (self.scores > -_NEARLY_BEST)]
        return int(likely[0]) if len(likely) else None

    def seen_through(self, camera: Array) -> Guesses:
        """After the camera's (2, 3) move."""
        turn, shift = camera[:, :2].T, camera[:, 2]
        return replace(self, places=self.places @ turn + shift, velocities=self.velocities @ turn)

    def later(self, elapsed_s: float) -> Guesses:
        t = elapsed_s
        kept = np.exp(-t / _COASTING_S)
        step = np.array([[1, t], [0, kept]])
        drift = _DRIFT**2 * np.array([[t**3 / 3, t**2 / 2], [t**2 / 2, t]])
        return replace(
            self,
            places=self.places + self.velocities * t,
            velocities=self.velocities * np.where(self.sightings < 0, kept, 1)[:, None],
            spreads=step @ self.spreads @ step.T + drift,
        )

    def given(self, places: Array, evidence: Array, side_px: float, elapsed_s: float) -> Guesses:
        """Each guess goes on hidden, and each place goes to the guess that explains it best."""
        ways = self._with_swerves(elapsed_s)
        misses = places[:, None] - ways.places
        variances = ways.spreads[:, 0, 0] + _PLACE_ERROR**2
        surprise = (misses**2).sum(2) / side_px**2 / (2 * variances)
        # A vague guess fits anywhere, and pays for that.
        vagueness = np.log(variances / min(variances.min(), 4 * _PLACE_ERROR**2)) / 2
        totals = ways.scores - surprise - vagueness
        each, parents = np.arange(len(places)), totals.argmax(1)
        totals, misses = totals[each, parents], misses[each, parents]

        gains = ways.spreads[parents, :, 0] / variances[parents, None]
        velocities = ways.velocities[parents] + gains[:, 1:] * misses
        spreads = ways.spreads[parents] - gains[:, :, None] * ways.spreads[parents, :1]
        filtered = ways.places[parents] + gains[:, :1] * misses
        leapt, fresh = totals < -_LEAP, Guesses.at(np.zeros(2))
        filtered[leapt], velocities[leapt], spreads[leapt] = places[leapt], 0, fresh.spreads

        scores = np.r_[np.maximum(totals, -_LEAP) + evidence, self.scores]
        order = np.argsort(-scores, kind="stable")[:_MOST]
        order = order[scores[order] > scores.max() - _BEHIND]
        return Guesses(
            np.r_[filtered, self.places][order],
            np.r_[velocities, self.velocities][order],
            np.r_[spreads, self.spreads][order],
            scores[order] - scores.max(),
            np.r_[each, np.full(len(self.scores), -1)][order],
        )

    def _with_swerves(self, elapsed_s: float) -> Guesses:
        """With a copy of each guess that has just seen her, in which she has changed speed."""
        seen = np.flatnonzero(self.sightings >= 0)
        rows = np.r_[np.arange(len(self.scores)), seen]
        swerving = np.arange(len(rows)) >= len(self.scores)
        change = _SWERVE_SPEED**2 * np.outer((elapsed_s, 1), (elapsed_s, 1))
        return Guesses(
            self.places[rows],
            self.velocities[rows],
            self.spreads[rows] + change * swerving[:, None, None],
            self.scores[rows] - _SWERVE * swerving,
            self.sightings[rows],
        )
