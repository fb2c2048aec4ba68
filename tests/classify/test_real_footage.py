"""The development set: real clips that no model was fitted on."""

import math

import av
import cv2
import pytest

from byre.pipeline import Job, analyse
from byre_shared.arrays import box_iou
from byre_shared.config import Camera
from tests import misbehaving
from tests.simulated_events import alerts

NO_MOUNT = ["lying-down.mp4", "standing.mp4", "night-cubicles.gif", "lane.gif", "snout.gif"]
ROTATE = {"sideways": 270, "upside-down": 180}
CHANGES = {
    "mirrored": {"mirror": True},
    "640 wide": {"width": 640},
    "1920 wide": {"width": 1920},
    "darkened": {"gain": 0.35},
    "5 fps": {"fps": 5},
    "25 fps": {"fps": 25},
    "H.265": {"codec": "libx265"},
    "MJPEG": {"codec": "mjpeg"},
}


def alter(
    source,
    out,
    mirror=False,
    width=None,
    gain=1.0,
    fps=None,
    codec="libx264",
    from_s=0,
    to_s=math.inf,
):
    options = {"preset": "ultrafast"} if "lib" in codec else {}
    options |= {"x265-params": "log-level=none"} if codec == "libx265" else {}
    with av.open(str(source)) as reading, av.open(str(out), "w") as writing:
        known = reading.streams.video[0]
        fps, count = fps or round(float(known.average_rate)), 0
        scale = (width or known.codec_context.width) / known.codec_context.width
        size = [
            round(side * scale / 2) * 2
            for side in (known.codec_context.width, known.codec_context.height)
        ]
        layout = "yuv420p" if options else "yuvj420p"
        stream = writing.add_stream(
            codec, fps, options, width=size[0], height=size[1], pix_fmt=layout
        )
        for frame in reading.decode(known):
            while from_s + count / fps <= min(frame.time, to_s):
                grey = cv2.convertScaleAbs(
                    cv2.resize(frame.to_ndarray(format="gray"), size), alpha=gain
                )
                picture = av.VideoFrame.from_ndarray(cv2.flip(grey, 1) if mirror else grey, "gray")
                writing.mux(stream.encode(picture))
                count += 1
        writing.mux(stream.encode(None))
    return out


@pytest.fixture(scope="module")
def night(reference):
    return reference / "footage/barn/night-mount.mp4"


def mounts(path, motion_only=False, **camera):
    """As `byre analyze` finds them. The tracks play no part, and would triple the time."""
    outcome = analyse(Job(path, "barn", Camera(id="c", **camera), motion_only, no_tracks=True))
    assert outcome.error is None
    return alerts(outcome.events)


def starts_s(path, **camera):
    return [mount.start_s for mount in mounts(path, **camera)]


@pytest.mark.parametrize("motion_only", [True, False])
def test_the_night_mount_is_found_once_at_its_time_and_place(night, motion_only):
    (mount,) = mounts(night, motion_only)
    assert (mount.start_s, mount.end_s) == pytest.approx((39.3, 44.3), abs=1.5)
    assert box_iou(mount.box_xyxy, (230, 110, 690, 405)) > 0.5
    assert mount.second_look is not motion_only


@pytest.mark.parametrize("motion_only", [True, False])
@pytest.mark.parametrize("name", NO_MOUNT)
def test_no_mount_is_made_up(reference, name, motion_only):
    assert mounts(reference / "footage/barn" / name, motion_only) == []


@pytest.mark.parametrize(("from_s", "to_s"), [(38.5, 45), (37, 42.5), (40.5, 51)])
def test_a_clip_that_lacks_part_of_the_mount_or_its_run_up_shows_it(night, tmp_path, from_s, to_s):
    assert len(mounts(alter(night, tmp_path / "a.mkv", from_s=from_s, to_s=to_s))) == 1


@pytest.mark.accuracy
def test_walking_cattle_raise_no_alert(reference):
    clips = sorted((reference / "footage/no-mount").glob("*.mp4"))
    assert len(clips) == 23
    assert [clip.name for clip in clips if mounts(clip)] == []


@pytest.mark.accuracy
@pytest.mark.parametrize("change", CHANGES)
def test_the_night_mount_survives_another_camera(night, tmp_path, change):
    assert starts_s(alter(night, tmp_path / "a.mkv", **CHANGES[change])) == [
        pytest.approx(39.3, abs=1)
    ]


@pytest.mark.accuracy
@pytest.mark.parametrize("change", CHANGES)
def test_another_camera_makes_up_no_mount(reference, tmp_path, change):
    for name in NO_MOUNT:
        source = reference / "footage/barn" / name
        assert mounts(alter(source, tmp_path / "a.mkv", **CHANGES[change])) == []


@pytest.mark.accuracy
@pytest.mark.parametrize("fault", misbehaving.faults())
def test_a_misbehaving_camera_shows_the_night_mount_and_no_other(night, tmp_path, fault):
    path = misbehaving.write(night, tmp_path / "a.mp4", misbehaving.faults()[fault])
    assert starts_s(path, rotate=ROTATE.get(fault, 0)) == [pytest.approx(39.3, abs=1.5)]


@pytest.mark.accuracy
@pytest.mark.parametrize("share", [0.01, 0.03])
def test_the_night_mount_shows_through_lost_packets(night, tmp_path, share):
    whole = misbehaving.write(night, tmp_path / "whole.ts")
    smeared = misbehaving.lose_packets(whole, tmp_path / "a.ts", share)
    assert starts_s(smeared) == [pytest.approx(39.3, abs=1.5)]
