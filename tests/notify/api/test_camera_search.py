"""The routes that find and try cameras, against real servers on loopback."""

import socket
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import cv2
import numpy as np
import psutil
import pytest

from byre_ingest.trial import try_camera
from byre_notify.api import camera_search
from byre_notify.cameras import trial
from byre_shared.config import Camera
from tests.ingest.test_probe import shot
from tests.ingest.test_source import self_signed, serving
from tests.ingest.videos import write_video
from tests.onvif import USER, OnvifCamera, Profile
from tests.rtsp import PASSWORD
from tests.servers import wait_for
from tests.system.processes import gone

SEARCH = "/config/barns/home/camera-search"


@pytest.fixture
def silent():
    """A port that takes connections and says nothing."""
    with closing(socket.create_server(("127.0.0.1", 0))) as server:
        yield f"127.0.0.1:{server.getsockname()[1]}"


@pytest.fixture(autouse=True)
def motion_only(monkeypatch):
    monkeypatch.setenv("BYRE_MOTION_ONLY", "1")


def served(tmp_path, tls=None, **video):
    """Over HTTP, the seconds that a trial needs come at once."""
    return serving(write_video(tmp_path / "a.mp4", 5, **video).read_bytes(), "video/mp4", tls)


def test_only_an_administrator_of_a_barn_at_this_site_reaches_its_cameras(farm):
    with OnvifCamera([Profile("rtsp://127.0.0.1/main")]) as camera:
        farm.site.settings = farm.settings.model_copy(
            update={"discovery_target": camera.discovery_target}
        )
        login = {"address": camera.address, "username": USER, "password": PASSWORD}
        bodies = {"devices": None, "channels": login, "trial": {"url": f"http://{camera.address}/"}}

        def statuses(client, path=SEARCH):
            return {client.post(f"{path}/{k}", json=v).status_code for k, v in bodies.items()}

        assert statuses(farm.client(None)) == {401}
        assert statuses(farm.client(farm.token("farmer"))) == {403}
        assert statuses(farm.client(farm.token("admin", "away"))) == {404}
        farm.api.post("/config/barns", json={"name": "Far", "remote": True}).raise_for_status()
        assert statuses(farm.api, SEARCH.replace("home", "far")) == {409}
        assert (camera.searches, camera.requests) == (0, [])

        (channel,) = farm.api.post(f"{SEARCH}/channels", json=login).json()["items"]
        assert channel == {"number": 1, "url": "rtsp://127.0.0.1/main", "analysis_url": None}


@pytest.mark.parametrize(
    "path", ["/user=farmer_password=tlJwpbo6_channel=1", "/live?pwd=hunter2", "/hunter2/main"]
)
def test_a_password_that_a_camera_puts_in_its_address_is_saved_and_never_shown(farm, path):
    url = f"rtsp://127.0.0.1:9{path}"
    with OnvifCamera([Profile(url), Profile(f"{url}2", (640, 360))], "open") as camera:
        login = {"username": USER, "password": "hunter2"}
        found = farm.api.post(f"{SEARCH}/channels", json=login | {"address": camera.address})
    (channel,) = found.json()["items"]
    typed = login | {"name": "East", "url": channel["url"], "analysis_url": channel["analysis_url"]}
    moved = typed | {"url": typed["url"].replace("127.0.0.1", "localhost")}
    assert farm.api.post("/config/barns/home/cameras", json=moved).status_code == 422
    added = farm.api.post("/config/barns/home/cameras", json=typed)
    saved = farm.site.config.barns[0].cameras[-1]
    assert [each.get_secret_value() for each in (saved.url, saved.analysis_url)] == [url, f"{url}2"]
    farm.api.post("/config/barns/home/cameras", json=typed | {"url": url}).raise_for_status()
    shown = found.text + added.text + farm.api.get("/config").text
    assert path not in shown + farm.settings.config_path.read_text()


def test_only_a_camera_s_address_is_tried(farm, tmp_path):
    video = write_video(tmp_path / "a.mp4", 1)
    for text in (str(video), f"file://{video}", f"concat:{video}", ""):
        assert farm.api.post(f"{SEARCH}/trial", json={"url": text}).status_code == 422
    for text in (f"file://{video}", "127.0.0.1:99999", "127.0.0.1:port", "http://"):
        answer = farm.api.post(f"{SEARCH}/channels", json={"address": text})
        assert "give the camera's address" in answer.json()["detail"]
    with farm.site.editing() as edit:
        edit.camera(edit.config.barns[0], "north")["url"] = str(video)
    assert farm.api.post(f"{SEARCH}/trial", json={"camera": "north"}).status_code == 422


def test_a_saved_password_is_not_tried_on_another_host(farm, rtsp):
    typed = {"name": "East", "url": rtsp.url("locked/none"), "username": USER, "password": PASSWORD}
    farm.api.post("/config/barns/home/cameras", json=typed).raise_for_status()
    moved = {"camera": "east", "url": typed["url"].replace("127.0.0.1", "localhost")}
    assert "password" in farm.api.post(f"{SEARCH}/trial", json=moved).json()["detail"]
    # The server says that a path is missing only to one who has signed in.
    found = farm.api.post(f"{SEARCH}/trial", json={"camera": "east"}).json()
    assert found["problem"].startswith("the camera has no stream at this path")


def test_a_trial_is_cut_off_and_hides_its_password_from_other_users(farm, silent, monkeypatch):
    monkeypatch.setattr(trial, "PATIENCE_S", 2)
    typed = {"url": f"rtsp://{silent}/a", "username": USER, "password": PASSWORD}

    def running():
        found = [p for p in psutil.Process().children() if "byre_ingest.trial" in p.cmdline()]
        return len(found) == camera_search.MOST_AT_ONCE and found

    with ThreadPoolExecutor() as pool:
        asked = [pool.submit(farm.api.post, f"{SEARCH}/trial", json=typed) for _ in range(2)]
        processes = wait_for(running)
        assert not [p for p in processes if PASSWORD in f"{p.cmdline()} {p.environ()}"]
        assert farm.api.post(f"{SEARCH}/trial", json=typed).status_code == 429
    assert all("too little video" in each.result().json()["problem"] for each in asked)
    assert gone(processes)


def test_a_certificate_is_offered_and_then_trusted(tmp_path):
    with served(tmp_path, self_signed(tmp_path)) as port:

        def tried(certificate):
            camera = Camera(id="a", url=f"https://127.0.0.1:{port}/", certificate=certificate)
            return try_camera(camera, lambda: None)

        first, changed = tried(None), tried("0" * 64)
        assert "is not trusted yet" in first.problem and "has changed" in changed.problem
        assert changed.certificate == first.certificate
        assert tried(first.certificate).problem is None


def test_a_turn_is_proposed_and_a_bad_sub_stream_is_named(tmp_path, backbone):
    grey = shot("oblique", 1)
    with (
        served(tmp_path, size=grey.shape[::-1], draw=lambda *_: grey) as port,
        serving(b"<html>", "text/html") as page,
    ):
        camera = Camera(id="a", url=f"http://127.0.0.1:{port}/")
        assert try_camera(camera, lambda: backbone).rotate == 90
        camera = Camera(id="a", url=camera.url, analysis_url=f"http://127.0.0.1:{page}/", rotate=90)
        found = try_camera(camera, lambda: backbone)
    assert (found.problem, found.rotate) == (None, None)
    assert "does not send video" in found.sub_stream_problem
    picture = cv2.imdecode(np.frombuffer(b64decode(found.jpeg), np.uint8), cv2.IMREAD_GRAYSCALE)
    assert abs(picture.astype(int) - shot("oblique", 0)).mean() < 6
