"""Several files as one stream."""

from itertools import pairwise

import numpy as np
import pytest

from byre_ingest.decoding import pictures_of
from byre_ingest.footage import Footage, Piece
from byre_ingest.playback import Playback
from byre_ingest.recording import Recording, decoding_all
from byre_shared.config import Camera
from byre_shared.messages import Frame, Gap
from tests.ingest.videos import picture, texture, time_shown, write_video
from tests.recorders import record

CAMERA = decoding_all(Camera(id="pen"))
ZERO_S = 1_800_000_000


def footage(*files):
    """Each is a path and its start."""
    surveys = [Recording(path).survey() for path, _ in files]
    return Footage(
        tuple(
            Piece(path, ZERO_S + t_s, ZERO_S + t_s + survey.duration_s, survey.seekable)
            for (path, t_s), survey in zip(files, surveys, strict=True)
        )
    )


def played(video, *span):
    frames = Playback(video, CAMERA).frames(*span)
    return [(m.t_s, m.luma.tobytes() if isinstance(m, Frame) else None) for m in frames]


@pytest.mark.parametrize("suffix", [".mp4", ".ts", ".mkv"])
def test_frames_and_pictures_are_the_same_wherever_the_files_were_cut(tmp_path, suffix):
    source = write_video(tmp_path / "a.mp4", 6, 10, gop_s=2, size=(96, 64))
    uncut = footage((record(source, tmp_path / f"uncut{suffix}", 0, 100), 0))
    spans = pairwise([0, 90, 94, 100])
    cut = footage(*((record(source, tmp_path / f"{a}{suffix}", a, b), a) for a, b in spans))
    assert uncut.pieces[0].seekable
    span = ZERO_S + 89, ZERO_S + 96
    assert played(cut, *span) == played(uncut, *span)
    for video in cut, uncut:
        times_s = [t_s - ZERO_S for t_s, _ in pictures_of(list(video.chunks(CAMERA, *span)))]
        assert times_s == pytest.approx(np.arange(88, 96.01, 0.1), abs=0.001)


def test_motion_goes_on_into_another_coding_but_not_across_a_gap(tmp_path):
    def part(name, t_s, **options):
        path = write_video(tmp_path / name, 2, draw=lambda t, _: picture(t + t_s), **options)
        return path, t_s

    video = footage(
        part("a.mp4", 0, b_frames=2), part("b.mp4", 2, codec="libx265"), part("c.ts", 9)
    )
    playback = Playback(video, CAMERA)
    messages = list(playback.frames())
    frames = [m for m in messages if isinstance(m, Frame)]
    assert [m.t_s - ZERO_S for m in messages if isinstance(m, Gap)] == pytest.approx(
        [3.8, 10.8], abs=0.11
    )
    assert [time_shown(f.luma) for f in frames] == pytest.approx(
        [f.t_s - ZERO_S for f in frames], abs=0.13
    )
    assert np.array(playback.watched) - ZERO_S == pytest.approx(
        np.array([[0, 3.8], [9, 10.8]]), abs=0.11
    )
    assert (len(frames), playback.notes) == (24, [])
    assert len(list(pictures_of(list(video.chunks(CAMERA))))) == 60


def test_a_black_picture_is_not_watched(tmp_path):
    def fading(t_s, size):
        noise = np.random.default_rng(int(t_s)).integers(0, 9, size[::-1], np.uint8)
        return (texture(0, size) * np.clip(1 - t_s / 12, 0, 1)).astype(np.uint8) + noise

    video = footage((write_video(tmp_path / "a.mp4", 50, 4, size=(160, 96), draw=fading), 0))
    playback = Playback(video, Camera(id="pen"))
    list(playback.frames())
    assert 3 < playback.watched[-1][1] - ZERO_S < 15
    assert playback.notes[-1].sentence.endswith("to 49.8 s: the picture is black.")
