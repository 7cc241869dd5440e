import pytest

from tests.clips import write_clip
from tests.scenes import crossing


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """100 frames; a box crosses from frame 51 to the end."""
    return write_clip(tmp_path_factory.mktemp("clip") / "base.mkv", crossing(100))


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
