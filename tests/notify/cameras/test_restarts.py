"""After a restart, people hear once how long the barn went unwatched."""

import pytest

from byre_notify.cameras import restarts
from tests.notify.sample_site import BARNS, HOUR, NOON

BACK = NOON + 3 * HOUR + 600


@pytest.fixture
def farm(farm, receiver):
    """Both cameras watched until noon, when the power failed."""
    farm.configure(receiver.person(), receiver.webhook())
    farm.take(*(farm.status("watching", NOON - HOUR, name) for name in ("north", "south")))
    return farm


def run(farm, started_s, for_s, watching_from_s=None):
    for running_s in range(30, for_s + 1, 30):
        farm.now_s = started_s + running_s
        if watching_from_s is not None and watching_from_s < farm.now_s:
            farm.take(farm.status("watching", watching_from_s))
        restarts.tell(farm.site, running_s, started_s)
        farm.send()


def told(receiver):
    return [each["message"] for each in receiver.got("/person")]


def test_it_is_told_once_whatever_follows(farm, receiver):
    run(farm, BACK - 40, 120, BACK)
    run(farm, BACK + 90, 60, BACK)  # notify alone starts again
    run(farm, BACK + 160, 60, BACK + 170)  # and then everything, for a moment
    (message,) = told(receiver)
    assert "unwatched for 3 h 10 min, from Wed 12:00 to Wed 15:10" in message
    (hook,) = receiver.got("/hook")
    assert (hook["type"], hook["data"]["unwatched_s"]) == ("barn.unwatched", 11_400)


def test_starts_that_fail_count_as_unwatched(farm, receiver):
    run(farm, NOON + HOUR, 60)
    run(farm, BACK - 10, 60, BACK)
    assert ["3 h 10 min" in each for each in told(receiver)] == [True]


def test_it_is_told_even_if_no_camera_comes_back(farm, receiver):
    run(farm, BACK, 420)
    (message,) = told(receiver)
    assert "no camera is watching yet. The barn has been unwatched for 3 h 15 min" in message


def test_cameras_that_went_on_without_notify_or_the_hub_left_no_gap(farm, receiver):
    run(farm, BACK, 60, NOON - HOUR)
    farm.configure(receiver.person(), barns=[BARNS[0] | {"remote": True}])
    run(farm, BACK + HOUR, 360)
    assert not receiver.requests


def test_a_box_with_no_clock_battery_tells_once_it_knows_the_time(farm, receiver):
    run(farm, 100, 420, 110)
    assert not receiver.requests
    farm.now_s = BACK + 450
    farm.take(farm.status("watching", BACK))
    restarts.tell(farm.site, 450, farm.now_s)
    farm.send()
    assert ["3 h 10 min" in each for each in told(receiver)] == [True]


def test_it_waits_for_the_end_of_quiet_hours(farm, receiver):
    farm.configure(receiver.person(), quiet_hours={"start": "14:00", "end": "17:00"})
    run(farm, BACK, 60, BACK)
    assert not receiver.requests
    farm.wait_until(NOON + 5 * HOUR)
    assert ["3 h 10 min" in each for each in told(receiver)] == [True]
