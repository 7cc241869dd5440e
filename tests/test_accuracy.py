"""The accuracy on the sample must not fall below these figures."""

import lzma
from pathlib import Path

import cv2
import numpy as np
import pytest

import qos
from qos.evaluation.measures import SHADOW, Counts, Truth

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.mark.parametrize(("zoom", "floor"), [(1, 0.94), (3, 0.94)], ids=["360p", "1080p"])
def test_the_f_measure_on_the_sample(zoom, floor):
    with lzma.open(SAMPLES / "street-truth.npy.xz") as file:
        truth = np.load(file)
    capture, segmenter, counts = cv2.VideoCapture(str(SAMPLES / "street.mp4")), qos.Segmenter(), Counts()
    frames, marked_shadow = [capture.read()[1] for _ in truth], []
    for frame in frames:
        if segmenter.looking_ahead:
            segmenter.preview(cv2.resize(frame, None, fx=zoom, fy=zoom))
    segmenter.rewind()
    for frame, labels in zip(frames, truth, strict=True):
        mask = segmenter.apply(cv2.resize(frame, None, fx=zoom, fy=zoom))[
            zoom // 2 :: zoom, zoom // 2 :: zoom
        ]
        counts.add(mask.copy(), Truth(labels))
        marked_shadow.append(mask[labels == SHADOW] > 0)
    assert counts.measures()["f_measure"] > floor
    assert np.concatenate(marked_shadow).mean() < 0.2
