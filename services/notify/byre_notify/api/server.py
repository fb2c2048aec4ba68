"""The web server, which moves to another address when the network switch is thrown."""

import socket
import threading

import uvicorn
from starlette.types import ASGIApp

from byre_notify.storage import network
from byre_shared import problems
from byre_shared.errors import InputError
from byre_shared.settings import Settings

SHUTDOWN_S = 3
_LOOK_EVERY_S = 0.25


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        why = str(error.strerror).partition(" (")[0]
        raise InputError(f"cannot listen on {host}:{port}: {why}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class WebServer:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        """Raises `InputError` if the port is taken."""
        self._app, self._settings = app, settings
        self._take_port()

    def run(self, stop: threading.Event) -> None:
        while self._serve_until_switched(stop):
            self._take_port()

    def _take_port(self) -> None:
        settings = self._settings
        self._wanted = network.host(settings)
        try:
            self._listener = _listen(self._wanted, settings.port)
        except InputError as error:
            # Another program may hold the port on the network alone, and alerts must go on.
            self._listener = _listen(settings.host, settings.port)
            text = f"Phones cannot reach Byre, as it {error}. Restart it with another --port."
            problems.report("network", text)
        else:
            problems.clear("network")

    def _serve_until_switched(self, stop: threading.Event) -> bool:
        """Ends every connection, so that none from the network outlasts the switch."""
        # No access log: a signed link would be written to it.
        options = uvicorn.Config(
            self._app, log_config=None, access_log=False, timeout_graceful_shutdown=SHUTDOWN_S
        )
        server, switched = uvicorn.Server(options), False
        thread = threading.Thread(target=server.run, args=([self._listener],), daemon=True)
        thread.start()
        while not (stop.wait(_LOOK_EVERY_S) or switched) and thread.is_alive():
            switched = network.host(self._settings) != self._wanted
        server.should_exit = True
        thread.join()
        self._listener.close()
        return switched and not stop.is_set()
