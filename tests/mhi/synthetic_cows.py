"""Small pictures and tracks with known answers."""

import cv2
import numpy as np

from byre_classify.behaviour.watcher import Watcher
from byre_shared.config import Camera
from byre_shared.messages import Event, Gap, TimeBudget, Tracks
from byre_shared.messages.tracks import Sighting, Track

SIZE = (640, 360)
CAMERA = Camera(id="cam")


def texture(seed, width, height, low, high, grain=8):
    noise = np.random.default_rng(seed).uniform(low, high, (height // grain, width // grain))
    return cv2.resize(noise, (width, height), interpolation=cv2.INTER_LINEAR).astype(np.uint8)


FLOOR = texture(0, *SIZE, 60, 90, grain=4)


def picture(*corners, rails=False, size=(96, 56)):
    """A patched oblong with its top left at each corner, on a floor, perhaps behind rails."""
    luma = FLOOR.copy()
    for seed, (x, y) in enumerate(corners, 1):
        coat = cv2.resize(texture(seed, 96, 56, 100, 255, grain=12), size)
        move = np.array([[1.0, 0, x], [0, 1, y]])
        cv2.warpAffine(coat, move, SIZE, luma, cv2.INTER_NEAREST, cv2.BORDER_TRANSPARENT)
    if rails:
        for offset in range(4):
            luma[offset::19] = luma[:, offset::31] = 0
    return luma


def sightings(keys, fps=4, scale=1.0, looks=()):
    """Through keys of (t_s, x, y of her back, height), all in cow lengths of 100 px × `scale`."""
    times_s = np.arange(round(keys[-1][0] * fps) + 1) / fps
    x, y, height = (np.interp(times_s, np.array(keys)[:, 0], v) for v in np.array(keys).T[1:])
    px, scores = 100 * scale, {round(t_s * fps): lying for t_s, lying in looks}
    boxes = np.column_stack([x, y, x + 1, y + height]) * px
    steps = np.diff(boxes[:, :2], axis=0, prepend=boxes[:1, :2])
    return [
        Sighting(t_s, tuple(box), tuple(step), px, scores.get(n))
        for n, (t_s, box, step) in enumerate(
            zip(times_s.tolist(), boxes.tolist(), steps.tolist(), strict=True)
        )
    ]


def messages_of(track):
    return [*(Tracks(s.t_s, SIZE, (Track(1, (s,)),)) for s in track), Gap(track[-1].t_s)]


def watched(messages, camera=CAMERA, any_view=False):
    """The events in order of time, and the time budgets."""
    watcher = Watcher("barn", camera, any_view)
    out = [found for message in messages for found in watcher.process(message)]
    events = sorted((e for e in out if isinstance(e, Event)), key=lambda event: event.start_s)
    return events, [budget for budget in out if isinstance(budget, TimeBudget)]
