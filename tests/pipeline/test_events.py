import numpy as np
import pytest

from qos.result import Result, WarmupReport
from qos.settings.output import MotionSettings
from qos.tracking.finder import EventFinder


def events_of(story):
    """A frame a second: # has a box, . has none, u is blind, w is provisional, g has a box after a gap."""
    finder, found = EventFinder(), []
    for second, letter in enumerate(story):
        mask = np.full((4, 4), 255 * (letter not in ".u"), np.uint8)
        state = "warming_up" if letter == "w" else "ready"
        result = Result(mask, state, second + 1, second, "vibe", WarmupReport("none"), examined=letter != "u")
        gap_since = second - 1 if letter == "g" else None
        found += finder.update(result, gap_since, MotionSettings(min_frames=3, quiet_seconds=3))
    return found + finder.finish()


@pytest.mark.parametrize(
    ("story", "expected"),
    [
        ("..##..#..", []),
        ("wwww..uuuu.##uu##", [("motion", 0, 3)]),
        (".###......", [("motion", 1, 3)]),
        ("###..####", [("motion", 0, 8)]),
        ("###...###", [("motion", 0, 2), ("motion", 6, 8)]),
        ("###.#.#.#.#.", [("motion", 0, 2)]),
        ("###g##", [("motion", 0, 2), ("gap", 2, 3), ("motion", 3, 5)]),
    ],
)
def test_motion_is_debounced(story, expected):
    assert events_of(story) == expected
