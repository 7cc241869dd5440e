import csv
from pathlib import Path

import pytest

import qos
from tests.cli.conftest import start  # noqa: F401
from tests.clips import H264, write_clip
from tests.pipeline.conftest import scratch_folder  # noqa: F401
from tests.scenes import backdrop, filmed, with_box

SCENE, FPS = backdrop(), 10
VISITS = [(20, 24), (57, 64), (119.8, 120.3)]  # in the long file, whose seams are at 60 and 120 s


def visited(seconds, *visits):
    """A box crosses the view during each visit."""

    def picture(time):
        here = [(time - first) / (end - first) for first, end in visits if first <= time + 1e-6 < end]
        return with_box(SCENE, 10 + int(110 * here[0])) if here else SCENE

    return filmed(picture(index / FPS) for index in range(seconds * FPS))


@pytest.fixture(scope="session")
def card(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive") / "card"
    (folder / "day 2").mkdir(parents=True)
    dated = ("-metadata", "creation_time=2024-05-01T06:30:00Z")
    whole = write_clip(
        folder / "fox.mp4", visited(8, (3, 6)), *H264, *dated, "-movflags", "faststart", fps=FPS
    )
    write_clip(folder / "day 2/EMPTY.MOV", visited(5), fps=FPS)
    write_clip(folder / "day 2/long.mp4", visited(180, *VISITS), *H264[:-1], "50", fps=FPS)
    (folder / "cut short.mp4").write_bytes(whole.read_bytes()[: whole.stat().st_size // 4])
    (folder / "text.avi").write_text("not a video")
    (folder / "._fox.mp4").write_text("what macOS leaves")
    (folder / "notes.txt").write_text("not a video either")
    return folder


@pytest.fixture(scope="session")
def reference(card):
    """A scan of the card that was left in peace."""
    qos.scan(card, card.parent / "report", jobs=2)
    return card.parent / "report"


def rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def report(folder):
    """All that a scan has written for people."""
    files = (path for path in Path(folder).rglob("*.*") if "scan.sqlite" not in path.name)
    return {path.relative_to(folder): path.read_bytes() for path in files if path.is_file()}
