"""Simulates a barn, runs Byre on it, and shows the alert and its clip as they arrive."""

import json
import queue
import shutil
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import httpx

from byre_shared.config.editing import editing

BYRE = [sys.executable, "-m", "byre_cli"]
PATIENCE_S = 120
webhooks: queue.Queue[dict[str, Any]] = queue.Queue()


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        webhooks.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(204)
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


def wait_for(kind: str, system: subprocess.Popen[bytes]) -> Any:
    deadline_s = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline_s and system.poll() is None:
        try:
            body = webhooks.get(timeout=0.5)
        except queue.Empty:
            continue
        if body["type"] == kind:
            return body["data"]
    sys.exit(f"The demo failed: no {kind} arrived.")


def main() -> None:
    folder = Path("out/demo")
    shutil.rmtree(folder, ignore_errors=True)
    print("Simulating a barn...", flush=True)
    subprocess.run([*BYRE, "simulate", folder, "--demo"], check=True)
    (video,) = folder.glob("*.mp4")
    receiver = HTTPServer(("127.0.0.1", 0), Receiver)
    threading.Thread(target=receiver.serve_forever, daemon=True).start()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    up = ["up", str(video), "--motion-only", "--data-dir", str(folder / "data")]
    hook = f"http://127.0.0.1:{receiver.server_port}/"
    with subprocess.Popen([*BYRE, *up, "--port", str(port), "--webhook", hook]) as system:
        try:
            event = wait_for("event.created", system)
            print(f"\nThe webhook has an alert:\n{json.dumps(event, indent=2)}\n", flush=True)
            wait_for("clip.ready", system)
            clip = httpx.get(event["clip_url"], trust_env=False).raise_for_status().content
            (folder / "clip.mp4").write_bytes(clip)
            print(f"Its clip has come too: play {folder / 'clip.mp4'}", flush=True)
        finally:
            system.terminate()
    with editing(folder / "data" / "byre.yaml") as edit:
        edit.recipients().clear()  # the webhook was remembered, and its receiver ends here
    print(f"\nTo see it in the web app, run:\n  .venv/bin/byre {' '.join(up)}")


if __name__ == "__main__":
    main()
