"""What counts as watched, from the statuses that notify is sent."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byre_notify.cameras.coverage import tiled
from byre_shared.messages import TimeBudget
from tests.notify.sample_site import DAY, HOUR, NOON, at


def stretches(farm, since_s):
    """Each state, with its start in seconds after `since_s`."""
    found = farm.get("/cameras/home/north/coverage")["stretches"]
    return [(s["state"], at(s["start"]) - since_s) for s in found if at(s["start"]) >= since_s]


def state(farm):
    return farm.get("/cameras")["items"][0]["state"]


@given(st.lists(st.tuples(st.integers(-5, 25), st.integers(-5, 25), st.sampled_from("abc"))))
def test_any_layers_tile_the_period_with_the_last_on_top(layers):
    layers = [(0, 20, "offline"), *layers]
    tiles = tiled(layers, 0, 20)
    assert all(a[1] == b[0] and a[2] != b[2] for a, b in pairwise(tiles))
    on_top = [[state for a, b, state in layers if a <= t_s < b][-1] for t_s in range(20)]
    assert [state for a, b, state in tiles for _ in range(a, b)] == on_top


def test_a_short_break_is_unwatched_though_nobody_is_told(farm):
    start_s = NOON - 600
    farm.take(farm.status("watching", start_s, t_s=start_s + 100))
    farm.take(farm.status("watching", start_s + 112))
    assert stretches(farm, start_s) == [("watching", 0), ("offline", 100), ("watching", 112)]
    assert state(farm) == "watching"


def test_a_camera_whose_return_is_dated_before_its_loss_is_on_record_as_back(farm):
    start_s = NOON - 600
    farm.take(farm.status("offline", start_s + 3, t_s=start_s + 20))
    farm.take(farm.status("watching", start_s))
    assert stretches(farm, start_s) == [("watching", 0), ("offline", 3), ("watching", 20)]


def test_trouble_that_a_wrong_clock_drew_out_hides_no_later_watching(farm):
    farm.take(farm.status("offline", NOON - HOUR, t_s=NOON + 365 * DAY))
    farm.take(farm.status("watching", NOON - 600))
    assert stretches(farm, NOON - HOUR) == [("watching", 3000)]


def test_a_camera_that_is_not_heard_is_never_shown_as_watching(farm):
    """As while Redis is down, when no check runs."""
    farm.take(farm.status("watching", NOON - 600))
    farm.now_s += 120
    assert state(farm) == "offline"
    assert stretches(farm, NOON - 600) == [("watching", 0), ("offline", 600)]
    metrics = farm.api.get("http://testserver/metrics").text
    assert 'byre_camera_watching{barn="home",camera="north"} 0' in metrics


def test_silence_is_told_after_the_clock_was_put_back(farm, receiver):
    farm.configure(receiver.webhook(barns=["home"]))
    farm.take(*(farm.status("watching", NOON - 600, name) for name in ("north", "south")))
    farm.now_s = back_s = NOON - 365 * DAY
    for _ in range(4):
        farm.watch(after_s=100, listening_since_s=back_s)
    assert receiver.types() == ["camera.offline"] * 2


def test_trouble_at_a_barn_whose_clock_is_ahead_is_told(farm, receiver):
    farm.configure(receiver.webhook())
    for _ in range(8):
        farm.take(farm.status("frozen", NOON + DAY, t_s=farm.now_s + DAY))
        farm.watch(after_s=30)
    assert receiver.types() == ["camera.frozen"]


@pytest.mark.parametrize(("watched_s", "told"), [(15, ["patchy", "recovered"]), (28, [])])
def test_a_camera_that_keeps_breaking_off_is_in_trouble(farm, receiver, watched_s, told):
    farm.configure(receiver.webhook())
    for _ in range(12):
        farm.take(farm.status("watching", farm.now_s - watched_s))
        farm.watch(after_s=30)
    steady_s = farm.now_s - 30
    for _ in range(12):
        farm.take(farm.status("watching", steady_s))
        farm.watch(after_s=30)
    assert receiver.types() == [f"camera.{kind}" for kind in told]


def test_a_released_barn_s_word_of_stopped_services_is_not_put_down_to_the_dark(farm, receiver):
    farm.configure(receiver.person())
    farm.take(farm.status("blind", NOON - 600, detail="its pictures are not being analysed"))
    farm.watch()
    (told,) = receiver.got("/person")
    assert "not being analysed" in told["message"]
    assert "dark" not in told["message"]


def lying(start_s, watched_s=60.0):
    return TimeBudget("home", "north", "heifers", start_s, watched_s, watched_s, 0, 0, 0, 0, 0)


def budget_watched_s(farm):
    return sum(
        hour["watched_s"] for hour in farm.get("/budgets", barn="home", pen="heifers")["items"]
    )


@pytest.mark.parametrize(("trouble", "minutes"), [("frozen", 4), ("blind", 4), ("stalled", 10)])
def test_a_false_picture_adds_nothing_to_the_time_budget(farm, trouble, minutes):
    start_s = NOON - HOUR
    farm.take(farm.status(trouble, start_s + 120, t_s=start_s + 480))
    farm.take(*(lying(start_s + 60 * n) for n in range(10)))
    assert budget_watched_s(farm) == 60 * minutes


def test_both_sides_of_a_gap_count_towards_their_minute_and_only_once(farm):
    before, after = lying(NOON - HOUR, 20), lying(NOON - HOUR + 25, 35)
    farm.take(before)
    farm.take(after, before, after, lying(NOON - HOUR + 30, 30), lying(NOON - HOUR))
    assert budget_watched_s(farm) == 55
