import os
import struct
import subprocess
import sys

import cv2
import numpy as np
import pytest
import tifffile

from qos.errors import FrameError, QosError
from qos.sources.stills import list_images, read_image
from tests.clips import write_stills
from tests.sources.reading import read_all, source_of


def flat(value, shape=(12, 16, 3), dtype=np.uint8):
    return np.full(shape, value, dtype)


def values(name):
    return [frame.image.flat[0] for frame in read_all(source_of(name))]


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / os.fsdecode("[day 1] é 100%".encode() + b"\xff")
    for value, name in enumerate(["img1.png", "IMG2.PNG", "img9.bmp", "img10.png", "img300.png"]):
        write_stills(folder, [flat(value)], name)
    for stray in ("Thumbs.db", ".DS_Store", "._img1.png", "notes.txt"):
        (folder / stray).write_text("stray")
    (folder / "old.png").mkdir()
    return folder


def test_a_folder_is_read_in_natural_order_without_strays(folder):
    assert len(list_images(folder)) == 5
    assert values(folder) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("img%d.png", [0, 1, 3, 4]), ("img%02d.png", [3, 4]), ("[iI]*.png", [0, 1, 3, 4]), ("img9.bmp", [2])],
)
def test_patterns_skip_gaps_and_ignore_the_case_of_the_suffix(folder, pattern, expected):
    assert values(str(folder / pattern)) == expected


@pytest.mark.parametrize("name", ["", "*.jpg", "%04d.png", "absent/%04d.png"])
def test_no_images_is_an_error(tmp_path, name):
    with pytest.raises(QosError, match="found no images"):
        source_of(tmp_path / name)


def test_a_broken_still_leaves_a_gap_in_the_numbers(tmp_path, caplog):
    noise = np.random.default_rng(0).integers(0, 256, (5, 60, 80, 3), np.uint8)
    write_stills(tmp_path, noise, "{}.jpg")
    (tmp_path / "2.jpg").write_bytes((tmp_path / "2.jpg").read_bytes()[:1500])
    (tmp_path / "4.jpg").write_bytes(b"")
    source = source_of(tmp_path, fps=2)
    assert [(frame.number, frame.time) for frame in read_all(source)] == [(1, 0), (3, 1), (5, 2)]
    assert source.counts.damaged == 2
    assert "2.jpg is damaged" in caplog.text


def test_many_broken_stills_give_few_warnings_and_then_an_error(tmp_path, caplog):
    for number in range(50):
        (tmp_path / f"{number}.png").write_text("no")
    with pytest.raises(QosError, match="no image that can be decoded"):
        read_all(source_of(tmp_path))
    assert len(caplog.records) == 5


@pytest.mark.parametrize("place", [0, 2, 4])
@pytest.mark.parametrize(
    "stray", [flat(7, (5, 9, 4)), flat(7 * 257, (12, 16), np.uint16)], ids=["size", "depth"]
)
def test_a_lone_still_of_another_kind_is_converted(tmp_path, place, stray, caplog):
    write_stills(tmp_path, [stray if index == place else flat(7) for index in range(5)])
    assert np.array_equal([frame.image for frame in read_all(source_of(tmp_path))], [flat(7)] * 5)
    assert f"{place + 1}.png is converted" in caplog.text


def test_a_lasting_change_of_size_is_passed_on(tmp_path):
    write_stills(tmp_path, [flat(1)] * 3 + [flat(1, (20, 20, 3))] * 2)
    assert [len(frame.image) for frame in read_all(source_of(tmp_path))] == [12, 12, 12, 20, 20]


@pytest.mark.parametrize("name", ["{}.png", "{}.tif", "{}.pgm"])
def test_16_bit_stills_keep_their_counts(tmp_path, name):
    assert values(write_stills(tmp_path, [flat(n, (9, 9), np.uint16) for n in (8000, 8001)], name)) == [
        8000,
        8001,
    ]


def test_the_pages_of_a_tiff_are_frames(tmp_path):
    cv2.imwritemulti(str(tmp_path / "stack.tif"), [flat(8000 + n, (9, 9), np.uint16) for n in range(7)])
    assert values(tmp_path / "stack.tif") == list(range(8000, 8007))


@pytest.mark.parametrize(
    ("shape", "dtype", "options"),
    [
        ((20, 12, 16), np.uint16, {"imagej": True, "byteorder": ">", "metadata": {"axes": "TYX"}}),
        ((20, 12, 16, 3), np.uint8, {"imagej": True, "metadata": {"axes": "TYXS"}}),
        ((20, 12, 16), np.uint8, {}),
    ],
)
def test_a_stack_with_one_directory_gives_all_its_images(tmp_path, shape, dtype, options):
    stack = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype)
    tifffile.imwrite(tmp_path / "stack.tif", stack, truncate=True, **options)
    assert cv2.imcount(str(tmp_path / "stack.tif")) == 1
    images = np.array([frame.image for frame in read_all(source_of(tmp_path / "stack.tif"))])
    assert images.dtype == dtype
    assert np.array_equal(images, stack[..., ::-1] if stack.ndim == 4 else stack)


@pytest.mark.parametrize("truncate", [False, True])
def test_a_cut_imagej_stack_gives_what_is_there_and_says_so(tmp_path, truncate, caplog):
    path = tmp_path / "stack.tif"
    stack = np.array([flat(value, (100, 100)) for value in range(20)])
    tifffile.imwrite(path, stack, imagej=True, truncate=truncate, metadata={"axes": "TYX"})
    path.write_bytes(path.read_bytes()[:105_000])
    assert values(path) == list(range(10))
    assert "cut short after image 10 of 20" in caplog.text


def test_the_channels_of_a_hyperstack_are_named(tmp_path, caplog):
    tifffile.imwrite(tmp_path / "stack.tif", flat(1, (3, 2, 9, 9)), imagej=True, metadata={"axes": "TCYX"})
    assert len(values(tmp_path / "stack.tif")) == 6
    assert "has 2 channels" in caplog.text


def test_signed_counts_keep_their_order_and_floats_are_refused(tmp_path):
    write_stills(tmp_path, [np.array([[-5, 5]], np.int16), flat(0.5, (2, 2), np.float32)], "{}.tif")
    assert read_image(tmp_path / "1.tif").tolist() == [[32763, 32773]]
    with pytest.raises(FrameError, match="float32"):
        read_image(tmp_path / "2.tif")


def test_exif_orientation_is_applied(tmp_path):
    jpeg = cv2.imencode(".jpg", flat(9))[1].tobytes()
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, 6, 0, 0)
    (tmp_path / "a.jpg").write_bytes(
        jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:]
    )
    assert read_image(tmp_path / "a.jpg").shape == (16, 12, 3)


def test_a_still_over_8k_is_refused_by_its_header(tmp_path):
    png = cv2.imencode(".png", flat(0))[1].tobytes()
    (tmp_path / "a.png").write_bytes(png[:16] + struct.pack(">II", 20000, 20000) + png[24:])
    with pytest.raises(FrameError, match=r"20000×20000.*8K"):
        read_all(source_of(tmp_path))


def test_the_image_libraries_cannot_flood_stderr(tmp_path):
    jpeg = cv2.imencode(".jpg", flat(9))[1].tobytes()
    for number in range(30):
        (tmp_path / f"{number}.jpg").write_bytes(jpeg.replace(b"\xff\xda", b"stray\xff\xda"))
    (tmp_path / "30.png").write_bytes(cv2.imencode(".png", flat(9))[1][:-30])
    command = [sys.executable, "-m", "qos", tmp_path, "-m", "vibe", "--view", "none"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=tmp_path)
    assert "30.png is damaged" in done.stderr
    assert not any(word in done.stderr for word in ("Corrupt JPEG", "libpng", "WARN"))
