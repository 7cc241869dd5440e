"""Streams, snapshot URLs and pipes, as the worker reads them."""

import errno
import os
import socket
import ssl
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

from qos.pyav import av
from qos.rates import SNAPSHOT_FPS
from qos.sources.decoder import Wishes, decode, holds_stills
from qos.sources.job import Job
from qos.sources.reports import LoginError, Pause, Picture, Properties, ReadError, Reports

_EXTRA_TIME_TO_OPEN = 5.0
_TLS_PORTS = {"https": 443, "rtsps": 322, "rtmps": 443}
_REFUSED = (
    "the user name or password was refused (if both are right, set the camera's digest authentication to "
    "MD5, since SHA-256 is not supported)"
)
_BROKEN = "the transfer broke off, or the file needs seeking and that is not offered"
_CAUSES = {
    av.HTTPNotFoundError: "the server has no such path",
    av.ConnectionRefusedError: "the connection was refused",
    av.InvalidDataError: "what it sends is not video",
    av.EOFError: "it ended before any video",
}


def read_stream(job: Job) -> Reports:
    yield Pause(_EXTRA_TIME_TO_OPEN)
    options = {"rtsp_flags": "prefer_tcp", "tls_verify": str(int(job.tls_verify))}
    # Elsewhere FFmpeg asks the system itself.
    if ca_file := job.ca_file or (_system_certificates() if sys.platform == "linux" else None):
        options["ca_file"] = ca_file
    try:
        yield from _polled(job, options)
    except av.HTTPUnauthorizedError, av.HTTPForbiddenError:
        raise LoginError(_REFUSED) from None
    except av.FFmpegError as error:
        cause = _CAUSES.get(type(error)) or str(error.strerror).lower()
        if error.errno == errno.EIO:  # FFmpeg's one code for a failed name lookup, handshake or transfer
            cause = _connection_fault(str(job.target), job.tls_verify, ca_file) or _BROKEN
        raise ReadError(cause) from None


def _polled(job: Job, options: dict[str, str]) -> Reports:
    """Read the target once or, if it is a live URL that answers with one image, again and again."""
    url, fps = str(job.target), job.fps or SNAPSHOT_FPS
    is_http = url.startswith("http")
    if is_http:
        # Never sent. It keeps FFmpeg from taking a URL that ends in .jpg for a pattern of local files.
        url += "#."
    due = time.monotonic()
    while True:
        is_snapshot, pictures = False, 0
        for report in decode(
            url, job.fps, job.live, options, Wishes(keeps_packets=lambda: job.keeps_packets)
        ):
            if isinstance(report, Properties):
                is_snapshot = job.live and is_http and holds_stills(report.format)
                report = report._replace(fps=fps) if is_snapshot else report
            pictures += isinstance(report, Picture)
            yield report
        if not is_snapshot or pictures != 1:
            return
        due = max(due + 1 / fps, time.monotonic())
        yield Pause(1 / fps)
        time.sleep(max(due - time.monotonic(), 0))


def _system_certificates() -> str | None:
    """The path of one file that holds them all. PyAV's wheel looks only where Red Hat keeps them."""
    paths = ssl.get_default_verify_paths()
    hashed = Path(paths.capath).glob("*.[0-9]") if paths.capath else ()
    try:
        with tempfile.TemporaryFile() as bundle:  # nameless, so a killed worker leaves nothing behind
            for file in filter(os.path.isfile, [paths.cafile or "", *map(str, hashed)]):
                bundle.write(Path(file).read_bytes() + b"\n")
            return f"/proc/self/fd/{os.dup(bundle.fileno())}"
    except OSError:  # a read-only or full disk
        return paths.cafile


def _connection_fault(url: str, tls_verify: bool, ca_file: str | None) -> str | None:
    """Go as far as the handshake again with Python's sockets, whose errors say what is wrong."""
    try:
        parts = urlsplit(url)
        if not parts.hostname:
            return None
        socket.getaddrinfo(parts.hostname, None)
        if tls_verify and parts.scheme in _TLS_PORTS:
            with socket.create_connection((parts.hostname, parts.port or _TLS_PORTS[parts.scheme])) as plain:
                ssl.create_default_context(cafile=ca_file).wrap_socket(
                    plain, server_hostname=parts.hostname
                ).close()
    except socket.gaierror:
        return "the host name is unknown"
    except ssl.SSLCertVerificationError as error:
        return (
            f"its certificate is not trusted ({error.verify_message.rstrip('.')}). Name the camera's "
            "certificate in input.ca_file, or accept any with input.tls_verify=false"
        )
    except ssl.SSLError as error:
        return f"no TLS connection could be made ({error.reason})"
    except OSError, ValueError:
        pass
    return None
