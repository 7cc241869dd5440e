import cv2
import numpy as np
import pytest

from tests.scenes import crossing, with_box

FRAMES, BOX_FROM = 80, 40


@pytest.fixture(scope="session")
def labelled_frames():
    empty = np.zeros((120, 160), np.uint8)
    labels = [
        with_box(empty, 2 * (t - BOX_FROM), value=255) if t >= BOX_FROM else empty for t in range(FRAMES)
    ]
    return list(zip(crossing(FRAMES, BOX_FROM), labels, strict=True))


@pytest.fixture
def write_scene(tmp_path, labelled_frames):
    """A box crosses from frame 41 to the last, 80. Every frame has ground truth, as in CDnet's download."""

    def write(name="yard", scored="31 80"):
        folder = tmp_path / name
        for part in ("input", "groundtruth"):
            (folder / part).mkdir(parents=True)
        for number, (frame, labels) in enumerate(labelled_frames, 1):
            cv2.imwrite(str(folder / f"input/in{number:06d}.bmp"), frame)
            cv2.imwrite(str(folder / f"groundtruth/gt{number:06d}.png"), labels)
        cv2.imwrite(str(folder / "ROI.bmp"), np.full((120, 160), 255, np.uint8))
        (folder / "input/Thumbs.db").write_bytes(b"stray")
        (folder / "temporalROI.txt").write_text(scored)
        return folder

    return write
