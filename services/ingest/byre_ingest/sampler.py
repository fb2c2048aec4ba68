"""Packets in, analysed frames out: the one path for files and for cameras."""

import time
from typing import Any

import av
from av import Packet, VideoStream
from av.video.frame import PictureType
from msgspec.structs import replace

from byre_ingest.bands import Bands
from byre_ingest.landmarks import Landmarks
from byre_ingest.pictures import Framing, Picture
from byre_ingest.timeline import MAX_STEP_S, Timed, Timeline
from byre_shared.arrays import Array
from byre_shared.config import Camera
from byre_shared.messages import Frame, Gap
from byre_shared.metrics import STAGE_SECONDS, timed
from byre_shared.vision.change import level
from byre_shared.vision.view import view_of

#: Twice an 8K picture. A header that claims more would only exhaust memory.
MAX_PIXELS = 70_000_000
_MICRO = 1_000_000
_UNFILTERED_FROM = 2.0
#: A damaged picture is of use while this share of the landmarks in the one before is in place.
_LEAST_LEFT = 0.25
_DECODE_SECONDS = STAGE_SECONDS.labels("decode")


class Sampler:
    """Takes the picture nearest to each tick of the analysis rate.

    Damage spreads through every picture up to the next keyframe. A mount shows through most of
    it, so those pictures are left out only where the damage has wrecked the view.
    """

    def __init__(self, stream: VideoStream, timeline: Timeline, camera: Camera) -> None:
        self._decoder = decoder = stream.codec_context
        self.framing = Framing.of(stream, camera.rotate)
        decoder.thread_count = 1
        decoder.options = {"max_pixels": str(MAX_PIXELS)}
        # H.264 flags its damaged pictures, and would fail at every start on an open group.
        if decoder.name != "h264":
            decoder.options["err_detect"] = "explode"
        # Deblocking is a fifth of the work, and what it smooths is lost in the shrinking anyway.
        size = decoder.width, decoder.height
        if min(size) and view_of(camera.scene, size).shrinkage >= _UNFILTERED_FROM:
            decoder.options["skip_loop_filter"] = "all"
        self._timeline = timeline
        self._scene = camera.scene
        self._fps = camera.analysis.fps
        self._bands = Bands()
        # H.265's "non-reference" pictures may still be needed by another temporal layer.
        self._may_skip = decoder.name in ("h264", "mjpeg")
        self._period_s = timeline.period_s
        #: The time of the keyframe that decoding began at; None while waiting for one.
        self._began_s: float | None = None
        self._last: tuple[float, Picture] | None = None
        #: Packets that are decoded only if a wanted picture follows them, and no keyframe.
        self._put_off: list[Timed] = []
        self._whole_keyframes = 0
        self._tick = 0
        self._taken_s: float | None = None
        self._decode_s = 0.0
        self._out: list[Frame | Gap] = []
        #: Whether there has been damage since the last picture was taken, and that picture.
        self._damaged = False
        self._luma: Array | None = None
        self._wrecked = False
        #: How many packets and pictures have been damaged, whether skipped or not.
        self.faults = 0
        #: When the damage began that is now being skipped.
        self.damaged_since_s: float | None = None
        #: The latest sound keyframe.
        self.keyframe: Picture | None = None

    def configure(self, camera: Camera) -> None:
        self._tick = round(self._tick * camera.analysis.fps / self._fps)
        self._scene, self._fps = camera.scene, camera.analysis.fps
        self.framing = replace(self.framing, rotate=camera.rotate)

    def feed(self, item: Timed) -> list[Frame | Gap]:
        packet = item.packet
        if item.jumped:
            self._stop()
        if self._began_s is None and packet.is_keyframe:
            self._began_s = item.t_s
        if self._began_s is None:
            return self._hand_over()
        if packet.is_keyframe:
            self._put_off.clear()
        self._put_off.append(item)
        if packet.is_keyframe or self._wanted(item) or not self._may_put_off:
            items, self._put_off = self._put_off, []
            for each in items:
                self._decode_item(each)
        return self._hand_over()

    def finish(self) -> list[Frame | Gap]:
        """What the decoder still holds, then a `Gap`. Feeding may go on from any later packet."""
        self._stop()
        return self._hand_over()

    @property
    def may_pause(self) -> bool:
        """Not where a "keyframe" only begins to renew the picture, strip by strip."""
        return self.keyframe is None or self.keyframe.frame.pict_type == PictureType.I

    def pause(self) -> list[Frame | Gap]:
        """What the decoder still holds. Feeding may go on from the next keyframe, with no `Gap`."""
        if self._began_s is not None:
            self._put_off.clear()
            self._decode(None, self._timeline.end_s)
            self._decoder.flush_buffers()
            self._began_s = None
        return self._hand_over()

    def peek(self, item: Timed) -> Frame | None:
        """While paused: a keyframe's picture, unless it is damaged or can't be had alone."""
        self._decoder.skip_frame = "DEFAULT"
        try:
            with timed("decode"):
                pictures = self._pictures(_dated(item)) + self._pictures(None)
        except av.FFmpegError:
            pictures = []
        self._decoder.flush_buffers()
        if item.packet.is_corrupt or len(pictures) != 1 or _damaged(pictures[0]):
            return None
        self.keyframe = pictures[0]
        return self._frame(item.t_s, self.keyframe) if self.may_pause else None

    def skip(self) -> None:
        """While paused: feeding will go on from some later keyframe."""
        self._last = self._luma = self.damaged_since_s = None

    @property
    def _may_put_off(self) -> bool:
        """Once keyframes have shown that they owe nothing to the pictures before them."""
        return self._whole_keyframes > 1 and not self._decoder.has_b_frames

    def _wanted(self, item: Timed) -> bool:
        ticks = item.t_s * self._fps
        near = abs(ticks - round(ticks)) / self._fps <= 0.6 * self._period_s
        # Where pictures come unevenly, none may lie that near a tick.
        return near or not self._last or (ticks >= self._tick and not self._decoder.has_b_frames)

    def _decode_item(self, item: Timed) -> None:
        if self._began_s is None:
            return
        if self._may_skip:
            unwanted: Any = "NONREF" if self._decoder.name == "h264" else "ALL"
            self._decoder.skip_frame = "DEFAULT" if self._wanted(item) else unwanted
        if item.packet.is_corrupt:
            self._note_fault(item.t_s)
        self._decode(_dated(item), item.t_s)

    def _decode(self, packet: Packet[Any] | None, packet_s: float) -> None:
        started_s = time.perf_counter()
        try:
            pictures = self._pictures(packet)
        except av.FFmpegError:
            self._note_fault(packet_s)
            return
        self._decode_s += time.perf_counter() - started_s
        for picture in pictures:
            t_s = (picture.frame.pts or 0) / _MICRO
            if self._began_s is None or t_s < self._began_s - 1e-5:
                continue  # it leans on pictures from before the keyframe
            if _damaged(picture):
                self._note_fault(t_s)
            self._consider(t_s, picture)

    def _note_fault(self, t_s: float) -> None:
        self._damaged, self.faults = True, self.faults + 1
        sound_s = (self._began_s or 0.0) if self._taken_s is None else self._taken_s
        if self.damaged_since_s is None and t_s - sound_s > MAX_STEP_S:
            self.damaged_since_s = sound_s

    def _pictures(self, packet: Packet[Any] | None) -> list[Picture]:
        frames = self._decoder.decode(packet)
        return [self.framing.picture(frame, self._decoder) for frame in frames]

    def _consider(self, t_s: float, picture: Picture) -> None:
        if (picture.frame.key_frame and not _damaged(picture)) or self.keyframe is None:
            self.keyframe = picture
            self._whole_keyframes = (self._whole_keyframes + 1) * self.may_pause
        if self._last:
            last_s, last = self._last
            if t_s <= last_s:
                # The stream is stamped in the order of decoding, so pictures must be counted.
                t_s = last_s + self._period_s
                self._may_skip, self._decoder.skip_frame = False, "DEFAULT"
            if last.size != picture.size or t_s - last_s > MAX_STEP_S:
                self._gap()
        if self._last is None:
            self._take(t_s, picture, round(t_s * self._fps))
        else:
            tick_s = self._tick / self._fps
            if t_s > tick_s and last_s != self._taken_s and tick_s - last_s <= t_s - tick_s + 1e-5:
                self._take(last_s, last, self._tick)
            if t_s >= self._tick / self._fps - 1e-5:
                self._take(t_s, picture, max(self._tick, int(t_s * self._fps + 1e-4)))
        self._last = t_s, picture
        if self._wrecked:
            self._restart()

    def _take(self, t_s: float, picture: Picture, tick: int) -> None:
        frame = self._frame(t_s, picture)
        self._wrecked |= self._damaged and not _resembles(frame.luma, self._luma)
        if self._wrecked:
            return
        self._damaged, self._luma, self.damaged_since_s = False, frame.luma, None
        _DECODE_SECONDS.observe(self._decode_s)
        self._out.append(frame)
        self._taken_s, self._tick, self._decode_s = t_s, tick + 1, 0.0
        self._period_s = self._timeline.period_s

    def _frame(self, t_s: float, picture: Picture) -> Frame:
        with timed("undistort"):
            return Frame(t_s, picture.size, self._bands.removed(picture, self._scene))

    def _stop(self) -> None:
        self._out = self.pause()
        self._gap()

    def _restart(self) -> None:
        """Skips to the next keyframe."""
        if self.damaged_since_s is None:
            self.damaged_since_s = self._taken_s
        self._decoder.flush_buffers()
        self._began_s, self._wrecked = None, False
        self._gap()

    def _gap(self) -> None:
        if self._last:
            self._out.append(Gap(self._last[0]))
        self._last = self._luma = None

    def _hand_over(self) -> list[Frame | Gap]:
        out, self._out = self._out, []
        return out


def _resembles(luma: Array, before: Array | None) -> bool:
    if before is None or before.shape != luma.shape:
        return True
    return Landmarks(level(before)).share_in_place(level(luma)) >= _LEAST_LEFT


def _dated(item: Timed) -> Packet[Any]:
    item.packet.pts, item.packet.dts = round(item.t_s * _MICRO), None
    return item.packet


def _damaged(picture: Picture) -> bool:
    return bool(picture.frame.is_corrupt or picture.frame.decode_error_flags)
