import cv2
import numpy as np
import pytest

from qos.errors import QosError
from qos.evaluation.evaluate import evaluate_masks


def write(folder, labels, mask):
    """A scene of one one-row frame, and a recording of it."""
    for path, row in ((f"scenes/{folder}/groundtruth/gt1.png", labels), (f"masks/{folder}/bin01.png", mask)):
        yield path, np.array([row], np.uint8)


@pytest.fixture
def score(tmp_path):
    def run(**scenes):
        for name, (labels, mask) in scenes.items():
            for path, image in write(name.replace("_", "/"), labels, mask):
                (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
                cv2.imwrite(str(tmp_path / path), image)
        return evaluate_masks(tmp_path / "scenes", tmp_path / "masks")

    return run


@pytest.mark.parametrize(("on", "off"), [(255, 0), (1, 0), (255, 127)])
def test_the_seven_measures_by_hand(score, on, off):
    labels = [255, 255, 255, 255, 0, 50, 0, 0, 0, 50, 85, 85, 170, 170]
    mask = [on, on, on, off, on, on, off, off, off, off, on, off, on, off]
    assert score(a=(labels, mask)).overall == pytest.approx(
        {
            "recall": 3 / 4,
            "specificity": 4 / 6,
            "fpr": 2 / 6,
            "fnr": 1 / 4,
            "pwc": 30,
            "precision": 3 / 5,
            "f_measure": 6 / 9,
        }
    )


def test_overall_is_the_mean_of_category_means(score):
    right, blind, unlabelled = ([255, 0], [255, 0]), ([255, 0], [0, 0]), ([85, 170], [255, 0])
    result = score(a_one=right, a_two=right, a_three=unlabelled, b_one=blind)
    assert {name: measures["f_measure"] for name, measures in result.categories.items()} == {"a": 1, "b": 0}
    assert result.overall["f_measure"] == result.overall["precision"] == 0.5
    assert result.scene_mean["f_measure"] == pytest.approx(2 / 3)


@pytest.mark.parametrize("labels", [[0] * 199 + [1], [0] * 100 + [128] * 100])
def test_labels_of_another_convention_are_refused(score, labels):
    with pytest.raises(QosError, match=r"gt1\.png.*outside CDnet's labels"):
        score(a=(labels, [0] * 200))


def test_a_stray_label_is_left_out_with_a_warning(score, caplog):
    assert score(a=([0] * 199 + [51], [0] * 200)).scenes[0].counts.tn == 199
    assert "gt1.png" in caplog.text
