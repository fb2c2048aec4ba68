"""A short seeded run of the fault suite, and whether the drills' checks can fail."""

import pytest
from sqlalchemy import text

from byre_lab.drills.disk import SmallDisk
from byre_lab.drills.fleet import Fleet
from byre_lab.drills.soak import find_leaks
from byre_lab.drills.suite import Plan, Suite
from byre_shared.errors import InputError


@pytest.mark.accuracy
@pytest.mark.timeout(900)
def test_no_mount_is_lost_to_any_kind_of_fault(tmp_path):
    plan = Plan(
        seed=1,
        faults=27,
        every_s=0.8,
        cut_off_s=2,
        mount_every_s=0.7,
        lease_s=2,
        wrong_years=(1970,),
    )
    with Fleet(tmp_path) as fleet:
        try:
            with Fleet() as trial:
                SmallDisk(trial, 1)
        except InputError as error:
            pytest.skip(str(error))
        suite = Suite(fleet, plan, print)
        audit = suite.run()
        report = audit.report()
        print(report.figures)
        assert report.failures == []
        assert len(report.figures["kinds"]) == plan.faults + 6
        assert report.figures["clips"] >= plan.cameras

        with suite.hub.database.write() as session:
            newest = "(SELECT max(seq) FROM events WHERE action = 'mounting' AND NOT near_miss)"
            session.execute(text(f"UPDATE events SET id = 'another' WHERE seq = {newest}"))
            session.execute(text("UPDATE events SET start_s = 60 WHERE verdict = 'right'"))
        suite.hub.redis.delete(*suite.hub.redis.keys("byre:receipts:*"))
        received = suite.hub.receiver.received
        first = next(each for each in received if each.body["type"] == "event.created")
        received.append(first._replace(id="msg_another"))
        suite.people.taken.update(sound=5, slow=-5)
        failures = "\n".join(audit.report().failures)
    for words in ("mounts were not stored", "never fed", "clips were lost", "had another id"):
        assert words in failures
    assert "have the wrong time" in failures
    assert "second copies" in failures
    assert "to slow count as delivered" in failures
    assert "refit was lost" in failures


def test_the_soak_tells_a_leak_from_warming_up():
    samples = {
        ("steady", "MB"): [min(100 + 2 * n, 150) for n in range(100)],
        ("leaky", "MB"): [150 + 0.3 * n for n in range(100)],
        ("leaky", "files"): [20 + n // 5 for n in range(100)],
    }
    assert [failure.split()[0] for failure in find_leaks(samples).failures] == ["leaky", "leaky"]
