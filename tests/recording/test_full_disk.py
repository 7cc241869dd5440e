import json
import re
from contextlib import suppress
from pathlib import Path

import av
import pytest

import qos
from qos.pipeline.runner import Runner
from qos.recording.layout import Layout
from tests.mounts import mounted
from tests.pipeline.conftest import clip  # noqa: F401
from tests.pipeline.runs import lines_of, quick_settings


@pytest.fixture
def disk(tmp_path):
    with mounted(tmp_path, "-t", "tmpfs", "-o", "size=600k", "tmpfs"):
        yield tmp_path


def fill_up(disk, source, at_frame, **output):
    """Record until the disk is full, which another program sees to `at_frame`. Gives the summary's count."""
    runner = Runner(quick_settings(source, input={"loop": True}, output={"min_free_mb": 0, **output}))
    with pytest.raises(qos.QosError, match="No space left"):
        for result in runner.results():
            if result.number == at_frame:
                with suppress(OSError):
                    (disk / "other").write_bytes(bytes(10**6))
    return int(re.search(r"Frames recorded to .*: (\d+)", runner.summary())[1])


@pytest.mark.parametrize("name", ["masks", "masks.mkv"])
@pytest.mark.parametrize("at_frame", [70, None])
def test_the_counts_are_those_of_what_is_on_disk(disk, clip, name, at_frame):  # noqa: F811
    said, layout = fill_up(disk, clip, at_frame, path=str(disk / name)), Layout(disk / name)
    run = json.loads(layout.index("run.json").read_text())
    assert said == len(list(qos.read_recording(layout.path))) > 60
    assert (run["ended_by"], run["counts"]["recorded"], run["counts"]["received"]) == ("error", said, said)
    assert lines_of(layout.index("events.jsonl"))[0]["kind"] == "motion"
    assert layout.is_video or len(list(layout.path.glob("*.png"))) == said
    assert not list(Path(layout.folder).glob(".*"))


def test_the_annotated_view_holds_the_frames_that_are_counted(disk, clip):  # noqa: F811
    said = fill_up(disk, clip, 120, annotated=str(disk / "view.mp4"))
    with av.open(disk / "view.mp4") as video:
        frames = video.decode(video=0)
        assert all(next(frames) for _ in range(said))
    assert said >= 100
