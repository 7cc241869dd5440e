"""OpenCV's real V4L2 back end, over a mock of the kernel's side."""

import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from tests.programs import require
from tests.scenes import backdrop
from tests.sources.reading import reading, source_of, take, until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="V4L2 is Linux's")
GRAY_YUYV = bytes([128]) * (640 * 360 * 2)


@pytest.fixture(scope="module")
def mock(tmp_path_factory):
    library = tmp_path_factory.mktemp("mock") / "webcam.so"
    code = Path(__file__).with_name("webcam_mock.c")
    subprocess.run([require("cc"), "-shared", "-fPIC", "-o", library, code], check=True)
    return library


@pytest.fixture
def webcam(mock, tmp_path, monkeypatch):
    def plug_in(formats, *frames, **settings):
        (tmp_path / "frames").mkdir()
        for number, frame in enumerate(frames):
            (tmp_path / "frames" / str(number)).write_bytes(frame)
        monkeypatch.setenv("LD_PRELOAD", str(mock))
        monkeypatch.setenv("WEBCAM_FORMATS", formats)
        monkeypatch.setenv("WEBCAM_FRAMES", str(tmp_path / "frames"))
        return source_of(88, **settings)

    return plug_in


def images(source, count=1):
    with reading(source) as frames:
        return [frame.image for frame in take(frames, count)]


def jpeg():
    return cv2.imencode(".jpg", backdrop().astype(np.uint8))[1].tobytes()


@pytest.mark.parametrize(
    ("asked", "shape"),
    [
        ({}, (360, 640)),
        ({"width": 160}, (120, 160)),
        ({"height": 180}, (180, 320)),
        ({"width": 320, "height": 256}, (256, 320)),
    ],
)
def test_either_side_or_both_choose_the_size(webcam, asked, shape, caplog):
    assert images(webcam("YUYV", GRAY_YUYV, **asked))[0].shape == (*shape, 3)
    assert not caplog.records


def test_what_it_does_not_offer_is_named(webcam, caplog):
    source = webcam("YUYV", GRAY_YUYV, format="mjpg", width=600, fps=60)
    images(source)
    assert caplog.messages == [
        "camera 88 does not offer input.width 600, and uses 640",
        "camera 88 does not offer input.fps 60, and uses 30",
        "camera 88 does not offer input.format MJPG, and uses YUYV",
    ]
    assert source.fps == 30


@pytest.mark.parametrize(
    ("formats", "asked"), [("Y16 ", None), ("Y16 ", "MJPG"), ("YUYVY16 ", "y16"), ("Y12 ", None)]
)
def test_a_thermal_camera_gives_its_counts(webcam, formats, asked):
    counts = np.random.default_rng(0).integers(3000, 3200, (360, 640)).astype("<u2")
    (image,) = images(webcam(formats, counts.tobytes(), format=asked))
    assert image.dtype == np.uint16
    assert np.array_equal(image, counts)


def test_a_format_that_is_not_offered_does_not_leave_frames_unconverted(webcam):
    assert images(webcam("YUYV", GRAY_YUYV, format="Y16"))[0].shape == (360, 640, 3)


def test_padded_jpeg_is_not_damage(webcam, caplog):
    source = webcam("YUYVMJPG", jpeg()[:-2] + bytes(30) + b"\xff\xd9" + bytes(500), format="MJPG")
    assert all(np.abs(image - backdrop()).mean() < 3 for image in images(source, 5))
    assert (source.counts.damaged, caplog.messages) == (0, [])


def test_a_frame_that_cannot_be_decoded_is_damage_but_no_outage(webcam):
    source = webcam("MJPG", jpeg(), jpeg()[:900], jpeg(), bytes(900), b"")
    images(source, 6)
    assert source.counts.damaged and not source.counts.outages


def test_it_comes_back_after_being_unplugged(webcam, tmp_path):
    with reading(source := webcam("YUYV", GRAY_YUYV)) as frames:
        take(frames, 2)
        (tmp_path / "frames").rename(tmp_path / "away")
        until(frames, lambda _: "plugged in" in (source.problem or ""))
        (tmp_path / "away").rename(tmp_path / "frames")
        assert take(frames, 1)[0].gap_since is not None
    assert source.counts.outages == 1
