"""Draws what Byre saw: the analysed picture, its motion history, and the events."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from byre.overlay import draw
from byre_ingest.recording import Recording, decoding_all
from byre_mhi.history import Differencer, update_history
from byre_shared.config import Camera
from byre_shared.messages import Event, Frame
from byre_shared.vision.view import view_of


def render(source: Path, camera: Camera, events: list[Event], out: Path) -> None:
    """A second pass, since an event is known only some seconds after it."""
    recording, analysis = Recording(source, camera.source_fps), camera.analysis
    millisecond = Fraction(1, 1000)
    with av.open(str(out), "w", format="mp4", options={"movflags": "faststart"}) as container:
        stream = container.add_stream(
            "libx264", options={"preset": "veryfast"}, time_base=millisecond
        )
        history, size = None, None
        for frame in recording.frames(decoding_all(camera)):
            if not isinstance(frame, Frame):
                history = None
                continue
            view = view_of(camera.scene, frame.source_size)
            if history is None:
                history, differencer = np.zeros_like(frame.luma), Differencer(analysis.delta)
            moved = differencer.moved(frame.luma)
            history = update_history(history, moved, analysis.gamma1)
            if view.watched is not None:
                history &= view.watched
            now = [event for event in events if event.start_s <= frame.t_s <= event.end_s]
            picture = draw(frame.luma, history, analysis.gamma1, now, view)
            if size is None:
                size = stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
            drawn = av.VideoFrame.from_ndarray(picture, "bgr24")
            drawn.pts, drawn.time_base = round(frame.t_s * 1000), millisecond
            container.mux(stream.encode(drawn))
        container.mux(stream.encode(None))
