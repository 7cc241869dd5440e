import json
from pathlib import Path

import numpy as np

from tests.clips import write_clip
from tests.pipeline.runs import lines_of, wait_until
from tests.rtsp import RtspServer
from tests.scenes import crossing


def test_outages_are_recorded_and_no_secret_is(start, tmp_path):
    index = Path("out/frames.jsonl")
    with RtspServer(write_clip(tmp_path / "cam.mp4", crossing(1) * 1500), ("me", "hunter2")) as camera:
        url = camera.url.replace("//", "//me:hunter2@")
        command = start(
            url,
            "--view",
            "none",
            "--set",
            "view.token=hunter2hunter2hunter2",
            "-o",
            "out",
            "--save-model",
            "m.npz",
        )
        wait_until(lambda: index.exists() and '"ready"' in index.read_text())
        camera.start()
        wait_until(Path("out/events.jsonl").read_text)
        camera.kill()
        wait_until(lambda: "no picture" in command.output.partition("is back")[2])
        command.terminate()
        output = command.ends_with(0)

    frames, (bridged, unfinished) = lines_of(index), lines_of(Path("out/events.jsonl"))
    assert bridged["kind"] == unfinished["kind"] == "gap"
    times = [frame["time"] for frame in frames]
    assert times[times.index(bridged["start"]) + 1] == bridged["end"]
    assert times[-1] == unfinished["start"] < unfinished["end"]
    counts = json.loads(Path("out/run.json").read_text())["counts"]
    assert (counts["outages"], counts["recorded"]) == (2, len(frames))
    assert counts["recorded"] + counts["dropped"] == counts["received"]

    assert "hunter2" not in output
    assert not any(b"hunter2" in file.read_bytes() for file in Path("out").iterdir())
    with np.load("m.npz") as model:
        saved = b"".join(model[name].tobytes() for name in model.files).replace(b"\0", b"")
    assert b"hunter2" not in saved
