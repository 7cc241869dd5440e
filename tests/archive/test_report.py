"""File names stay text, in the tables and in a real browser."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import qos
from tests.archive.conftest import rows
from tests.programs import require

NAMES = [
    "=1+1.mp4",
    '@a,"b".mp4',
    "-1",
    "<img src=x onerror=alert(1)>#?%20é.mp4",
    "1.5",
    os.fsdecode(b"\xff.mp4"),
]


def test_odd_names_and_the_ranking(card):
    for name in NAMES[1:]:
        shutil.copy(card / "fox.mp4", name)
    shutil.copy(card / "day 2/long.mp4", NAMES[0])
    files = qos.scan([*NAMES, card / "text.avi"], "out")
    for table in ("files.csv", "events.csv"):
        names = {row["file"] for row in rows(Path("out", table))} - {str(card / "text.avi")}
        assert names == {f"./{name}" for name in (*NAMES[:-1], r"\udcff.mp4")}
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=require("chromium")).new_page()
        page.goto(Path("out/index.html").absolute().as_uri())
        assert set(page.locator("#files bdi").all_inner_texts()) > set(NAMES[:-1])
        strengths = [float(text.split()[-1]) for text in page.locator("#events small").all_inner_texts()]
        expected = sorted((event.strength for file in files for event in file.events), reverse=True)
        assert strengths == pytest.approx(expected, abs=0.006)
        assert page.locator("img").count() == page.locator(".timeline a").count() == len(expected) == 8
        page.locator("img").first.scroll_into_view_if_needed()
        assert (
            page.locator("img").first.evaluate("image => image.decode().then(() => image.naturalWidth)")
            == 160
        )
        assert "not a video" in page.locator(".doubtful").text_content()
