from datetime import datetime
from pathlib import Path

import pytest

from byre.timelines.cameras import grouped, owners
from byre.timelines.names import read_name

LOCAL, UTC = "2027-01-05T14:30:07", "2027-01-05T14:30:07+00:00"


def cameras(*names, config=None, camera=None):
    found = owners(grouped([Path("/farm", n) for n in names], by_folder=False), config, camera)
    return {owner.camera.id: len(group.readings) for group, owner in found.items()}


@pytest.mark.parametrize(
    ("name", "camera", "time"),
    [
        ("recordings/2027-01-05/14/calving_pen/30.07.mp4", "calving-pen", UTC),
        ("recordings/2027-01/05/14/north/30.07.mp4", "north", LOCAL),
        ("ch01_20270105143007.mp4", "ch01", LOCAL),
        ("D01_20270105143007.mp4", "d01", LOCAL),
        ("2027-01-06/192.168.1.64_01_20270105143007898.mp4", "192-168-1-64-01", LOCAL),
        ("Shed_NVR_20270105143007_20270105150000_283746.mp4", "shed-nvr", LOCAL),
        ("NVR_ch3_main_20270105143007_20270105150000.dav", "nvr-ch3", LOCAL),
        ("NVR_ch12_extra1_20270105143007_20270105150000.dav", "nvr-ch12", LOCAL),
        ("7K0AB12/2027-01-05/001/dav/14/14.30.07-14.45.00[R][0@0][0].dav", "7k0ab12-001", LOCAL),
        ("dvr/2027-01-05/0/dav/14/1/0/6275/14.30.07-15.00.00[M][0@0][0].dav", "dvr-0", LOCAL),
        ("2027/01/05/Yard_00_20270105143007.mp4", "yard-00", LOCAL),
        ("yard/Mp4Record/2027-01-05/RecM01_20270105_143007_143100_6D288_1A468.mp4", "yard", LOCAL),
        ("yard/RecS02_DST20270105_143007_143100_0_800_800_033C8200_61B6F0.mp4", "yard", LOCAL),
        ("north-2027-01-05_14-30-07.mp4", "north", LOCAL),
        ("NORTH 2027.01.05 14.30.07 (1).MP4", "north", LOCAL),
        ("north 2027-01-05 at 2.30.07 PM.mov", "north", LOCAL),
        ("north_2027-01-05_14h30m07s.mkv", "north", LOCAL),
        ("north_2027-01-05T14:30:07.250Z.mkv", "north", UTC),
        ("north_20270105T143007+0100.mkv", "north", "2027-01-05T14:30:07+01:00"),
        ("north_20270105-143007-1445.mkv", "north", LOCAL),
        ("2027-01-05_14-30-07_cam2.mp4", "cam2", LOCAL),
        ("Хлев 2/2027-01-05/14/20270105_143007.mp4", "khlev-2", LOCAL),
        ("north/2027/01/05/14-30-07.mp4", "north", LOCAL),
        ("2027-01-05/north/14.30.07.mp4", "north", LOCAL),
    ],
)
def test_a_recorder_names_the_camera_and_the_time(name, camera, time):
    assert set(read_name(Path("/farm", name)).times.values()) == {datetime.fromisoformat(time)}
    assert cameras(name) == {camera: 1}


@pytest.mark.parametrize(
    "name",
    [
        "cow-12.mp4",
        "00000000123000000.mp4",
        "2027-01-05.mp4",
        "2027-01-05/000001.mp4",
        "north_2027-01-05_14-30_01.mp4",
        "north_2027-13-05_14-30-07.mp4",
        "north_27-01-05_14-30-07.mp4",
    ],
)
def test_what_is_not_surely_a_time_is_not_read_as_one(name):
    assert read_name(Path("/farm", name)) is None


def test_a_camera_goes_on_through_folders_of_days_and_hours():
    days = ("2027-01-05/23/a_20270105230000.mp4", "2027-01-06/00/a_20270106000000.mp4")
    assert cameras(*days) == {"a": 2}


def test_files_of_different_cameras_and_unrelated_clips_stay_apart():
    assert cameras(
        "north/ch01_20270105143007.mp4",
        "south/ch01_20270105143007.mp4",
        "1/20270105143007.mp4",
        "2/20270105143007.mp4",
        "clips/mount1.mp4",
        "clips/mount2.mp4",
        "more/mount1.mp4",
        "VID_20270105_143007.mp4",
        "VID_20270105_143107.mp4",
    ) == dict.fromkeys(
        "north-ch01 south-ch01 1 2 mount1 mount2 mount1-2 vid-20270105-143007 "  # noqa: SIM905
        "vid-20270105-143107".split(),
        1,
    )


def test_the_camera_option_picks_one_of_the_cameras_that_the_files_name(caplog):
    names = "north_20270105143007.mp4", "south_20270105143007.mp4"
    assert cameras(*names, camera="South") == {"South": 1}
    assert "leaves out north" in caplog.text
    assert cameras(*names, camera="yard") == {"yard": 1}
    assert "several cameras, all taken to be barn/yard: north, south" in caplog.text
