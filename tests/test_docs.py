"""The examples in the README and the manual run, and their links lead somewhere."""

import lzma
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest

from tests.clips import H264, ffmpeg

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "samples/README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r'\]\(([^)\s]+)|(?:src|href)="([^"]+)"|^\[[^]]+\]: (\S+)', re.MULTILINE)
RUNNABLE = ("qos-bgs", "python samples/")
SHORT_FRAMES = 60


def examples(text):
    """Command lines in page order. A Python block stands alone, so that it works when pasted."""
    for language, body in BLOCK.findall(text):
        if language == "python":
            yield [sys.executable, "-c", body]
        elif language == "sh":
            lines = map(str.strip, body.replace("\\\n", "").splitlines())
            yield from (
                ["bash", "-eo", "pipefail", "-c", line] for line in lines if line.startswith(RUNNABLE)
            )


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for target in map("".join, LINK.findall(re.sub(r"`[^`\n]*`", "", prose(page)))):
        if not re.match(r"\w+:", target):
            name, _, anchor = unquote(target).partition("#")
            path = page.parent / name if name else page
            if not path.exists() or (anchor and path.suffix == ".md" and anchor not in anchors(path)):
                yield target


def name_of(page):
    return page.relative_to(ROOT).as_posix()


# test_recipes.py runs the recipes, and checks their answers.
WITH_EXAMPLES = [p for p in PAGES if any(examples(p.read_text("utf-8"))) and p.name != "recipes.md"]


@pytest.fixture(scope="module")
def short_samples(tmp_path_factory):
    """Only the sample's beginning, since the examples play it some thirty times."""
    folder = shutil.copytree(ROOT / "samples", tmp_path_factory.mktemp("short") / "samples")
    ffmpeg("-i", ROOT / "samples/street.mp4", "-frames:v", SHORT_FRAMES, *H264, folder / "street.mp4")
    with lzma.open(folder / "street-truth.npy.xz") as file:
        truth = np.load(file)
    with lzma.open(folder / "street-truth.npy.xz", "wb", preset=0) as file:
        np.save(file, truth[:SHORT_FRAMES])
    return folder


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=name_of)
def test_the_examples_run(page, short_samples, tmp_path):
    waits_for_a_warmup = page.name == "models.md"
    shutil.copytree(ROOT / "samples" if waits_for_a_warmup else short_samples, tmp_path / "samples")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    environment.pop("DISPLAY", None)
    for command in examples(page.read_text("utf-8")):
        done = subprocess.run(
            command,
            cwd=tmp_path,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, f"{command[-1]}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_relative_links_resolve(page):
    assert list(broken_links(page)) == []


def test_examples_and_broken_links_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A `title`\n[a](page.md#a-title) [b](#other) ![c](gone.png) [d](https://example.org/x)\n"
        "```sh\npip install .\nqos-bgs a \\\n  b\n```\n```console\nqos-bgs 0\n```\n```python\nx[0](1)\n```\n"
    )
    assert [command[-1] for command in examples(page.read_text())] == ["qos-bgs a   b", "x[0](1)\n"]
    assert list(broken_links(page)) == ["#other", "gone.png"]
