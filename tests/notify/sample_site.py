"""A site with a clock that the test turns, and receivers on loopback."""

import json
import threading
from datetime import UTC, datetime
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from fastapi.testclient import TestClient

from byre_notify import chores
from byre_notify.alerts import delivery
from byre_notify.api.app import create_app
from byre_notify.api.callers import RateLimit
from byre_notify.herd.intake import take_in
from byre_notify.storage import tokens
from byre_notify.storage.database import Database
from byre_notify.storage.site import Site
from byre_notify.storage.tables import KeyRow
from byre_shared.messages import CameraStatus, ClipResult, Event
from byre_shared.settings import sqlite_url
from byre_shared.storage.store import clip_key, snapshot_key
from byre_shared.streams import connect

TOKEN = "first-token-for-tests"
HOUR = 3600
DAY = 86_400
CLIP = bytes(range(256)) * 8
_WHOLE = [[0, 0], [1, 0], [1, 1], [0, 1]]
_SERIAL = count()


def at(text):
    return datetime.fromisoformat(text).timestamp()


def stamp(t_s):
    return datetime.fromtimestamp(t_s, UTC).isoformat()


NOON = at("2026-06-10T12:00+01:00")


def camera(name, pen="heifers"):
    pens = [{"id": pen, "polygon": _WHOLE}]
    return {"id": name, "url": "rtsp://127.0.0.1:9/none", "scene": {"pens": pens}}


BARNS = [
    {"id": "home", "timezone": "Europe/Dublin", "cameras": [camera("north"), camera("south")]},
    {"id": "away", "cameras": [camera("north", "away-pen")]},
]


def mount(start_s, **fields):
    usual = {
        "id": f"e{next(_SERIAL)}",
        "barn": "home",
        "camera": "north",
        "pen": "heifers",
        "action": "mounting",
        "confidence": 0.9,
        "start_s": float(start_s),
        "end_s": start_s + 5.0,
        "box_xyxy": (100.0, 50.0, 300.0, 200.0),
        "source_size": (640, 360),
        "model": "shipped",
        "features": (1.0, 2.0),
    }
    return Event(**usual | fields)


class Receiver:
    """Records each request. `answer(request)` gives the status, the headers and any JSON."""

    def __init__(self, port=0):
        self.requests = []
        self.answer = lambda request: (200, {})
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                request = SimpleNamespace(path=self.path, headers=dict(self.headers), body=body)
                request.json = json.loads(body) if body.startswith(b"{") else None
                receiver.requests.append(request)
                status, headers, *content = receiver.answer(request)
                data = json.dumps(content[0]).encode() if content else b""
                self.send_response(status)
                for name, value in (headers | {"content-length": len(data)}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(data)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
        self.address = f"127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def webhook(self, path="/hook", **fields):
        return {"webhook": f"http://{self.address}{path}", **fields}

    def person(self, path="/person", **fields):
        return {"notify": f"json://{self.address}{path}", **fields}

    def got(self, path):
        return [request.json for request in self.requests if request.path == path]

    def types(self, path="/hook"):
        return [body["type"] for body in self.got(path)]

    def close(self):
        self._server.shutdown()
        self._server.server_close()


@cache
def _empty_database():
    """Migrated once, as that would be most of a short test. Each site still makes its own keys."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "byre.db")
        database = Database(sqlite_url(path))
        database.migrate()
        with database.write() as session:
            session.query(KeyRow).delete()
        database.engine.dispose()
        return path.read_bytes()


class SampleSite:
    def __init__(self, settings, now_s=NOON):
        self.settings, self.now_s = settings, now_s
        is_new = not any(settings.data_dir.glob("*"))
        self.configure()
        database = settings.data_dir / "byre.db"
        if not settings.database_url and is_new:
            database.parent.mkdir(parents=True, exist_ok=True)
            database.touch(0o600)
            database.write_bytes(_empty_database())
        self.site = Site(settings, lambda: self.now_s)
        self.site.database.migrate()
        self.redis = connect(settings.events_redis_url)
        self.app = create_app(self.site, TOKEN, self.redis, threading.Event())
        self.app.state.rate_limit = RateLimit(1e9, 10**9)
        self.api = self.client(TOKEN)

    def configure(self, *recipients, retention=None, barns=BARNS, **alerts):
        alerts = {"recipients": recipients, **alerts}
        retention = {"free_gb": 0} | (retention or {})  # whatever this machine has free
        new = self.settings.config_path.with_suffix(".new")
        new.write_text(json.dumps({"barns": barns, "alerts": alerts, "retention": retention}))
        new.replace(self.settings.config_path)

    def client(self, token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return TestClient(self.app, base_url="http://testserver/api/v1", headers=headers)

    def token(self, role, *barns):
        with self.site.database.write() as session:
            return tokens.create(session, "test", role, barns, self.now_s)[1]

    def take(self, *messages):
        take_in(self.site, messages)

    def clip_for(self, event, video=CLIP, picture=b"\xff\xd8picture", coat=None, cow_box=None):
        place = event.barn, event.camera, event.id
        self.site.store.put(clip_key(*place), video)
        self.site.store.put(snapshot_key(*place), picture)
        barn, name, event_id = place
        times = {"start_s": event.start_s - 5, "duration_s": 13.0}
        her = {"coat": coat or b"", "cow_box": cow_box}
        return ClipResult(barn=barn, camera=name, event_id=event_id, **times, **her)

    def sees(self, start_s, coat=None, **fields):
        """A mount and its clip come in as they happen, and what is due is sent."""
        event = mount(start_s, **fields)
        self.wait_until(max(self.now_s, event.end_s))
        self.take(event, self.clip_for(event, coat=coat))
        self.send()
        return event

    def status(self, state, since_s, name="north", t_s=None, **fields):
        t_s = t_s or self.now_s
        return CameraStatus(
            barn="home", camera=name, t_s=t_s, state=state, since_s=since_s, **fields
        )

    def send(self):
        delivery.drain(self.site)

    def wait_until(self, end_s):
        """Turns the clock forward, stopping at each delivery that falls due on the way."""
        while due := [t for t in self._due_times() if t <= end_s]:
            self.now_s = max(self.now_s, min(due))
            self.send()
        self.now_s = end_s

    def _due_times(self):
        with self.site.database.engine.connect() as connection:
            query = "SELECT due_s FROM deliveries WHERE due_s IS NOT NULL"
            return connection.exec_driver_sql(query).scalars().all()

    def watch(self, after_s=0, listening_since_s=None):
        """The periodic checks. Unless told otherwise, no camera's silence is held against it."""
        self.wait_until(self.now_s + after_s)
        chores.watch(self.site, self.redis, listening_since_s or self.now_s)
        self.send()

    def get(self, path, **params):
        answer = self.api.get(path, params=params)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def heats(self, **params):
        """Oldest first."""
        return self.get("/heats", **params)["items"][::-1]

    def judge(self, event, verdict, **more):
        answer = self.api.put(f"/events/{event.id}/verdict", json={"verdict": verdict, **more})
        assert answer.status_code == 200, answer.text
        return answer.json()

    def change(self, heat, **fields):
        answer = self.api.patch(f"/heats/{heat['id']}", json=fields)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def does(self, method, path, **body):
        """Returns the id of the change, for `undo`."""
        answer = self.api.request(method, path, json=body or None)
        assert answer.is_success, answer.text
        return answer.headers.get("Byre-Change")

    def undo(self, change):
        self.does("POST", f"/changes/{change}/undo")

    def cow(self, number):
        (found,) = (cow for cow in self.get("/cows", q=number)["items"] if cow["number"] == number)
        return self.get(f"/cows/{found['id']}")

    def record(self, number, kind, at_s=None, **fields):
        path = f"/cows/{self.cow(number)['id']}/records"
        return self.does("POST", path, kind=kind, at=stamp(at_s or self.now_s), **fields)

    def close(self):
        self.redis.close()
        self.site.database.engine.dispose()
