import subprocess
import sys

import numpy as np

from qos.sample import sample_path
from qos.sources.stills import list_images, read_image

SAMPLES = sample_path().parent


def test_the_sample_is_small_and_unpacks_as_a_labelled_scene(tmp_path):
    assert sum(path.stat().st_size for path in SAMPLES.glob("street*")) < 2_000_000
    subprocess.run([sys.executable, SAMPLES / "render.py", "--cdnet", tmp_path], check=True)
    pictures, truths = list_images(tmp_path / "input"), list_images(tmp_path / "groundtruth")
    assert (tmp_path / "temporalROI.txt").read_text().split() == ["1", str(len(pictures))]
    assert len(truths) == len(pictures)
    assert np.unique(read_image(truths[0])).tolist() == [0, 50, 170, 255]


def test_the_committed_clip_and_truth_are_what_the_program_renders():
    program = (
        "import cv2, lzma, numpy, render\n"
        "picture, labels = render.Street(render.SEED).frame(0)\n"
        "print((labels == numpy.load(lzma.open(render.TRUTH))[0]).mean())\n"
        "print(cv2.PSNR(picture, cv2.VideoCapture(str(render.CLIP)).read()[1]))"
    )
    agreement, psnr = map(
        float, subprocess.check_output([sys.executable, "-c", program], cwd=SAMPLES).split()
    )
    assert agreement > 0.999
    assert psnr > 30
