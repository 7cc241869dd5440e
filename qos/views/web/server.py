"""The page's HTTP server, on threads of its own."""

import errno
import logging
import socket
import sys
import threading
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from waitress import wasyncore
from waitress.server import create_server

from qos.commands import Send
from qos.errors import QosError
from qos.settings.schema import Settings
from qos.views.web.access import Access
from qos.views.web.routes import MAX_BODY_BYTES, create_app
from qos.views.web.stage import WebStage

THREADS = 12
MAX_CONNECTIONS = 200
IDLE_SECONDS = 15


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, TypeError) as error:  # TypeError: a name that cannot be encoded
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise QosError(
                f"Port {port} on {host} is in use. Choose another with --set view.port=N "
                "(0 picks a free one), or run with --view none."
            ) from error
        raise QosError(f"Cannot serve the page on {host}, port {port}: {error}. Check view.host.") from error
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        # Waitress cannot time out a viewer that stopped reading in the middle of a picture; Linux can.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * IDLE_SECONDS)
    return listener


def _link(address: str, port: int, token: str | None) -> str:
    host = socket.gethostname() if ip_address(address).is_unspecified else address
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/" + (f"?token={token}" if token else "")


class WebView(WebStage):
    """Waitress sends from one event loop, so a stalled viewer holds a buffer and never a thread."""

    def __init__(self, settings: Settings, send: Send, config_path: Path | None) -> None:
        super().__init__(settings, send, config_path)
        listener = _listen(settings.view.host, settings.view.port)
        address, port = listener.getsockname()[:2]
        access = Access(settings.view, address, port)
        self.url = _link(address, port, access.generated_token)
        logging.getLogger("waitress").setLevel(logging.ERROR)  # it reports every queued request
        self._channels: dict[int, Any] = {}
        self._server: Any = create_server(
            create_app(self, access),
            self._channels,
            sockets=[listener],
            threads=THREADS,
            connection_limit=MAX_CONNECTIONS,
            channel_timeout=IDLE_SECONDS,
            cleanup_interval=2,
            max_request_body_size=MAX_BODY_BYTES,
            max_request_header_size=32 * 1024,
            log_socket_errors=False,
            asyncore_use_poll=True,
            ident="qos-bgs",
        )
        self._thread = threading.Thread(target=self._server.run, name="web", daemon=True)
        self._thread.start()
        hint = " (add ?token= and your token)" if access.token and not access.generated_token else ""
        print(f"Watch and tune at {self.url}{hint}", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._thread.is_alive():
            self.update()  # wakes the requests that wait for a frame
            self._server.task_dispatcher.shutdown(timeout=1)
            self._server.trigger.pull_trigger(lambda: wasyncore.close_all(self._channels))
            self._thread.join(1)
