from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.clips import numbered, write_clip
from tests.scenes import crossing
from tests.sources.servers import running


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    """150 frames of H.264 in which a box crosses from frame 51."""
    return write_clip(tmp_path_factory.mktemp("clips") / "base.mp4", crossing())


@pytest.fixture(scope="session")
def counter(tmp_path_factory):
    """40 s of frames that show their own index."""
    return write_clip(tmp_path_factory.mktemp("clips") / "counter.mp4", numbered(1000))


@pytest.fixture
def served(tmp_path):
    """The URL of `tmp_path` on a loopback HTTP server."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with running(ThreadingHTTPServer(("127.0.0.1", 0), handler)) as server:
        yield f"http://127.0.0.1:{server.server_port}"
