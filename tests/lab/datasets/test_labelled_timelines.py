from byre_lab.datasets.label_source import LabelSource
from byre_lab.datasets.timelines import load_timelines
from tests.ingest.videos import write_video


def test_files_get_the_camera_and_the_zone_that_analyze_gives_them(tmp_path):
    video = write_video(tmp_path / "calving_pen_20270105070000.mp4", 2, 4, size=(96, 64))
    (tmp_path / "labels.csv").write_text(f"file,action,start_s,end_s\n{video.name},mounting,0,1\n")
    (tmp_path / "byre.yaml").write_text(
        "barns: [{id: home, timezone: Pacific/Auckland, cameras: [{id: yard}, {id: calving_pen}]}]"
    )
    (one,) = load_timelines(LabelSource(tmp_path)).timelines
    assert (one.is_configured, one.timeline.camera.id) == (True, "calving_pen")
    assert one.timeline.clock(one.timeline.footage.start_s).isoformat().endswith("07:00:00+13:00")
