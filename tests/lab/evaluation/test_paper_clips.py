import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from byre import workers
from byre_lab.evaluation.paper import splits
from byre_shared.errors import InputError
from tests.cli.test_analyze import run
from tests.ingest.videos import texture, write_video

SIZE = (160, 96)


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    monkeypatch.setattr(workers, "CORES", 1)


def film(path, scene, actions, each_s):
    """A large block that crosses the floor is walking, and a small one that blinks is flicking."""
    floor = texture(scene, SIZE)

    def draw(t_s, _size):
        luma, step = floor.copy(), round(t_s % each_s * 4)
        if actions[int(t_s // each_s)] == "walking":
            luma[30:60, 10 + 3 * step : 35 + 3 * step] = 255
        else:
            luma[40:50, 70:80] = 255 * (step % 2)
        return luma

    path.parent.mkdir(parents=True, exist_ok=True)
    write_video(path, each_s * len(actions), 4, size=SIZE, draw=draw)


def test_a_folder_per_action_gives_a_matrix_for_each_set_of_features(tmp_path):
    for scene in range(5):
        for action in ("walking", "Ear flicking"):
            film(tmp_path / action / f"{scene}.mp4", scene, [action], 2)
    film(tmp_path / "mounting/0.mp4", 0, ["walking"], 2)
    counts, *found = map(json.loads, run("evaluate", "paper", tmp_path, "--json").splitlines())
    assert (counts["of_each"], counts["left_out"]) == ({"ear_flicking": 5, "walking": 5}, 1)
    sets = [(one["features"], one["protocol"], one["apart_by"]) for one in found]
    assert sets == [(name, "5-fold", "camera") for name in ("paper", "mhi_hog", "byre")]
    assert [one["dimensions"] for one in found[:2]] == [86, 108]
    assert found[0]["confusion"] == {
        "ear_flicking": {"ear_flicking": 5, "walking": 0},
        "walking": {"ear_flicking": 0, "walking": 5},
    }


def test_clips_of_one_video_on_both_sides_are_said_to_be(tmp_path):
    actions = ["walking", "flicking"] * 5
    film(tmp_path / "day.mp4", 0, actions, 2)
    rows = [f"day.mp4,{action},{2 * n},{2 * n + 2},0,0,150,90" for n, action in enumerate(actions)]
    header = "file,action,start_s,end_s,x1,y1,x2,y2"
    (tmp_path / "labels.csv").write_text("\n".join([header, *rows]))
    printed = run("evaluate", "paper", tmp_path)
    assert "MHI-HoG (108), 5-fold" in printed
    assert "clips of one video are on both sides" in printed
    (tmp_path / "labels.csv").write_text("\n".join([header, *rows[:-1]]))
    with pytest.raises(InputError, match="has 5 of walking, 4 of flicking"):
        run("evaluate", "paper", tmp_path)


@settings(max_examples=15)
@given(st.lists(st.integers(0, 12), min_size=30, max_size=30))
def test_no_split_has_a_group_on_both_sides(groups):
    truth, groups = np.array(["a", "b"] * 15), np.array(groups)
    for train, held in splits.folds(truth, groups) + splits.draws(truth, groups):
        assert set(groups[train]).isdisjoint(groups[held])
        assert set(truth[train]) == {"a", "b"}


def test_the_papers_104_clips_are_drawn_as_28_and_76():
    found = splits.draws(np.array(list("abcd") * 26), np.arange(104))
    assert [(len(train), len(held)) for train, held in found] == [(28, 76)] * 10
