"""However a picture is stored, the analysis, the clip and the snapshot get it the same way up."""

import io
from fractions import Fraction

import av
import cv2
import msgspec
import numpy as np
import pytest

from byre.follow import frames_of
from byre_ingest.buffer import Chunk, chunk_of
from byre_ingest.cutting import cut
from byre_ingest.decoding import pictures_of
from byre_ingest.footage import packets
from byre_ingest.pictures import Framing
from byre_ingest.recording import Recording
from byre_ingest.timeline import Timeline
from byre_shared.config import Camera
from tests.ingest.videos import picture, read_video, remux, write_video

UPRIGHT = picture(0)


def stored(path, store=lambda grey: grey, **options):
    grey = np.ascontiguousarray(store(UPRIGHT))
    return write_video(path, seconds=1, size=grey.shape[::-1], draw=lambda *_: grey, **options)


def chunks_of(path, rotate=0):
    with av.open(path) as container:
        stream = container.streams.video[0]
        items = list(map(Timeline(stream).place, packets(container)))
        chunk = chunk_of(items, stream.codec_context, Framing.of(stream, rotate), 0, False)
    return [msgspec.msgpack.decode(msgspec.msgpack.encode(chunk), type=Chunk)]


def assert_upright_everywhere(path, rotate=0):
    frame = next(Recording(path).frames(Camera(id="a", rotate=rotate)))
    clip = cut(chunks_of(path, rotate), 0, 1, 0.5)
    greys = {
        "analysis": cv2.resize(frame.luma, frame.source_size),
        "buffer": next(pictures_of(chunks_of(path, rotate)))[1].bgr()[..., 1],
        "clip": read_video(io.BytesIO(clip.mp4))[0][1],
        "snapshot": cv2.imdecode(np.frombuffer(clip.snapshot, np.uint8), cv2.IMREAD_GRAYSCALE),
        "tracking": np.rot90(next(frames_of(path, None))[1], -rotate // 90),
    }
    assert frame.source_size == (320, 176)
    for name, grey in greys.items():
        assert grey.shape == UPRIGHT.shape, name
        assert cv2.absdiff(grey, UPRIGHT).mean() < 6, name


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_a_rotation_tag_is_followed(tmp_path, turns, mirrored):
    plain = stored(tmp_path / "a.mp4", lambda g: np.rot90(g[:, ::-1] if mirrored else g, -turns))
    tag = lambda stream: stream.set_display_rotation(90 * turns, hflip=mirrored)  # noqa: E731
    assert_upright_everywhere(remux(plain, tmp_path / "b.mp4", tag))


@pytest.mark.parametrize("rotate", [90, 180, 270])
def test_the_setting_turns_clockwise(tmp_path, rotate):
    path = stored(tmp_path / "a.mp4", lambda grey: np.rot90(grey, rotate // 90))
    assert_upright_everywhere(path, rotate)


@pytest.mark.parametrize(("name", "size"), [("a.mp4", (160, 176)), ("a.ts", (320, 88))])
def test_pixels_are_made_square(tmp_path, name, size):
    aspect = Fraction(320, size[0]) / Fraction(176, size[1])
    assert_upright_everywhere(stored(tmp_path / name, lambda g: cv2.resize(g, size), aspect=aspect))


def test_a_tag_the_setting_and_narrow_pixels_add_up(tmp_path):
    plain = stored(tmp_path / "a.mp4", lambda g: np.rot90(g, 1)[:, ::2], aspect=Fraction(2))
    tagged = remux(plain, tmp_path / "b.mp4", lambda stream: stream.set_display_rotation(90))
    assert_upright_everywhere(tagged, rotate=180)


@pytest.mark.parametrize("aspect", [Fraction(100, 99), Fraction(255)])
def test_a_rounded_or_absurd_pixel_shape_is_ignored(tmp_path, aspect):
    assert_upright_everywhere(stored(tmp_path / "a.mp4", aspect=aspect))


def test_packets_saved_without_a_framing_still_open(tmp_path):
    fields = msgspec.structs.asdict(chunks_of(stored(tmp_path / "a.mp4"))[0])
    del fields["framing"]
    chunk = msgspec.msgpack.decode(msgspec.msgpack.encode(fields), type=Chunk)
    assert next(pictures_of([chunk]))[1].size == (320, 176)
