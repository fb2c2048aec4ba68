"""No list does more work for a longer history. Work is counted in SQLite's own steps."""

from httpx2 import URL
from sqlalchemy import event

from tests.notify import scale


def test_no_request_grows_with_the_history(farm, monkeypatch):
    monkeypatch.setattr(scale, "EVENTS_A_DAY", 300)
    clients, steps = scale.set_up(farm), [0]

    def count():
        steps[0] += 1

    def work():
        for path in scale.REQUESTS:
            for number, client in enumerate(clients):
                steps[0] = 0
                limit = {"limit": 2} if path.startswith(("/events", "/heats")) else {}
                client.get(URL(path).copy_merge_params(limit)).raise_for_status()
                yield (path, number), steps[0]

    engine = farm.site.database.engine
    event.listen(
        engine, "checkout", lambda connection, *_: connection.set_progress_handler(count, 20)
    )
    scale.fill(farm, 0, 10_000)
    small = dict(work())
    scale.fill(farm, 10_000, 40_000)
    grown = {key: (small[key], n) for key, n in work() if n > 1.5 * small[key] + 10}
    assert not grown
