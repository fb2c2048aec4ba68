"""The default tracker: BACF, which knows when it has lost her, and looks for her again."""

import numpy as np

from byre.trackers.album import Album
from byre.trackers.body_check import BodyCheck
from byre.trackers.camera_motion import CameraMotion
from byre.trackers.correlation import Bacf
from byre.trackers.guesses import Guesses
from byre.trackers.outline import Outline
from byre.trackers.scan import scan
from byre_mhi.tracking.tracker import MIN_SIDE_PX
from byre_shared.arrays import Array, Box

#: How far around each guess she is looked for, and others, in sides of the target.
_REACH, _OTHERS_REACH = 1.2, 3.5
#: How many places are judged in a frame, and the least share of the usual answer that one needs.
_PLACES, _FAINTEST = 5, 0.3
#: The log odds that a place is her: the weights of the filter's answer and of her likeness, and
#: the sum that is even odds. They are rounded from a logistic regression on occluded walkers.
_ANSWER, _LIKENESS, _EVEN = 9.4, 35.0, 26.0
#: While she is followed, odds this much worse will do. The allowance fades while she is lost.
_ALLOWANCE, _FADING_S, _RETURNING_S = 6.0, 4.0, 1.0
#: A cow that was just lost at the picture's edge has left, so a newcomer must be plainly her.
_JUST_LOST, _GONE = 0.25, 1.5
#: How many independent sightings a second holds, and the most log odds that one can give.
_SIGHTINGS_PER_S, _MOST_ODDS = 5.0, 8.0
#: She is learnt from odds of the first to, fully, the second; and fully with this lead on rivals.
_LEARNING_ODDS, _CLEAR_LEAD = (-3.0, 1.0), 4.0
#: Seconds of sure sightings between lessons: of the quick filter, the slow one, and of others.
_QUICK_S, _SLOW_S, _OTHERS_S = 0.06, 0.19, 0.8
#: How long the slow filter and the usual answer remember.
_SLOW_MEMORY_S, _USUAL_S = 30.0, 2.0
#: What the filters learn anew once her body has overruled them.
_RELEARN = 0.7
#: A camera that has moved counts as fixed again after this long.
_SETTLING_S = 3.0
#: A body that leaves the box with less likeness than this is a cow that passed in front.
_STRANGER = 0.44


class Steady(Bacf):
    """The filters propose places, the album judges them, and the likeliest way through wins."""

    _size_steps_per_s = 5.0

    def __init__(self, luma: Array, box: Box) -> None:
        super().__init__(luma, box)
        self._camera, self._guesses = CameraMotion(luma), Guesses.at(self.centre)
        self._album = Album(luma, self.centre, self.extent)
        self._body: BodyCheck | None = BodyCheck(luma, self.centre, self.extent)
        self._slow_filter = self._make_filter(self._label)
        self._slow_filter.learn(self._window(luma, self.centre), 1.0)
        self._kernel = self._filter.kernel()
        # A filter answers better to the picture that it was made from than to any other.
        self._usual_answer = max(0.75 * self._note_others(luma, 20).max(initial=0), 1e-3)
        self._usual_match = 1.0
        #: 0 while she is followed, and 1 when she is long lost.
        self._doubt = 0.0
        #: From 0 to 1, how far the last sighting may be learnt from.
        self._trust = 0.0
        self._sure_s, self._camera_still_s = 0.0, _SETTLING_S
        self._taught_s = dict.fromkeys((_QUICK_S, _SLOW_S, _OTHERS_S), 0.0)

    @property
    def _side_px(self) -> float:
        return float(np.sqrt(self.extent.prod()))

    def _search(self, luma: Array, elapsed_s: float) -> tuple[Array, float]:
        self._follow_camera(luma, elapsed_s)
        expected = self._guesses.later(elapsed_s)
        reach = (_REACH + 2 * expected.errors[:, None]) * self._side_px
        corners = np.array([(expected.places - reach).min(0), (expected.places + reach).max(0)])
        places, answers = self._scan(luma, expected.places[0], corners, _PLACES)
        answers = answers / self._usual_answer
        places, answers = places[answers > _FAINTEST], answers[answers > _FAINTEST]

        likeness = self._album.likeness(luma, places, self.extent)
        odds = _ANSWER * np.minimum(answers, 1) + _LIKENESS * likeness - _EVEN
        evidence = np.clip(odds + _ALLOWANCE * (1 - self._doubt), -_MOST_ODDS, _MOST_ODDS)
        self._guesses = expected.given(
            places, evidence * _SIGHTINGS_PER_S * elapsed_s, self._side_px, elapsed_s
        )

        seen = self._guesses.sighting
        if seen is None or evidence[seen] <= 0:
            self._miss(elapsed_s)
            return self._guesses.places[0], 0.0
        sure = np.interp(odds[seen] - _ALLOWANCE * self._doubt, _LEARNING_ODDS, (0, 1))
        self._trust = float(sure * min(self._guesses.lead / _CLEAR_LEAD, 1))
        self._doubt *= np.exp(-elapsed_s / _RETURNING_S)
        self._usual_answer *= 1 + (answers[seen] - 1) * min(elapsed_s / _USUAL_S, 0.3) * self._trust
        return places[seen], 1.0

    def _miss(self, elapsed_s: float) -> None:
        self._body = None
        gone = not self._in_view(self._guesses.places[0]) and self._doubt < _JUST_LOST
        if gone or self._doubt > 1:
            self._doubt = _GONE
        else:
            self._doubt = 1 - (1 - self._doubt) * np.exp(-elapsed_s / _FADING_S)

    def _follow_camera(self, luma: Array, elapsed_s: float) -> None:
        move = self._camera.update(luma, self.box)
        self._album.pass_time(elapsed_s, move)
        self._camera_still_s += elapsed_s
        if move is not None:
            self._camera_still_s = 0.0
            self._guesses, self._body = self._guesses.seen_through(move), None
            self.centre = move @ (*self.centre, 1)
            self.extent = np.clip(
                self.extent * np.hypot(*move[0, :2]), MIN_SIDE_PX, self._picture[2:]
            )

    def _scan(self, luma: Array, middle: Array, corners: Array, count: int) -> tuple[Array, Array]:
        return scan(luma, self._kernel, self.extent / self._target, middle, corners, count)

    def _adapt(self, luma: Array, elapsed_s: float) -> None:
        if self._camera_still_s >= _SETTLING_S:
            self._follow_body(luma, elapsed_s)
        self._sure_s += elapsed_s * self._trust
        if not (sure_s := self._due(_QUICK_S)):
            return
        self.extent = self._outline.update(luma, self.centre, self.extent, sure_s)
        window = self._window(luma, self.centre)
        self._filter.learn(window, self._rate(sure_s))
        if sure_s := self._due(_SLOW_S):
            self._slow_filter.learn(
                window, sure_s / min(self._sure_s + 0.5, _SLOW_MEMORY_S + sure_s)
            )
            self._album.add_her(luma, self.centre, self.extent)
        self._kernel = (self._filter.kernel() + self._slow_filter.kernel()) / 2
        if self._due(_OTHERS_S):
            self._note_others(luma, 8)

    def _due(self, every_s: float) -> float:
        """The seconds of sure sightings since the last such lesson, or 0 if it is too soon."""
        since_s = self._sure_s - self._taught_s[every_s]
        if since_s < every_s:
            return 0.0
        self._taught_s[every_s] = self._sure_s
        return since_s

    def _note_others(self, luma: Array, count: int) -> Array:
        corners = self.centre + np.array([[-1], [1]]) * _OTHERS_REACH * self._side_px
        places, answers = self._scan(luma, self.centre, corners, count)
        self._album.add_others(luma, places, self.centre, self.extent)
        return answers

    def _follow_body(self, luma: Array, elapsed_s: float) -> None:
        if self._body is None:
            self._body = BodyCheck(luma, self.centre, self.extent)
            return
        behind = self._body.correction(luma, self.centre, self.extent, elapsed_s)
        if behind is None:
            return
        here, there = self._album.likeness(
            luma, self.centre + np.outer((0, 1), behind), self.extent
        )
        if there < min(here, _STRANGER):
            return
        self.centre = self.centre + behind
        for learner in (self._filter, self._slow_filter):
            learner.learn(self._window(luma, self.centre), _RELEARN)
        self._kernel = self._filter.kernel()
        self._outline = Outline(luma, self.centre, self.extent, self._size_steps_per_s)
        self._album.add_her(luma, self.centre, self.extent)
        self._guesses = Guesses.at(self.centre)
