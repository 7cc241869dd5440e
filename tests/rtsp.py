"""A real RTSP camera on loopback that can be killed, frozen and restarted."""

import signal
import subprocess
from pathlib import Path

from tests.programs import missing, require

_PROGRAM = Path(__file__).with_name("rtsp_server.py")


class RtspServer:
    """Plays an MP4 from its start to each client, at its own speed. A context manager."""

    def __init__(self, clip, login=(), codec="h264"):
        self.clip = clip  # may be replaced before a restart
        self.port = 0
        self._login, self._codec = login, codec
        self._process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    @property
    def url(self):
        return f"rtsp://127.0.0.1:{self.port}/cam"

    def start(self):
        """Start, or restart on the same port. Returns once it listens."""
        self.kill()
        command = [
            require("/usr/bin/python3"),
            _PROGRAM,
            self.clip,
            self._codec,
            str(self.port),
            *self._login,
        ]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        port = self._process.stdout.readline()
        if not port:
            assert not self.port, "the RTSP server did not restart"
            missing("GStreamer's RTSP server (python3-gi, gir1.2-gst-rtsp-server-1.0)")
        self.port = int(port)

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None

    def freeze(self):
        """Go silent, with every socket left open."""
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)
