"""An HTTP server and mosquitto on loopback. Each can go down, and come back on the same port."""

import getpass
import json
import shutil
import socket
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from paho.mqtt.client import CallbackAPIVersion, Client

from tests.pipeline.runs import wait_until
from tests.programs import require
from tests.sources.servers import running
from tests.views.support import free_port, started


class _Peer(ExitStack):
    def __enter__(self):
        self.port = free_port()
        self.start()
        return self

    stop = ExitStack.close


class Receiver(_Peer):
    """Answers with each of `statuses`, and then with 204."""

    def __init__(self):
        super().__init__()
        self.requests, self.messages, self.statuses = [], [], []
        self.may_answer = threading.Event()
        self.may_answer.set()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def start(self):
        server = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler)
        server.owner = self
        self.enter_context(running(server))
        self.callback(self.may_answer.set)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        owner = self.server.owner
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        owner.requests.append(self)
        owner.may_answer.wait()
        status = owner.statuses.pop(0) if owner.statuses else 204
        if status == 204:
            owner.messages.append(message)
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


class Broker(_Peer):
    """It forgets everything when it stops."""

    def __init__(self, folder):
        super().__init__()
        self._folder, self._login = folder, None

    @property
    def url(self):
        return f"mqtt://127.0.0.1:{self.port}"

    def start(self, login=None):
        program = shutil.which("mosquitto", path="/usr/sbin") or require("mosquitto")
        lines = [f"listener {self.port} 127.0.0.1", f"user {getpass.getuser()}", "allow_anonymous true"]
        self._login = login
        if login:
            passwords = self._folder / "passwords"
            subprocess.run([require("mosquitto_passwd"), "-b", "-c", passwords, *login], check=True)
            lines[-1] = f"password_file {passwords}"
        (config := self._folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        self.process = self.enter_context(started([program, "-c", config], stderr=subprocess.DEVNULL))
        wait_until(self._listens)

    def _listens(self):
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", self.port))

    @contextmanager
    def heard(self):
        """The list of all that is published from now on, after what was retained."""
        heard, subscribed = Heard(), threading.Event()
        client = Client(CallbackAPIVersion.VERSION2)
        if self._login:
            client.username_pw_set(*self._login)
        client.on_message = lambda _client, _data, message: heard.append((message.topic, message.payload))
        client.on_subscribe = lambda *_: subscribed.set()
        client.connect("127.0.0.1", self.port)
        client.subscribe("#", qos=1)
        client.loop_start()
        try:
            wait_until(subscribed.is_set)
            yield heard
        finally:
            client.disconnect()
            client.loop_stop()


class Heard(list):
    def on(self, ending):
        return [payload for topic, payload in self.copy() if topic.endswith(ending)]

    def messages(self):
        return list(map(json.loads, self.on("/event")))

    def phases(self):
        return [message["phase"] for message in self.messages()]

    def await_latest(self, ending, payload):
        wait_until(lambda: self.on(ending)[-1:] == [payload])
