"""Cameras and files as they really are: self-signed, snapshots only, dropped, and with no rate."""

import re
import ssl
import subprocess
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import pytest

from byre_ingest.bursts import bursts
from byre_ingest.probe import probe
from byre_ingest.recording import Recording
from byre_ingest.source import Source, source_of
from byre_ingest.timeline import Timeline
from byre_lab.drills.fleet import free_port
from byre_shared.config import Camera
from byre_shared.errors import InputError
from byre_shared.messages import Frame
from tests.ingest.videos import picture, time_shown, write_video
from tests.rtsp import RtspServer
from tests.servers import program


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("video") / "a.mp4")


def self_signed(folder, words="-subj /CN=IPCAM"):
    files = folder / "camera.pem", folder / "camera.key"
    command = f"req -x509 -newkey rsa:2048 -nodes {words}".split()
    subprocess.run(
        [program("openssl"), *command, "-out", files[0], "-keyout", files[1]], check=True
    )
    return files


@contextmanager
def serving(body, content_type, tls=None):
    """Yields the port of a web server that answers every path with `body`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def opened(url, **settings):
    camera = Camera(id="a", url=url, **settings)
    return source_of(camera, camera.url).open()


def assert_named_and_then_trusted(url):
    with pytest.raises(InputError, match=r"not trusted \(self.signed") as caught:
        opened(url)
    fingerprint = re.search(r'`certificate: "(\w+)"`', str(caught.value))[1]
    as_browsers_show_it = ":".join(re.findall("..", fingerprint.upper()))
    with opened(url, certificate=as_browsers_show_it) as container:
        assert next(container.demux(video=0)).size
    with pytest.raises(InputError, match=f"not the one in `certificate`.*{fingerprint}"):
        opened(url, certificate="0" * 64)


def test_a_self_signed_rtsps_camera_is_named_and_can_be_trusted(tmp_path, video):
    server = RtspServer(tmp_path, self_signed(tmp_path))
    with closing(server), server.playing(video, "open/a"):
        assert_named_and_then_trusted(f"rtsps://127.0.0.1:{server.tls_port}/open/a")


def test_a_port_without_tls_is_named():
    with serving(b"", "text/html") as port, pytest.raises(InputError, match="does not speak TLS"):
        opened(f"https://127.0.0.1:{port}/video", certificate="0" * 64)


@pytest.mark.parametrize(
    "words",
    [
        "-subj /CN=IPCAM -addext basicConstraints=CA:FALSE",
        "-subj /CN=cam -addext subjectAltName=IP:192.0.2.64",
    ],
)
def test_a_self_signed_https_camera_is_named_and_can_be_trusted(tmp_path, video, words):
    with serving(video.read_bytes(), "video/mp4", self_signed(tmp_path, words)) as port:
        assert_named_and_then_trusted(f"https://127.0.0.1:{port}/video")


def test_a_certificate_out_of_date_is_named(tmp_path, video):
    dates = "-not_before 19700102000000Z -not_after 19800101000000Z"
    tls = self_signed(tmp_path, f"-subj /CN=IPCAM {dates}")
    with serving(video.read_bytes(), "video/mp4", tls) as port:
        with pytest.raises(InputError) as caught:
            opened(f"https://127.0.0.1:{port}/video")
        fingerprint = re.search(r'"(\w{64})"', str(caught.value))[1]
        with pytest.raises(InputError, match=r"has expired.*set the camera's clock"):
            opened(f"https://127.0.0.1:{port}/video", certificate=fingerprint)


@pytest.mark.parametrize("path", ["snapshot.jpg", "cgi-bin/snapshot.cgi?channel=1"])
def test_a_snapshot_address_is_called_so(path):
    jpeg = cv2.imencode(".jpg", picture(0))[1].tobytes()
    with serving(jpeg, "image/jpeg") as port, pytest.raises(InputError, match="a single picture"):
        probe(Source(f"http://127.0.0.1:{port}/{path}"), Camera(id="a"))


def test_a_stream_that_worked_gets_no_advice_on_setting_up(rtsp, video):
    source = Source(rtsp.url("open/drops"))
    with rtsp.playing(video, "open/drops"):
        container = source.open()
        live = bursts(source, container, Timeline(container.streams.video[0]), threading.Event())
        next(live), next(live)
    with container, pytest.raises(InputError, match="was working, and has dropped"):
        list(live)
    with pytest.raises(InputError, match="was working, and has dropped"):
        source.open()


def without_timing(path):
    """x264 always states its rate, which cheap cameras do not: this clears that from each SPS."""

    def cleared(match):
        bits = "".join(f"{byte:08b}" for byte in match[2].replace(b"\0\0\3", b"\0\0"))
        bits, count = re.subn(f"1{1:032b}{20:032b}.", "0", bits)
        assert count == 1
        return match[1] + int(bits + "0", 2).to_bytes((len(bits) + 1) // 8).rstrip(b"\0")

    path.write_bytes(re.sub(rb"(?s)(\0\0\x01\x67)(.*?)(?=\0\0\0?\x01)", cleared, path.read_bytes()))
    return path


def test_a_bare_stream_with_no_rate_asks_for_it(tmp_path):
    path = write_video(tmp_path / "a.h264")
    assert Recording(path).source_size == (320, 176)
    with pytest.raises(InputError, match=r"does not state its frame rate.*--fps.*source_fps"):
        Recording(without_timing(path))
    frames = [m for m in Recording(path, 10).frames(Camera(id="a")) if isinstance(m, Frame)]
    assert len(frames) == 16
    assert [f.t_s for f in frames] == pytest.approx([time_shown(f.luma) for f in frames], abs=0.13)
    camera = Camera(id="a", url=str(path), source_fps=10)
    assert probe(source_of(camera, camera.url), camera).fps == 10


def test_a_camera_cannot_send_ffmpeg_to_a_file_or_another_protocol(tmp_path):
    local = write_video(tmp_path / "local.ts")
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\nfile:{local}\n#EXT-X-ENDLIST\n"
    with (
        serving(playlist.encode(), "application/x-mpegurl") as port,
        pytest.raises(InputError),
    ):
        opened(f"http://127.0.0.1:{port}/a.m3u8")

    # Left to itself, FFmpeg follows this one, and listens on the port that it names.
    session = f"v=0\nc=IN IP4 127.0.0.1\nm=video {free_port()} RTP/AVP 96\na=rtpmap:96 H264/90000\n"
    with (
        serving(session.encode(), "application/sdp") as port,
        pytest.raises(InputError, match="does not send video"),
    ):
        opened(f"http://127.0.0.1:{port}/a.sdp")
