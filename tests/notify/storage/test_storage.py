"""The schema, retention, and taking turns."""

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text
from sqlalchemy.exc import OperationalError

from byre_notify import chores
from byre_notify.storage import retention, verdicts
from byre_notify.storage.database import Database, take_turn
from byre_notify.storage.tables import Base
from byre_shared.errors import InputError
from byre_shared.storage.store import clip_key
from tests.notify.sample_site import CLIP, DAY, HOUR, NOON, mount


def kept(farm, events):
    return [farm.api.get(f"/events/{event.id}/clip").status_code == 200 for event in events]


def test_the_migration_gives_the_schema_of_the_code(farm):
    with farm.site.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_database_of_a_later_release_is_refused(farm):
    with farm.site.database.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="later Byre"):
        farm.site.database.migrate()


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    (tmp_path / "byre.db").write_text("not a database")
    with pytest.raises(InputError, match=r"byre\.db: file is not a database"):
        Database(f"sqlite:///{tmp_path}/byre.db").migrate()
    assert (tmp_path / "byre.db").read_text() == "not a database"


def test_old_clips_go_but_confirmed_and_unknown_ones_stay(farm):
    events = [farm.sees(NOON + n * 10 * HOUR) for n in range(4)]
    farm.judge(events[0], "right")
    farm.change(farm.heats()[1], decision="in_heat")
    unknown = clip_key("home", "north", "from-a-lost-database")
    farm.site.store.put(unknown, CLIP)
    events.append(farm.sees(NOON + 20 * DAY))
    for days in (31, 32):  # a clock that has jumped is believed a day later
        farm.now_s = NOON + days * DAY + 600
        chores.tidy(farm.site)
    assert kept(farm, events) == [True, True, False, False, True]
    assert farm.site.store.get(unknown) == CLIP
    assert len(list(farm.site.store.list("clips"))) == 2 * 3 + 1
    gone = farm.get(f"/events/{events[2].id}")
    assert (gone["clip"]["state"], gone["clip_url"]) == ("deleted", None)


def test_the_clips_of_the_latest_false_alarms_outlast_the_others(farm, monkeypatch):
    monkeypatch.setattr(verdicts, "MOST_VERDICTS", 2)
    events = [farm.sees(NOON + n * HOUR) for n in range(4)]
    for event in events[:3]:
        farm.judge(event, "wrong")
    farm.now_s = NOON + 31 * DAY
    retention.trim_clips(farm.site)
    assert kept(farm, events) == [False, True, True, False]

    events.append(farm.sees(farm.now_s))
    farm.now_s += 2 * HOUR
    farm.configure(retention={"clip_gb": 1.5 * len(CLIP) / 1e9})
    retention.measure_clips(farm.site)
    retention.make_room(farm.site)
    assert kept(farm, events) == [False, False, True, False, False]


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ({"clip_gb": 2.5 * len(CLIP) / 1e9}, [True, False, False, True, True]),
        ({"free_gb": 1e9}, [True, False, False, False, True]),
    ],
)
def test_short_of_room_the_oldest_unconfirmed_clips_go_first(farm, limits, expected):
    events = [farm.sees(NOON + 2 * n * HOUR) for n in range(5)]
    farm.judge(events[0], "right")
    farm.configure(retention=limits)
    for _ in range(3):
        farm.now_s += chores.TIDY_EVERY_S
        chores.tidy(farm.site)
    assert kept(farm, events) == expected


def test_people_hear_once_a_day_of_a_disk_that_no_clip_can_clear(farm, receiver):
    farm.configure(receiver.person(barns=["home"]), retention={"free_gb": 1e9})
    for after_s in (0, HOUR, DAY):
        farm.now_s += after_s
        chores.tidy(farm.site)
        farm.send()
    assert ["Free some space" in told["message"] for told in receiver.got("/person")] == [True] * 2


def test_old_and_surplus_routine_events_go_and_mounts_never(farm):
    farm.configure(retention={"routine_events": 2})
    old_mount = mount(NOON - 900 * DAY)
    walks = [mount(NOON - 100 + 10 * n, action="walking") for n in range(4)]
    farm.take(old_mount, *walks, mount(NOON - 31 * DAY, action="walking"))
    farm.take(farm.status("watching", NOON - 500 * DAY, t_s=NOON - 499 * DAY))
    farm.take(mount(NOON - 31 * DAY, near_miss=True), doubt := mount(NOON - DAY, near_miss=True))
    retention.trim_rows(farm.site)
    assert [event["id"] for event in farm.get("/events", near_miss=True)["items"]] == [doubt.id]
    left = [event["id"] for event in farm.get("/events")["items"]]
    assert left == [walks[3].id, walks[2].id, old_mount.id]
    with farm.site.database.read() as session:
        assert session.scalar(text("SELECT count(*) FROM spans")) == 0


def test_replicas_take_turns(farm):
    other = Database(farm.settings.database)
    turns = []
    for after_s, database in enumerate([farm.site.database, other] * 6):
        with database.write() as session:
            turns.append(take_turn(session, "chore", NOON + after_s, 5))
    other.engine.dispose()
    assert [n for n, taken in enumerate(turns) if taken] == [0, 5, 10]


@pytest.mark.parametrize(
    "bad", [{"confidence": float("nan")}, {"id": "../up"}, {"end_s": 1e300}, {"pen": "a\0b"}]
)
def test_a_batch_with_a_bad_message_stores_nothing(farm, bad):
    with pytest.raises(ValueError):
        farm.take(mount(NOON - 60), mount(NOON, **bad))
    assert farm.get("/events")["items"] == farm.heats() == []


def test_a_full_database_is_an_outage_and_stays_whole(farm):
    farm.take(mount(NOON))
    walks = [mount(NOON + 10 * n, action="walking") for n in range(150)]

    def limit_pages(most):
        with farm.site.database.read() as session:  # the pool's one connection
            session.execute(text(f"PRAGMA max_page_count = {most}"))

    farm.site.database.engine.dispose()
    limit_pages(1)
    with pytest.raises(OperationalError, match="full"):
        farm.take(*walks)
    limit_pages(10**6)
    farm.take(*walks)
    assert len(farm.get("/events", limit=200)["items"]) == 151
