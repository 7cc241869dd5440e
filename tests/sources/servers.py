"""An HTTP camera, and TLS in front of any server, on loopback."""

import select
import socket
import ssl
import subprocess
import threading
import time
from base64 import b64encode
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler, ThreadingTCPServer

import cv2

from tests.clips import numbered
from tests.programs import require


@contextmanager
def running(server):
    server.daemon_threads = True
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class HttpCamera(ThreadingHTTPServer):
    """Streams multipart JPEG from a path with `video` in it, and answers any other with one image."""

    def __init__(self, login=None, challenge='Basic realm="camera"', fps=25):
        super().__init__(("127.0.0.1", 0), _CameraHandler)
        self.login, self.challenge, self.fps = login, challenge, fps
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pictures = numbered(1000)
        self.refused_logins = 0


class _CameraHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        camera, given = self.server, self.headers["Authorization"]
        if camera.login and given != f"Basic {b64encode(camera.login.encode()).decode()}":
            camera.refused_logins += bool(given)
            self._begin(401, {"WWW-Authenticate": camera.challenge, "Content-Length": 0})
        elif "video" in self.path:
            self._begin(200, {"Content-Type": "multipart/x-mixed-replace;boundary=part"})
            with suppress(OSError):
                while True:
                    jpeg = self._jpeg()
                    head = f"--part\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                    self.wfile.write(head.encode() + jpeg + b"\r\n")
                    time.sleep(1 / camera.fps)
        else:
            jpeg = self._jpeg()
            length = {} if "unsized" in self.path else {"Content-Length": len(jpeg)}
            self._begin(200, {"Content-Type": "image/jpeg"} | length)
            self.wfile.write(jpeg)

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _jpeg(self):
        return cv2.imencode(".jpg", next(self.server.pictures))[1].tobytes()

    def log_message(self, *_):
        pass


def self_signed(folder, name="IP:127.0.0.1"):
    """The path of a new certificate, whose key lies beside it."""
    folder.mkdir(exist_ok=True)
    key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", "key.pem")
    subject = ("-subj", "/CN=camera", "-addext", f"subjectAltName={name}")
    command = [require("openssl"), "req", "-x509", *key, *subject, "-out", "certificate.pem"]
    subprocess.run(command, cwd=folder, capture_output=True, check=True)
    return folder / "certificate.pem"


@contextmanager
def behind_tls(url, certificate):
    """The https or rtsps URL of a relay to a server on loopback."""
    scheme, _, address, *path = url.split("/")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_name("key.pem"))

    class Relay(BaseRequestHandler):
        def handle(self):
            with (
                suppress(OSError),
                context.wrap_socket(self.request, server_side=True) as client,
                socket.create_connection(tuple(address.split(":"))) as server,
            ):
                while data := (sender := select.select([client, server], [], [])[0][0]).recv(1 << 16):
                    (server if sender is client else client).sendall(data)
                client.unwrap()

    with running(ThreadingTCPServer(("127.0.0.1", 0), Relay)) as relay:
        yield "/".join([scheme.replace(":", "s:"), "", f"127.0.0.1:{relay.server_address[1]}", *path])
