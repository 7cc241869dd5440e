"""A decoder's planes go to the model's grid without becoming a whole BGR picture."""

import pickle
from unittest.mock import patch

import cv2
import numpy as np
import pytest

import qos
from qos.frontend.binning import binned, binned_planes
from qos.pyav import av
from qos.yuv import BT601, YuvFrame
from subtractors.lanes.thread_pool import ThreadPool
from tests.clips import H264, write_clip
from tests.scenes import backdrop, filmed, with_box
from tests.sources.reading import read_all, source_of
from tests.subtractors.support import every_size, randomly


@every_size
@pytest.mark.parametrize("side", [2, 3, 4, 5])
@randomly
def test_planes_are_binned_as_if_each_pixel_had_its_chroma(size, side, rng):
    height, width = (each * side + each * side % 2 for each in size)
    frame, means = YuvFrame(av.VideoFrame(width, height, "yuv420p"), BT601), []
    for plane, zoom in zip(frame.planes, (1, 2, 2), strict=True):
        plane[:] = rng.integers(0, 256, plane.shape)
        whole = plane.repeat(zoom, 0).repeat(zoom, 1)[: size[0] * side, : size[1] * side]
        means.append(whole.reshape(size[0], side, size[1], side).mean(axis=(1, 3)))
    picture, luma = binned_planes(frame, side, ThreadPool(1))
    expected = np.dstack([*means, np.ones(size)]) @ frame.to_bgr.T
    np.testing.assert_allclose(luma, means[0], atol=0.501)
    np.testing.assert_allclose(picture, expected.clip(0, 255), atol=2.2)  # three roundings, and the mix


@pytest.mark.parametrize("matrix", ["bt470bg", "bt709", "smpte240m", "bt2020nc"])
@pytest.mark.parametrize("levels", ["tv", "pc"])
def test_planes_and_the_image_have_the_filmed_colours(matrix, levels, tmp_path):
    colours = np.random.default_rng(0).integers(20, 236, (3, 5, 3), np.uint8)
    scene, name = (
        colours.repeat(18, 0).repeat(18, 1),
        {"bt470bg": "bt601", "bt2020nc": "bt2020"}.get(matrix, matrix),
    )
    tags = (
        "-vf",
        f"scale=out_color_matrix={name}:out_range={levels}",
        "-colorspace",
        matrix,
        "-color_range",
        levels,
    )
    (frame,) = read_all(source_of(write_clip(tmp_path / "a.mp4", [scene], *tags, *H264, "-crf", 1)))
    planes = pickle.loads(pickle.dumps(frame.pixels.copy()))  # as from a camera's worker
    np.testing.assert_array_equal(planes.image, frame.image)
    for picture in (binned_planes(planes, 2, ThreadPool(1))[0], binned(planes.image, 2, ThreadPool(1))):
        np.testing.assert_allclose(picture[4::9, 4::9].astype(int), colours, atol=5)


@pytest.fixture(scope="module")
def large_clip(tmp_path_factory):
    scene = backdrop(650, 482)
    frames = filmed([scene] * 20 + [with_box(scene, 101 + 6 * step, 201, 61) for step in range(20)])
    return write_clip(tmp_path_factory.mktemp("planes") / "large.mp4", frames)


def test_a_large_file_gets_exact_edges_and_few_of_its_frames_become_images(large_clip, tmp_path):
    with patch.object(YuvFrame, "_converted", autospec=True, side_effect=YuvFrame._converted) as converted:
        results = list(qos.segment(large_clip, output={"path": tmp_path / "masks"}))
    assert converted.call_count < 20  # those that were read before the size was known
    assert results[-1].boxes == [(101 + 6 * 19, 201, 61, 61)]
    np.testing.assert_array_equal(results[0].image, cv2.VideoCapture(str(large_clip)).read()[1])


def test_a_method_that_models_every_pixel_is_given_the_image(large_clip):
    segmenter, keys = qos.Segmenter(method="vibe", warmup={"mode": "none"}), {"warmup": {"mode": "none"}}
    for result in qos.segment(large_clip, method="vibe", **keys):
        np.testing.assert_array_equal(result.mask, segmenter.apply(result.image))
    assert result.mask.any()
