"""Cameras, as a real RTSP server with publishers that play files to it."""

import base64
import hashlib
import json
import subprocess
import threading
import time
from contextlib import contextmanager

import av

from byre_lab.drills.fleet import free_port, listening
from tests.servers import program, wait_for

#: mediamtx takes any password as a hash, and only some as they are.
PASSWORD = "p@s#s%41/w?d"


class RtspServer:
    """Paths under `locked/` need the user `farmer` with `PASSWORD`."""

    def __init__(self, folder, tls=None):
        """With `tls`, the paths of a certificate and its key, it serves `rtsps` on `tls_port`."""
        self.port, self.tls_port = free_port(), free_port()
        hashed = base64.b64encode(hashlib.sha256(PASSWORD.encode()).digest()).decode()
        anyone = [{"action": "publish"}, {"action": "read", "path": "~^open/"}]
        config = {
            "logLevel": "error",
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
            "authInternalUsers": [
                {"user": "any", "permissions": anyone},
                {"user": "farmer", "pass": f"sha256:{hashed}", "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }
        if tls:
            config |= {
                "rtspEncryption": "optional",
                "rtspsAddress": f"127.0.0.1:{self.tls_port}",
                "rtspServerCert": str(tls[0]),
                "rtspServerKey": str(tls[1]),
            }
        (folder / "mediamtx.yml").write_text(json.dumps(config))
        self._process = subprocess.Popen([program("mediamtx")], cwd=folder)
        wait_for(lambda: listening(self.tls_port if tls else self.port))

    def url(self, path, login=""):
        return f"rtsp://{login}127.0.0.1:{self.port}/{path}"

    @contextmanager
    def playing(self, video, path, loop=True, jump_s=0, cue=None):
        """Publishes in real time. Yields the wall-clock time of the first frame.

        Each lap's timestamps start `jump_s` later than they should. With `cue`, an event, the first
        picture stands still until that is set.
        """
        stop = threading.Event()
        with (
            av.open(video) as source,
            av.open(self.url(path), "w", "rtsp", {"rtsp_transport": "tcp"}, timeout=30) as sink,
        ):
            streams = {s.index: sink.add_stream_from_template(s) for s in source.streams}
            packets = [
                (bytes(p), p.pts, p.dts, p.is_keyframe, p.time_base, streams[p.stream_index])
                for p in source.demux()
                if p.size
            ]
            sink.start_encoding()
            started_s, length_s = time.time(), source.duration / av.time_base

            def schedule():
                """Each packet, how much later than in the file it is sent, and its jump."""
                waited_s = 0
                while cue and not cue.is_set():
                    yield packets[0], waited_s, 0
                    waited_s += length_s / len(packets)
                for lap in range(100 if loop else 1):
                    yield from ((each, waited_s + lap * length_s, lap * jump_s) for each in packets)

            def play():
                for (
                    data,
                    pts,
                    dts,
                    is_keyframe,
                    time_base,
                    stream,
                ), late_s, jumped_s in schedule():
                    shift = round(late_s / time_base)
                    if stop.wait(started_s + float((dts + shift) * time_base) - time.time()):
                        return
                    packet = av.Packet(data)
                    shift += round(jumped_s / time_base)
                    packet.pts, packet.dts = pts + shift, dts + shift
                    packet.is_keyframe, packet.time_base = is_keyframe, time_base
                    packet.stream = stream
                    sink.mux(packet)

            thread = threading.Thread(target=play)
            thread.start()
            try:
                yield started_s
            finally:
                stop.set()
                thread.join()

    def close(self):
        self._process.kill()
        self._process.wait()
