import numpy as np
import pytest

from byre_ingest.buffer import VideoBuffer
from byre_ingest.closeups import FromFile, from_buffer
from byre_ingest.footage import Footage, Piece
from byre_shared.closeups import WithCloseUps
from byre_shared.config import Camera
from byre_shared.messages import CloseUpRequest, CloseUps, Tick
from byre_shared.streams import CameraKey
from tests.ingest.videos import write_video
from tests.recorders import record

SIZE = (320, 176)
KEY = CameraKey("barn", "north")


def clock(t_s, size):
    """In the right half, a bar as tall as the tenths since the last 10 s. The left is noise."""
    grey = np.full(size[::-1], 40, np.uint8)
    grey[:, :100] = np.random.default_rng(0).integers(0, 255, (size[1], 100))
    grey[: 20 + round(t_s * 10) % 100, 144:] = 220
    return grey


def time_shown(square):
    return ((square[:, 112] > 128).sum() * 176 / 224 - 20) / 10


def request(*times_s, scale=1):
    box = tuple(scale * edge for edge in (155.5, 11.5, 308.5, 164.5))
    size = SIZE[0] * scale, SIZE[1] * scale
    return CloseUpRequest(id="a", t_s=0, shots=tuple((t, box) for t in times_s), source_size=size)


@pytest.fixture(scope="module", params=[1, 8], ids=["1 s", "8 s between keyframes"])
def video(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "a.mp4"
    return write_video(path, 90, 10, gop_s=request.param, size=SIZE, draw=clock)


def test_a_file_gives_the_pictures_asked_for_also_after_later_ones(video):
    cut = FromFile(video, Camera(id="c"))
    for times_s in (0, 1.5), (17.3, 18, 19.5), (12.2,), (76.4, 77), (61.1,), (89.9,):
        shown = [time_shown(square) for square in cut(request(*times_s))]
        assert shown == pytest.approx([t_s % 10 for t_s in times_s], abs=0.08)
    assert cut(request(95)) == []


def test_close_ups_go_across_a_cut_between_files(video, tmp_path):
    spans = (0, 17.5), (17.5, 30)
    pieces = tuple(Piece(record(video, tmp_path / f"{a}.mp4", a, b), a, b) for a, b in spans)
    whole, cut = (FromFile(each, Camera(id="c")) for each in (video, Footage(pieces)))
    squares = cut(request(17.3, 18, 19.5))
    assert len(squares) == 3
    np.testing.assert_array_equal(squares, whole(request(17.3, 18, 19.5)))


def test_the_buffer_gives_the_same_as_the_file_at_any_analysed_size(video, media_redis):
    buffer = VideoBuffer(media_redis, KEY)
    for chunk in Footage.of(video).chunks(Camera(id="c")):
        buffer.append(chunk)
    from_file = FromFile(video, Camera(id="c"))(request(77, 78.5))
    assert len(from_file) == 2
    np.testing.assert_array_equal(
        from_buffer(media_redis, KEY, request(77, 78.5, scale=2)), from_file
    )
    assert from_buffer(media_redis, CameraKey("barn", "other"), request(77)) == []


def test_a_stage_goes_on_when_no_close_up_can_be_had():
    class Asking:
        held_since_s = None

        def process(self, message):
            return [request(1)] if isinstance(message, Tick) else [message]

    def broken(_request):
        raise ConnectionError

    assert WithCloseUps(Asking(), broken).process(Tick(0)) == [CloseUps(id="a", t_s=0, squares=())]
