"""The tests that lean hardest on SQL, again on a real PostgreSQL."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from pydantic import SecretStr

from byre_lab.drills.fleet import free_port
from byre_notify.herd.intake import take_in
from byre_notify.storage.database import Database
from byre_notify.storage.site import Site
from tests.notify.alerts import test_alerts, test_delivery
from tests.notify.api import test_api, test_scale
from tests.notify.cameras import test_cameras, test_scenes
from tests.notify.chat import conftest as chat
from tests.notify.chat import test_answers
from tests.notify.herd import (
    test_coats,
    test_footage,
    test_heats,
    test_herd_list,
    test_nothing_is_lost,
)
from tests.notify.sample_site import NOON, SampleSite, mount
from tests.notify.storage import test_storage as storage
from tests.servers import wait_for
from tests.upgrade import test_heats_to_cows

stocked, bot_api, phone = test_api.stocked, chat.bot_api, chat.phone
test_schema = storage.test_the_migration_gives_the_schema_of_the_code
test_clips = storage.test_old_clips_go_but_confirmed_and_unknown_ones_stay
test_rows = storage.test_old_and_surplus_routine_events_go_and_mounts_never
test_every_route = test_api.test_no_token_gets_nothing_and_one_barn_nothing_of_another
test_suggestions = test_coats.test_naming_a_heat_keeps_the_coat_of_its_first_mount
test_import = test_footage.test_only_the_time_that_was_not_watched_live_is_imported
test_undo = test_footage.test_taking_back_spares_other_days_and_what_the_farmer_has_entered
test_surplus = test_footage.test_an_import_pushes_out_no_live_clip_or_event
test_filters = test_api.test_filters
test_pages = test_api.test_pages_hold_each_event_once_while_more_arrive
test_split = test_heats.test_a_second_cow_is_heard_of_and_gets_her_own_window
test_returns = test_heats.test_programs_are_reminded_once_and_by_day_unless_she_is_back_already
test_quiet = test_alerts.test_quiet_hours_hold_the_night_for_one_morning_summary
test_budgets = test_cameras.test_budgets_add_up_by_the_hour_once_and_no_cow_counts_twice
test_refit = test_cameras.test_verdicts_go_to_one_refit_once_the_farmer_pauses
test_pens = test_scenes.test_the_history_of_a_picture_that_is_split_stays_listed
test_batch = test_scale.test_a_batch_of_routine_news_takes_a_few_reads
test_cows = test_heats_to_cows.test_every_number_note_and_insemination_is_on_the_right_cow
test_import = test_herd_list.test_a_list_finds_known_cows_changes_nothing_twice_and_can_be_undone
test_twins = test_heats.test_a_mount_seen_again_after_a_restart_is_one_event
test_chat = test_answers.test_an_answer_to_an_outdated_card_overwrites_nothing
test_workers = test_delivery.test_workers_side_by_side_send_each_delivery_once_and_in_order


@pytest.fixture(scope="module")
def postgres():
    debian = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    initdb = shutil.which("initdb") or debian or pytest.skip("PostgreSQL is not installed")
    user, port = "nobody" if os.geteuid() == 0 else None, free_port()  # it will not run as root
    url = f"postgresql://byre@127.0.0.1:{port}/postgres"

    def answers():
        try:
            return psycopg.connect(url).close() is None
        except psycopg.OperationalError:
            return False

    with tempfile.TemporaryDirectory(prefix="byre-") as folder:
        if user:
            shutil.chown(folder, user)
        how = {
            "user": user,
            "cwd": folder,
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.STDOUT,
        }
        options = ["-U", "byre", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([initdb, "-D", folder, *options], check=True, **how)
        options = ["-D", folder, "-k", "", "-h", "127.0.0.1", "-p", str(port), "-F"]
        with subprocess.Popen([Path(initdb).with_name("postgres"), *options], **how) as server:
            try:
                wait_for(answers)
                yield url
            finally:
                server.send_signal(signal.SIGQUIT)


@pytest.fixture
def farm(settings, postgres):
    with psycopg.connect(postgres) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    with closing(
        SampleSite(settings.model_copy(update={"database_url": SecretStr(postgres)}))
    ) as made:
        yield made


def test_no_heat_is_lost(farm):
    test_nothing_is_lost.test_no_heat_or_insemination_is_lost_and_every_undo_restores(farm, 0)


def test_replicas_that_take_the_same_mounts_at_once_make_one_heat_and_one_alert(farm, receiver):
    farm.configure(receiver.person(), receiver.webhook())
    events = [mount(NOON - 600 + 30 * n) for n in range(8)]

    def replica(order):
        site = Site(farm.settings, lambda: NOON)
        site.database.migrate()
        for event in order:
            take_in(site, [event])
        site.database.engine.dispose()

    with ThreadPoolExecutor() as pool:
        list(pool.map(replica, [events, events[::-1], events[::2] + events[1::2]]))
    farm.wait_until(NOON + 60)
    assert [heat["mounts"] for heat in farm.heats()] == [8]
    assert (receiver.types().count("event.created"), len(receiver.got("/person"))) == (8, 1)


@pytest.mark.parametrize(
    ("scheme", "options", "idle_s"),
    [
        ("postgres", "", 15),
        ("postgresql", "", 15),
        ("postgresql+psycopg", "?keepalives_idle=99", 99),
    ],
)
def test_any_usual_address_connects_and_soon_notices_a_vanished_server(
    postgres, scheme, options, idle_s
):
    engine = Database(f"{scheme}://{postgres.partition('://')[2]}{options}").engine
    with engine.connect() as connection:
        descriptor = os.dup(connection.connection.fileno())
        with socket.socket(fileno=descriptor) as link:
            assert link.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE) == idle_s
    engine.dispose()
