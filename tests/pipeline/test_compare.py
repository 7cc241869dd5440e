from pathlib import Path

import cv2
import numpy as np
import pytest

import qos
from qos.commands import Change
from qos.pipeline.lineup import Variants
from qos.pipeline.runner import Runner
from tests.cli.conftest import start  # noqa: F401
from tests.pipeline.runs import quick_settings
from tests.pipeline.test_commands import Spy


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("warmup.mode", ["none", "paper", "robust"]),
        ("method", ["steady", "mog2"]),
        ("warmup.lookahead", [False, True]),
    ],
)
def test_each_pane_has_the_masks_of_a_run_of_its_own(clip, key, values):
    settings, view = quick_settings(clip, warmup={"mode": "robust"}), Spy()
    list(Runner(settings, variants=Variants(key, {str(value): value for value in values})).results(view))
    shown = [status.panes for _, status, _ in view.shown if not status.looking_ahead]
    for index, value in enumerate(values):
        assert shown[0][index].label == f"{key} = {value}"
        pairs = zip(shown, qos.segment(settings=settings, **{key: value}), strict=True)
        assert all(np.array_equal(panes[index].result.mask, alone.mask) for panes, alone in pairs)


def test_a_change_reaches_every_pane_but_leaves_the_compared_key(clip):
    runner = Runner(quick_settings(clip, method="vibe"), variants=Variants("vibe.radius", {"9": 9, "30": 30}))
    runner.send(Change({"vibe.radius": 5, "vibe.median": 3}))
    list(runner.results(view := Spy()))
    tuned = [pane.result.settings.vibe for pane in view.status.panes]
    assert [(each.radius, each.median) for each in tuned] == [(9, 3), (30, 3)]


def test_the_annotated_video_has_the_panes_side_by_side(clip, start):  # noqa: F811
    regions = "regions.exclude=[],[[[0,0],[160,0],[160,120],[0,120]]]"
    start(clip, "--compare", regions, "-o", "both.mp4").ends_with(0)
    frame = cv2.VideoCapture("both.mp4").read()[1]
    assert frame.shape == (120, 320, 3)
    assert frame[40:110, 10:150].mean() > 2 * frame[40:110, 170:310].mean()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("method", "KEY=A,B"),
        ("method=kde", "2 to 9"),
        ("method=kde,mog3", "mog3"),
        ("view.port=1,2", "bears on the masks"),
        ("kde.median=0,3", "Add -m kde"),
    ],
)
def test_a_comparison_that_makes_no_sense_is_refused(clip, start, text, words):  # noqa: F811
    assert words in start(clip, "--compare", text, "-o", "masks").ends_with(2)
    assert not Path("masks").exists()
