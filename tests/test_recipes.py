"""The recipes in the manual give the right answers on a clip whose story is known."""

import re
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.clips import write_clip
from tests.programs import missing
from tests.scenes import backdrop, filmed, with_box

PAGE = (Path(__file__).parents[1] / "docs/recipes.md").read_text("utf-8")
LINE, ZONE = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """The zone is 240 pixels wide. Two boxes cross it to the right, at 200 and 300 a second, and one to the
    left at 400. A fourth turns back before it."""
    scene = backdrop(640, 160)

    def picture(t):
        drawn = scene
        for x, y in ((8 * t - 260, 5), (12 * t - 500, 45), (1300 - 16 * t, 85), (120 - 4 * abs(t - 70), 125)):
            drawn = with_box(drawn, x, y)
        return drawn

    return write_clip(tmp_path_factory.mktemp("recipes") / "story.mkv", filmed(map(picture, range(110))))


def printed(recipe, clip, capsys):
    exec(recipe.replace('"samples/street.mp4"', repr(str(clip))), {})
    return capsys.readouterr().out


def test_the_counting_line(clip, capsys):
    assert printed(LINE, clip, capsys) == "1 to the left, 2 to the right\n"


def test_time_in_a_zone(clip, capsys):
    if not find_spec("supervision"):
        missing("supervision")
    seconds = re.findall(r"([\d.]+) s", printed(ZONE, clip, capsys))
    assert list(map(float, seconds)) == pytest.approx([1.2, 0.8, 0.6], abs=0.11)
