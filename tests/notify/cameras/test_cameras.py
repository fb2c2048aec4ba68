"""Camera health and coverage, time budgets and their norms, and learning from verdicts."""

import random

import pytest

from byre_notify.cameras import coverage
from byre_notify.herd import budgets
from byre_notify.storage.tables import BudgetRow
from byre_shared import jobs
from byre_shared.errors import InputError
from byre_shared.messages import TimeBudget
from byre_shared.storage.model_store import SHIPPED, ModelStore
from tests.notify.sample_site import DAY, HOUR, NOON, at, mount


@pytest.mark.parametrize("state", ["offline", "frozen", "blind"])
def test_trouble_is_told_once_and_so_is_its_end_but_a_blip_is_not(farm, receiver, state):
    farm.configure(receiver.person(), receiver.webhook())

    def spend(state, seconds):
        since_s = farm.now_s
        for _ in range(seconds // 30):
            farm.take(farm.status(state, since_s))
            farm.watch(after_s=30)

    spend("watching", 60)
    spend(state, 90)
    spend("watching", 60)
    assert not receiver.requests
    spend(state, 180)
    assert [camera["state"] for camera in farm.get("/summary")["cameras_in_trouble"]] == [state]
    spend("watching", 30)
    spend(state, 180)
    spend("watching", 120)
    assert receiver.types() == [f"camera.{state}", "camera.recovered"]
    assert "north is watching again" in receiver.got("/person")[1]["message"]
    assert len(receiver.got("/person")) == 2


def test_a_patrols_moves_are_unwatched_and_only_an_endless_one_is_told(farm, receiver):
    farm.configure(receiver.person(), receiver.webhook())
    for start_s in range(int(NOON), int(NOON) + 320, 40):
        farm.watch(after_s=40)
        # Ingest tells of a move before classify has vouched for the rest that came before it.
        farm.take(farm.status("moving", start_s + 38))
        farm.take(farm.status("watching", start_s + 2, t_s=start_s + 36))
    assert not receiver.requests
    with farm.site.read() as context:
        stretches = coverage.timeline(context, "home", "north", NOON + 2, NOON + 282)
    assert {state for _, _, state in stretches} == {"watching", "moving"}
    assert coverage.watched_s(stretches) == 7 * 34

    since_s = farm.now_s
    for _ in range(10):
        farm.watch(after_s=30)
        farm.take(farm.status("moving", since_s))
    assert receiver.types() == ["camera.moving"]


def test_a_barn_gone_silent_is_one_message_unless_notify_was_the_one_away(farm, receiver):
    farm.configure(receiver.person(barns=["home"]))
    farm.take(farm.status("watching", NOON), farm.status("watching", NOON, name="south"))
    farm.watch(after_s=HOUR)
    assert not receiver.requests
    farm.watch(after_s=120, listening_since_s=NOON + HOUR)
    metrics = farm.api.get("http://testserver/metrics").text
    assert 'byre_barn_silent_seconds{barn="home"} 3720' in metrics
    assert 'byre_camera_watching{barn="away",camera="north"} 0' in metrics
    (told,) = receiver.got("/person")
    assert [line.split(" (")[0] for line in told["message"].splitlines()] == [
        "Camera north is offline",
        "Camera south is offline",
    ]


def test_unwatched_time_is_on_record_whatever_the_order_of_the_news(farm):
    statuses = [
        farm.status("watching", NOON - 20 * HOUR, t_s=NOON - 10 * HOUR + 30),
        farm.status("frozen", NOON - 10 * HOUR, t_s=NOON - 8 * HOUR - 60),
        farm.status("watching", NOON - 2 * HOUR, t_s=NOON - HOUR),
        farm.status("watching", NOON - 2 * HOUR, t_s=NOON - 20),
    ]
    farm.take(*statuses[::-1], *statuses[:2])
    coverage = farm.get("/cameras/home/north/coverage")
    assert [
        (s["state"], (at(s["end"]) - at(s["start"])) / HOUR) for s in coverage["stretches"]
    ] == [
        ("offline", 4),
        ("watching", 10),
        ("frozen", 2),
        ("offline", 6),
        ("watching", 2),
    ]
    assert coverage["watched_share"] == 0.5
    assert [camera["state"] for camera in farm.get("/cameras")["items"]] == [
        "watching",
        "starting",
        "starting",
    ]


def minute(start_s, name="north", cows=10):
    cow_s = [cows * 60 * share for share in (0.5, 0.2, 0.1, 0.2)]
    return TimeBudget("home", name, "heifers", start_s, 60.0, *cow_s, 5.0, 1)


def test_budgets_add_up_by_the_hour_once_and_no_cow_counts_twice(farm):
    minutes = [minute(NOON - HOUR + 60 * n) for n in range(60)]
    farm.take(*minutes[:40])
    farm.take(*minutes[20:], minute(NOON - HOUR, "south", cows=4))
    query = {"barn": "home", "pen": "heifers", "since": "2026-06-10T09:00:00Z"}
    unwatched, watched = farm.get("/budgets", **query)["items"]
    assert (unwatched["watched_s"], unwatched["lying_share"]) == (0, None)
    assert watched == {
        "start": "2026-06-10T10:00:00Z",
        "watched_s": 3600,
        "animals": 10,
        "lying_share": 0.625,
        "standing_share": 0.25,
        "moving_share": 0.125,
        "posture_known_share": 0.8,
        "distance_m": 300,
        "metres_per_cow_hour": 30,
        "lying_bouts": 60,
    }
    metrics = farm.api.get("http://testserver/metrics").text
    assert 'byre_pen_lying_share{barn="home",pen="heifers"} 0.625' in metrics


def test_postures_have_no_figure_with_few_cows_or_little_known(farm):
    def unjudged(start_s):
        return TimeBudget("home", "south", "heifers", start_s, 60.0, 0, 0, 0, 1200, 5.0, 0)

    farm.take(minute(NOON - 3 * HOUR, cows=2), unjudged(NOON - 2 * HOUR))
    farm.take(unjudged(NOON - HOUR), minute(NOON - HOUR))
    query = {"barn": "home", "pen": "heifers", "since": "2026-06-10T08:00:00Z"}
    names = "animals", "lying_share", "moving_share", "lying_bouts", "metres_per_cow_hour"
    assert [[hour[name] for name in names] for hour in farm.get("/budgets", **query)["items"]] == [
        [2, None, None, None, 150],
        [20, None, None, None, 15],
        [10, 0.625, 0.125, 1, 30],
    ]


def test_the_hour_that_comes_twice_in_autumn_is_two_hours(farm):
    farm.now_s = at("2026-10-25T02:00+00:00")
    farm.take(minute(at("2026-10-25T01:30+01:00")), minute(at("2026-10-25T01:30+00:00")))
    hours = farm.get("/budgets", barn="home", pen="heifers")["items"]
    assert [hour["watched_s"] for hour in hours[-3:]] == [0, 60, 60]


@pytest.mark.parametrize(
    ("days", "today", "told"),
    [
        (8, {}, []),
        (8, {"lying": 0.15}, ["lie less than usual"]),
        (8, {"metres": 200}, ["walk more than usual"]),
        (8, {"lying": 0.15, "watched_s": 1200}, []),
        (3, {"lying": 0.15}, []),
    ],
)
def test_a_pen_is_held_to_its_own_norm_for_the_time_of_day(farm, receiver, days, today, told):
    farm.configure(receiver.person(), receiver.webhook())
    noise = random.Random(1)

    def hour(start_s, lying=None, metres=None, watched_s=3600):
        is_night = (start_s - NOON) % DAY // HOUR in range(6, 18)
        lying = lying or (0.85 if is_night else 0.5) + noise.gauss(0, 0.05)
        metres = metres or (15 if is_night else 60) * noise.uniform(0.8, 1.2)
        cow_s = {"lying": lying, "standing": 1 - lying, "moving": 0, "unknown": 0}
        return BudgetRow(
            **{"barn": "home", "pen": "heifers", "camera": "north", "hour_s": int(start_s)},
            **{f"{name}_cow_s": 10 * watched_s * share for name, share in cow_s.items()},
            **{"watched_s": watched_s, "distance_m": 10 * metres * watched_s / HOUR},
            **{"minutes": 1, "lying_bouts": 0},
        )

    with farm.site.write() as context:
        context.session.add_all(hour(NOON - n * HOUR) for n in range(1, days * 24))
        context.session.add_all(hour(NOON + n * HOUR, **today) for n in range(5))
    for n in range(-24, 6):
        farm.now_s = NOON + n * HOUR + 400
        with farm.site.write() as context:
            budgets.check_norms(context, "home")
    farm.send()
    assert receiver.types() == ["herd.unusual"] * len(told)
    for words, message in zip(told, receiver.got("/person"), strict=True):
        assert f"Cows in heifers {words}" in message["message"]


def test_verdicts_go_to_one_refit_once_the_farmer_pauses(farm):
    events = [mount(NOON - 900 + 60 * n, near_miss=n == 2) for n in range(4)]
    farm.take(*events, mount(NOON, barn="away"))
    queue = jobs.queue_of(farm.redis, "train")
    for event, verdict in zip(events, ["wrong", "right", "right"], strict=False):
        farm.judge(event, verdict)
        farm.watch(after_s=20)
    assert not queue.jobs
    farm.watch(after_s=20)
    farm.watch(after_s=HOUR)
    (job,) = queue.jobs
    assert (job.func_name, *job.args) == ("byre.refit.refit", "home", "north")


def test_models_roll_back_one_at_a_time_or_to_any_version(farm):
    models = ModelStore(farm.site.store, "home", "north")
    assert (models.current(), models.versions()) == (None, [])
    first, second = models.put(b"1", {"summary": "one"}), models.put(b"2", {})
    assert models.current() == (second, b"2")
    assert ModelStore(farm.site.store, "away", "north").current() is None

    path = "/cameras/home/north/models"
    assert [version["id"] for version in farm.get(path)["versions"]] == [second, first]
    assert farm.api.post(f"{path}/rollback", json={}).json()["current"] == first
    models.put(b"3", {})
    assert [models.roll_back(), models.roll_back(), models.current()] == [first, SHIPPED, None]
    for bad in (None, "nonsense"):
        with pytest.raises(InputError):
            models.roll_back(bad)
    assert models.roll_back(second) == models.current_id() == second
    for _ in range(22):
        models.put(b"more", {})
    assert len(models.versions()) == 20


def test_a_mirror_keeps_only_the_model_in_use(farm):
    mirror = ModelStore(farm.site.store, "home", "north")
    for name in ("v1", "v2", "v2"):
        mirror.adopt(name, name.encode())
    assert mirror.current() == ("v2", b"v2")
    mirror.adopt(SHIPPED, None)
    assert (mirror.current(), len(list(farm.site.store.list("models")))) == (None, 1)
