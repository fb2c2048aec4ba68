"""`--render`: a video of what Byre saw."""

from collections import deque
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate
from pathlib import Path

import av
import numpy as np

from byre.overlay import draw
from byre.timelines import CameraTimeline
from byre_ingest.playback import Playback
from byre_ingest.recording import decoding_all
from byre_mhi.history import Differencer, update_history
from byre_shared.arrays import Array
from byre_shared.messages import Event, Frame
from byre_shared.vision.view import view_of

_MILLISECOND = Fraction(1, 1000)


def render(timeline: CameraTimeline, events: Sequence[Event], out: Path) -> None:
    """A second pass, since an event is known only some seconds after it. `events` are by start.

    The files follow each other with no pause, so the time between recordings is left out.
    """
    footage = timeline.footage
    lengths_s = (piece.end_s - piece.start_s for piece in footage.pieces)
    plays_at_s = dict(zip(footage.pieces, accumulate(lengths_s, initial=0.0), strict=False))
    with av.open(str(out), "w", format="mp4", options={"movflags": "faststart"}) as container:
        stream = container.add_stream(
            "libx264", options={"preset": "veryfast"}, time_base=_MILLISECOND
        )
        pts = -1
        for t_s, picture in _drawn(timeline, events):
            if pts < 0:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
            piece = footage.piece_at(t_s)
            pts = max(round((plays_at_s[piece] + t_s - piece.start_s) / _MILLISECOND), pts + 1)
            frame = av.VideoFrame.from_ndarray(picture, "bgr24")
            frame.pts, frame.time_base = pts, _MILLISECOND
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


def _drawn(timeline: CameraTimeline, events: Sequence[Event]) -> Iterator[tuple[float, Array]]:
    camera, analysis = timeline.camera, timeline.camera.analysis
    to_come, history = deque(events), None
    now: list[Event] = []
    for frame in Playback(timeline.footage, decoding_all(camera)).frames():
        if not isinstance(frame, Frame):
            history = None
            continue
        view = view_of(camera.scene, frame.source_size)
        if history is None:
            history, differencer = np.zeros_like(frame.luma), Differencer(analysis.delta)
        history = update_history(history, differencer.moved(frame.luma), analysis.gamma1)
        if view.watched is not None:
            history &= view.watched
        while to_come and to_come[0].start_s <= frame.t_s:
            now.append(to_come.popleft())
        now = [event for event in now if event.end_s >= frame.t_s]
        yield frame.t_s, draw(frame.luma, history, analysis.gamma1, now, view)
