"""From `problems.report` in any process to the API and the metrics."""

import subprocess
import sys

from pydantic import SecretStr

from byre_notify.alerts.receivers import STUCK_AFTER_S
from byre_shared import problem_board, problems
from byre_shared.problems import Problem
from byre_shared.streams import connect
from tests.notify.sample_site import NOON, mount
from tests.servers import wait_for

ANOTHER_PROCESS = """
from byre_shared import problems
from byre_shared.runner.health import Health, serving
from byre_shared.settings import Settings

with serving(Settings(), Health()):
    problems.report("network", "The weights are missing.")
    input()
    problems.clear("network")
    input()
"""


def shown(client, **query):
    return {
        each["key"]: each["text"] for each in client.get("/problems", params=query).json()["items"]
    }


def test_a_problem_of_another_process_is_shown_until_it_is_over(farm):
    command = [sys.executable, "-c", ANOTHER_PROCESS]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as process:
        assert wait_for(lambda: shown(farm.api)) == {"network": "The weights are missing."}
        assert (
            'byre_problem{barn="",key="network"} 1'
            in farm.api.get("http://testserver/metrics").text
        )
        public = farm.client(None).get("http://testserver/metrics").text
        assert "byre_problems 1" in public
        assert 'key="network"' not in public
        process.stdin.write(b"\n")
        wait_for(lambda: not shown(farm.api))
        process.stdin.write(b"\n")


def test_problems_lapse_with_a_dead_process_or_after_their_time(farm):
    problem_board.post(farm.redis, "dead", [Problem("load", "Too much.")], lasts_s=-1)
    problems.report("repair", "A file was repaired.", for_s=0)
    assert shown(farm.api) == {}


def test_a_token_sees_only_the_problems_of_its_barns(farm):
    problems.report("load", "It names any barn.")
    for barn in ("home", "away"):
        problems.report(barn, "Its own.", barn=barn)
    assert list(shown(farm.client(farm.token("viewer", "home")))) == ["home"]
    assert list(shown(farm.client(farm.token("viewer", "home", "away")))) == [
        "load",
        "away",
        "home",
    ]
    assert list(shown(farm.api, barn="away")) == ["load", "away"]


def test_alerts_that_nobody_sends_or_takes_are_shown_as_stuck(farm, receiver):
    farm.configure(receiver.webhook())
    farm.take(mount(NOON))
    assert shown(farm.api) == {}
    farm.now_s += STUCK_AFTER_S
    assert "The deliver worker is not sending" in shown(farm.api)["alerts"]
    receiver.answer = lambda request: (503, {})
    farm.send()
    assert "503" in shown(farm.api)["alerts"]
    receiver.answer = lambda request: (200, {})
    farm.wait_until(farm.now_s + 60)
    assert shown(farm.api) == {}


def test_a_redis_that_is_down_is_a_problem_beside_the_reader_s_own(tmp_path):
    problems.report("disk", "The disk is nearly full.")
    found = problem_board.read(connect(SecretStr(f"unix://{tmp_path}/none")))
    assert [problem.key for problem in found] == ["disk", "redis"]
