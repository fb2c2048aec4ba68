"""What is imported from recordings: it can be reviewed, and it neither alerts nor mutes."""

import pytest
from msgspec import structs
from sqlalchemy import func, select

from byre_notify import chores
from byre_notify.herd import budgets, footage, imported_files
from byre_notify.storage import retention
from byre_notify.storage.tables import Base, FeedRow
from byre_shared.messages import TimeBudget
from tests.coats import made_up_coat
from tests.notify.sample_site import DAY, HOUR, NOON, mount, stamp


def minute(start_s, camera="north", pen="heifers", lying=0.5):
    return TimeBudget(
        "home", camera, pen, start_s, 60.0, 600 * lying, 600 - 600 * lying, 0, 0, 5, 1
    )


def bring_in(farm, period, *events, minutes=(), camera="north", pen="heifers", coats=()):
    watched = footage.Watched("home", camera, [pen], [period])
    with farm.site.write() as context:
        footage.add_time(context, watched, [e for e in events if e.action != "mounting"], minutes)
        coats = iter(coats)
        for event in events:
            if event.action == "mounting" and not footage.is_known(context, event):
                footage.add_mount(context, event, farm.clip_for(event, coat=next(coats, None)))


def unclear(start_s, place):
    box = (200.0 * place, 50.0, 200.0 * place + 150, 200.0)
    return mount(start_s, near_miss=True, confidence=0.8, box_xyxy=box)


def rows(farm):
    with farm.site.database.read() as session:
        tables = Base.metadata.sorted_tables
        return {table.name: session.execute(select(table)).all() for table in tables}


@pytest.fixture
def farm(farm, receiver):
    farm.configure(receiver.person(), receiver.webhook(), actions=["mounting", "running"])
    return farm


def test_nobody_hears_of_it_then_or_later_whatever_the_verdicts(farm, receiver):
    mounts = [mount(NOON - HOUR + 600 * n) for n in range(3)]
    doubts = [unclear(NOON - 20 * HOUR + 600 * n, n) for n in range(3)]
    bring_in(farm, (NOON - DAY, NOON), *doubts, mount(NOON - 99, action="running"), *mounts)
    (heat,) = farm.heats()
    assert (heat["mounts"], heat["imported"], heat["uncertain"]) == (3, True, False)
    assert farm.get("/summary")["heats"] == [heat]
    farm.judge(mounts[0], "wrong")
    farm.judge(doubts[0], "right")
    farm.undo(farm.does("PATCH", f"/events/{doubts[1].id}", verdict="right"))
    farm.does("PATCH", f"/events/{mounts[1].id}", cow="412")
    farm.record("412", "pregnancy_check", NOON - 9 * DAY, result="pregnant")
    farm.does("PATCH", f"/events/{doubts[0].id}", cow="413")
    for at_s in (*range(0, 24 * HOUR, HOUR), *range(19 * HOUR + DAY, 26 * DAY, 4 * DAY)):
        farm.now_s = NOON + at_s
        farm.watch()
    assert receiver.requests == []
    with farm.site.database.read() as session:
        assert session.scalar(select(func.count()).select_from(FeedRow)) == 0


def test_an_insemination_that_the_farmer_enters_brings_its_own_reminders(farm, receiver):
    bring_in(farm, (NOON - DAY, NOON), event := mount(NOON - HOUR))
    farm.does("PATCH", f"/events/{event.id}", cow="412", inseminated_at=stamp(NOON))
    farm.now_s = NOON + 19 * DAY + 19 * HOUR
    farm.watch()
    assert "Due back in heat:\nCow 412" in receiver.got("/person")[0]["message"]


def test_a_live_mount_in_an_imported_heat_still_alerts(farm, receiver):
    coat = made_up_coat(1)
    bring_in(farm, (NOON - DAY, NOON), mount(NOON - 900), mount(NOON - 300), coats=[coat, coat])
    live = farm.sees(NOON + 60, coat)
    assert len(receiver.got("/person")) == 1
    assert receiver.types() == ["event.created", "heat.created", "clip.ready"]
    assert [(h["imported"], h["mounts"]) for h in farm.heats()] == [(True, 2), (False, 1)]
    before = farm.heats()[1]
    bring_in(farm, (NOON, live.start_s), mount(NOON + 20))
    farm.send()
    assert farm.heats()[1] == before
    assert len(receiver.requests) == 4


def test_a_live_mount_that_arrives_after_its_own_import_still_alerts(farm, receiver):
    bring_in(farm, (NOON - HOUR, NOON), early := mount(NOON - 600))
    farm.take(mount(early.start_s + 0.3))
    farm.watch(20)
    assert len(receiver.got("/person")) == 1
    assert [(h["imported"], h["mounts"]) for h in farm.heats()] == [(False, 1)]
    assert [e["imported"] for e in farm.get("/events")["items"]] == [False]


def test_an_imported_mount_does_not_hold_back_a_live_hint(farm, receiver):
    bring_in(farm, (NOON - HOUR, NOON), mount(NOON - 600))
    farm.now_s += HOUR
    farm.take(*(unclear(NOON + 600 * n, n) for n in range(3)))
    farm.watch(20)
    assert receiver.types() == ["hint.created"]


def test_imported_budgets_are_shown_and_never_unusual(farm, receiver):
    hours = range(-7 * 24, 0)
    starts_s = [NOON + h * HOUR + m * 60 for h in hours if h % 24 >= 21 for m in range(60)]
    minutes = [minute(t_s, lying=0.05 if t_s > NOON - DAY else 0.8) for t_s in starts_s]
    bring_in(farm, (NOON - 7 * DAY, NOON), minutes=minutes)
    with farm.site.write() as context:
        budgets.check_norms(context, "home")
    farm.send()
    assert farm.get("/budgets", barn="home", pen="heifers")["items"][-1]["lying_share"] == 0.05
    assert receiver.requests == []


def test_a_second_import_changes_nothing_and_keeps_the_verdicts(farm):
    found = [mount(NOON - 900), unclear(NOON - 600, 1), mount(NOON - 300, action="walking")]
    bring_in(farm, (NOON - HOUR, NOON), *found, minutes=[minute(NOON - HOUR)])
    farm.judge(found[0], "wrong")
    before = rows(farm)
    farm.now_s += DAY
    # With other files beside them, times shift a little and ids change.
    again = [structs.replace(e, id=f"{e.id}b", start_s=e.start_s + 0.4) for e in found]
    for each in (found, again):
        bring_in(farm, (NOON - HOUR, NOON + 0.4), *each, minutes=[minute(NOON - HOUR)])
    assert rows(farm) == before


def test_only_the_time_that_was_not_watched_live_is_imported(farm):
    farm.take(farm.status("watching", NOON - HOUR), mount(NOON - 600), unclear(NOON - 300, 1))
    farm.take(mount(NOON - 3 * HOUR, camera="south"))
    before = rows(farm)
    fast_clock = [mount(NOON - 560), mount(NOON - 300), mount(NOON - 200, action="walking")]
    bring_in(farm, (NOON - HOUR, NOON), *fast_clock, minutes=[minute(NOON - 120)])
    assert rows(farm) == before

    from_two_sides, missed = mount(NOON - 3 * HOUR + 1), mount(NOON - 2 * HOUR)
    bring_in(farm, (NOON - 4 * HOUR, NOON), from_two_sides, missed, *fast_clock)
    assert [e["id"] for e in farm.get("/events")["items"] if e["imported"]] == [missed.id]
    assert [each["watched_s"] for each in farm.get("/footage")["items"]] == [3 * HOUR]


def test_old_recordings_are_kept_as_long_as_new_ones(farm):
    then_s = NOON - 500 * DAY
    found = [mount(then_s + 9), unclear(then_s + 99, 1), mount(then_s + 300, action="walking")]
    bring_in(farm, (then_s, then_s + HOUR), *found, minutes=[minute(then_s)])

    def left_after(days):
        farm.now_s = NOON + days * DAY
        retention.trim_clips(farm.site)
        retention.trim_rows(farm.site)
        kept = rows(farm)
        ready = sum(clip.state == "ready" for clip in kept["clips"])
        return len(kept["events"]), ready, len(kept["budgets"])

    assert left_after(29) == (3, 2, 1)
    assert left_after(31) == (1, 0, 1)
    assert left_after(401) == (1, 0, 0)


def test_a_camera_outside_the_config_is_shown_and_never_missed(farm, receiver):
    event = mount(NOON - 9 * DAY, camera="ch03", pen="ch03")
    bring_in(farm, (event.start_s - 60, event.start_s + 60), event, camera="ch03", pen="ch03")
    farm.judge(event, "right")
    chores.tidy(farm.site)
    assert "ch03" in farm.get("/me")["barns"][0]["pens"]
    assert [e["id"] for e in farm.get("/events", camera="ch03")["items"]] == [event.id]
    assert farm.heats(pen="ch03")[0]["uncertain"]
    (shown,) = farm.get("/footage")["items"]
    assert (shown["camera"], shown["watched_s"]) == ("ch03", 120)
    assert farm.client(farm.token("viewer", "away")).get("/footage").json()["items"] == []
    assert rows(farm)["cameras"] == [], "or it would be reported offline on joining the config"

    bring_in(farm, (event.start_s - DAY, event.start_s), camera="ch03", pen="ch03")
    assert not farm.heats(pen="ch03")[0]["uncertain"]


def test_two_cows_in_the_recordings_get_a_heat_each(farm):
    mounts = [mount(NOON - 9 * DAY + 600 * n) for n in range(4)]
    coats = [made_up_coat(n % 2, view=n) for n in range(4)]
    bring_in(farm, (NOON - 10 * DAY, NOON), *mounts, coats=coats)
    assert [(h["mounts"], h["imported"]) for h in farm.heats()] == [(2, True), (2, True)]


def take_back(farm, start_s, end_s):
    with farm.site.write() as context:
        imported_files.take_back(context, imported_files.Run("home", "north", start_s, end_s))


def test_an_import_is_taken_back_and_what_was_seen_live_stays(farm, receiver):
    farm.take(farm.status("watching", NOON - 1800), minute(NOON - 600))
    farm.sees(NOON - 300, made_up_coat(1))
    farm.send()
    before, told = rows(farm), len(receiver.requests)
    found = [mount(NOON - 2 * HOUR + 600 * n) for n in range(3)]
    found += [unclear(NOON - 3 * HOUR, 1), mount(NOON - HOUR, action="walking")]
    minutes = [minute(NOON - 2 * HOUR), minute(NOON - HOUR)]
    bring_in(farm, (NOON - DAY, NOON), *found, minutes=minutes)
    take_back(farm, NOON - DAY, NOON)
    farm.send()
    after = rows(farm)
    assert [row.watched_s for row in after.pop("budgets")] == [120], "the hour that has both"
    del before["budgets"]
    assert (after, len(receiver.requests)) == (before, told)


def test_taking_back_spares_other_days_and_what_the_farmer_has_entered(farm):
    days_s = [NOON - days * DAY for days in (9, 7, 6, 5, 3)]
    earlier, plain, judged, bred, later = found = [mount(t_s) for t_s in days_s]
    bring_in(farm, (NOON - 10 * DAY, NOON), *found, minutes=[minute(t_s) for t_s in days_s])
    farm.judge(judged, "right")
    farm.does("PATCH", f"/events/{bred.id}", cow="412", inseminated_at=stamp(NOON - 4.5 * DAY))
    take_back(farm, NOON - 8 * DAY, NOON - 4 * DAY)
    left = rows(farm)
    assert {row.id for row in left["events"]} == {earlier.id, judged.id, bred.id, later.id}
    assert (len(left["heats"]), len(left["clips"]), len(left["budgets"])) == (4, 4, 2)
    assert [each["watched_s"] for each in farm.get("/footage")["items"]] == [6 * DAY]
    bring_in(farm, (NOON - 10 * DAY, NOON), plain)
    assert len(farm.heats()) == 5


def test_an_import_pushes_out_no_live_clip_or_event(farm):
    live = farm.sees(NOON, made_up_coat(1))
    farm.take(walk := mount(NOON - 99, action="walking"))
    farm.now_s += DAY
    walks = [mount(NOON - 9 * DAY + 60 * n, action="walking") for n in range(3)]
    mounts = [mount(NOON - 8 * DAY + 600 * n) for n in range(3)]
    bring_in(farm, (NOON - 10 * DAY, NOON - DAY), *walks, *mounts)
    retention.measure_clips(farm.site)
    size = rows(farm)["clips"][0].size_bytes
    farm.configure(retention={"clip_gb": 2.5 * size / 1e9, "routine_events": 2, "free_gb": 0})
    retention.make_room(farm.site)
    retention.trim_rows(farm.site)
    left = rows(farm)
    ready = [clip.event_id for clip in left["clips"] if clip.state == "ready"]
    assert (len(ready), live.id in ready) == (2, True)
    assert {e.id for e in left["events"] if e.action == "walking"} == {walk.id, walks[2].id}
