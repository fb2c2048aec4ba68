"""A look at one source, to say whether Byre can work with it."""

import statistics
import threading
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from byre_ingest.bursts import bursts
from byre_ingest.footage import packets
from byre_ingest.pictures import Picture
from byre_ingest.recording import Recording
from byre_ingest.sampler import Sampler
from byre_ingest.source import Source
from byre_ingest.timeline import Timeline
from byre_ingest.watchdog import PictureCheck
from byre_shared.config import Camera
from byre_shared.errors import InputError
from byre_shared.messages import Frame
from byre_shared.vision import upright
from byre_shared.vision.backbone import Backbone
from byre_shared.vision.view import view_of

#: Enough video to judge by, once two keyframes have come.
_ENOUGH_S = 3.0
_LONGEST_S = 12.0
_FAR_KEYFRAMES_S = 4.0
_LARGE_PIXELS = 1280 * 720


class Report(Struct, frozen=True):
    source: str
    codec: str
    width: int
    height: int
    fps: float
    kbit_per_s: int
    #: None if no second keyframe came.
    keyframe_every_s: float | None
    advice: list[str]


class Findings(NamedTuple):
    #: Its advice concerns only the camera itself.
    report: Report
    picture: Picture
    #: Quarter turns clockwise that would set the picture upright, or 0 if none are plainly needed.
    turns: int
    wants_sub_stream: bool


def probe(
    source: Source, camera: Camera, backbone: Callable[[], Backbone | None] = lambda: None
) -> Report:
    """What `examine` finds, with advice for the reader who edits byre.yaml."""
    found = examine(source, camera, backbone)
    advice = list(found.report.advice)
    if found.wants_sub_stream:
        advice.append("Give the camera's sub-stream as analysis_url: it costs far less to decode.")
    if found.turns:
        advice.append(upright.advice(found.turns, camera.rotate))
    return replace(found.report, advice=advice)


def examine(source: Source, camera: Camera, backbone: Callable[[], Backbone | None]) -> Findings:
    """Raises `InputError`, which names the cause, if the source is of no use.

    `backbone` gives the network that tells which way up the picture is, once there is a picture.
    """
    if source.path:
        Recording(source.path, camera.source_fps)
    keyframes_s, size, jumps, picture = [], 0, 0, None
    with source.open() as container:
        stream = container.streams.video[0]
        timeline, codec = Timeline(stream), stream.codec_context.name
        sampler = Sampler(stream, timeline, camera)
        live = (i for b in bursts(source, container, timeline, threading.Event()) for i in b.items)
        for item in map(timeline.place, packets(container)) if source.path else live:
            size, jumps = size + item.packet.size, jumps + item.jumped
            keyframes_s += [item.t_s] * item.packet.is_keyframe
            picture = next((m for m in sampler.feed(item) if isinstance(m, Frame)), picture)
            if item.t_s >= (_ENOUGH_S if len(keyframes_s) > 1 else _LONGEST_S):
                break
    if timeline.too_slow:
        raise InputError(f"{source.name}: {timeline.too_slow}")
    if picture is None or sampler.keyframe is None:
        raise InputError(f"{source.name}: no sound picture came in {_LONGEST_S:.0f} s")
    steps_s = [b - a for a, b in pairwise(keyframes_s)]
    every_s = round(statistics.median(steps_s), 1) if steps_s else None
    width, height = picture.source_size
    state, detail = PictureCheck().verdict(picture.luma)
    findings = {
        f"{detail.capitalize()}, so nothing can be seen.": state != "watching",
        "Some video was damaged, which may hide a mount.": sampler.faults,
        "Its timestamps jump, which restarts the motion history each time.": jumps,
        "Keyframes are far apart, so each glitch costs that much video. Set them to 2 s.": (
            not source.path and (every_s or _LONGEST_S) > _FAR_KEYFRAMES_S
        ),
    }
    rate = round(size * 8 / 1000 / (timeline.end_s + timeline.period_s))
    advice = [sentence for sentence, found in findings.items() if found]
    turns = None
    if not view_of(camera.scene, picture.source_size).overhead and (network := backbone()):
        turns = upright.turns_to_upright(network, picture.luma)
    fps = round(1 / timeline.period_s, 1)
    report = Report(source.name, codec, width, height, fps, rate, every_s, advice)
    wants_sub_stream = not (source.path or camera.analysis_url) and width * height > _LARGE_PIXELS
    return Findings(report, sampler.keyframe, turns or 0, wants_sub_stream)
