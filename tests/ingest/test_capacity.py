"""A machine with too many cameras."""

import time

from hypothesis import given
from hypothesis import strategies as st

from byre_ingest import capacity, watchdog
from byre_ingest import service as service_module
from byre_ingest.capacity import Capacity
from byre_ingest.service import IngestService
from byre_shared import problems, streams
from byre_shared.messages import Frame
from byre_shared.runner import stages
from byre_shared.runner.stages import StageService
from byre_shared.runner.wiring import MHI
from tests.ingest.videos import write_video
from tests.servers import messages_on, running, wait_for
from tests.shared.runner.samples import write_config

STEP_S = 5


def history(cameras, carries, seconds, delay_s=0.0):
    """The cameras watched and their delay, on a machine that can analyse `carries(t_s)`."""
    state, rows = Capacity(), []
    for t_s in range(0, seconds, STEP_S):
        watched = cameras - state.left_out
        delay_s = min(max(delay_s + STEP_S * (1 - carries(t_s) / watched), 0), 30)
        state.observe(delay_s, cameras, t_s)
        rows.append((watched, delay_s))
    return rows


@given(st.integers(4, 64), st.floats(1.05, 3))
def test_it_settles_near_what_the_machine_carries_and_drops_no_frame(carries, excess):
    rows = history(round(carries * excess), lambda _: carries + 0.2, 4 * 3600)
    last_hour = rows[-3600 // STEP_S :]
    assert min(watched for watched, _ in last_hour) >= 0.9 * carries - 1
    assert max(delay_s for _, delay_s in rows[300 // STEP_S :]) < 8


def test_a_backlog_that_is_going_by_itself_costs_no_camera():
    assert {watched for watched, _ in history(8, lambda _: 10, 600, delay_s=30)} == {8}


def test_all_come_back_once_there_is_room():
    rows = history(32, lambda t_s: 10 if t_s < 600 else 40, 3600)
    assert rows[600 // STEP_S][0] <= 11
    assert rows[-1] == (32, 0)


def test_one_camera_is_always_watched():
    assert history(3, lambda _: 0.5, 600)[-1][0] == 1


def test_the_last_camera_is_left_out_and_named(settings, events_redis, monkeypatch, tmp_path):
    class TooSlowForTwo:
        held_since_s = None

        def process(self, message):
            time.sleep(0.2 if isinstance(message, Frame) else 0)
            return []

    monkeypatch.setattr(service_module, "LOOK_EVERY_S", 1.1)
    monkeypatch.setattr(stages, "_TURN", 1)
    monkeypatch.setattr(capacity, "_PATIENCE_S", 1)
    monkeypatch.setattr(capacity, "_LATE_S", 1.5)
    monkeypatch.setitem(watchdog.PATIENCE_S, "stalled", 0.5)
    camera = {"url": str(write_video(tmp_path / "a.mp4", 60, fps=4))}
    write_config(settings, yard=camera, alley=camera)
    mhi = StageService(settings.model_copy(update={"port": 0}), MHI, lambda *_: TooSlowForTwo())

    def left_out():
        statuses = messages_on(events_redis, streams.STATUS)
        return {status.camera for status in statuses if "left out" in status.detail}

    with running(IngestService(settings)), running(mhi):
        assert wait_for(left_out) == {"alley"}
    (problem,) = (each for each in problems.standing() if each.key == "load/cameras")
    assert problem.text.endswith("not watched: alley.")
