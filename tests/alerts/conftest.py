import pytest

from tests.alerts.peers import Broker, Receiver
from tests.cli.conftest import start  # noqa: F401
from tests.clips import write_clip
from tests.pipeline.conftest import scratch_folder  # noqa: F401
from tests.scenes import backdrop, filmed, with_box


@pytest.fixture(scope="session")
def visit(tmp_path_factory):
    """12 s of H.264 in which a box crosses from 4 s to 5.6 s."""
    scene = backdrop()
    pictures = (with_box(scene, 4 * (t - 100)) if 100 <= t < 140 else scene for t in range(300))
    return write_clip(tmp_path_factory.mktemp("visit") / "visit.mp4", filmed(pictures))


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture
def broker(tmp_path_factory):
    with Broker(tmp_path_factory.mktemp("broker")) as server:
        yield server
