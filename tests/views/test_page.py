"""The real page in Chromium."""

import json
import re
from datetime import timedelta
from pathlib import Path

import cv2
import pytest
from playwright.sync_api import expect, sync_playwright

from qos.commands import Action, Change
from qos.settings.keys import KEYS
from qos.settings.load import load_config
from qos.views.web.tuning import EDITABLE
from tests.clips import write_clip
from tests.programs import require
from tests.scenes import backdrop, filmed, with_box
from tests.views.support import Served, eventually

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require("chromium"))


@pytest.fixture
def visit(browser):
    pages, errors = [], []

    def open_page(url, **device):
        pages.append(page := browser.new_page(**device))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: "//127.0.0.1:" in request.url or errors.append(request.url))
        page.goto(url)
        expect(page.locator("#picture")).to_have_attribute("data-number", re.compile(r"\d"))
        expect(page.locator("#method")).to_have_value("vibe")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not errors


def enter(page, key, value):
    page.locator(f'[id="{key}"]').fill(str(value))
    page.keyboard.press("Enter")


def draw_region(page, run, kind, corners):
    page.get_by_role("button", name=f"Draw {kind}").click()
    about = page.evaluate(
        "new Promise(done => picture.addEventListener('drawn', (event) => done(event.detail), {once: true}))"
    )
    zoom = page.evaluate("picture.width / picture.clientWidth")
    left, top, width, height = (value / zoom for value in about["panels"][0])
    for x, y in (*corners, corners[0]):
        page.locator("#picture").click(position={"x": left + x * width / 160, "y": top + y * height / 120})
    return eventually(lambda: getattr(run.view.settings.regions, kind))[0]


def test_change_a_control_draw_a_region_save_and_reload(clip, visit):
    config = Path("yard.yaml")
    config.write_text("# my yard\nvibe:\n  radius: 20  # tuned at dusk\n")
    with Served(clip, config) as run:
        page = visit(run.view.url)
        run.wait_for(lambda result: result.foreground > 0.01)
        assert run.results[-1].foreground < 0.1
        enter(page, "vibe.radius", 1)  # below the noise
        run.wait_for(lambda result: result.foreground > 0.1)
        enter(page, "vibe.radius", 18)
        run.wait_for(lambda result: 0.01 < result.foreground < 0.1)

        corners = [(2, 30), (90, 30), (90, 90), (2, 90)]
        drawn = draw_region(page, run, "exclude", corners)
        assert drawn == [pytest.approx(corner, abs=1) for corner in corners]
        run.wait_for(lambda result: result.foreground == 0 and result.number % 90 > 25, count=10)

        expect(page.locator("#unsaved")).to_have_text("2 not in yard.yaml")
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#save")).to_be_disabled()
        assert config.read_text().startswith("# my yard\nvibe:\n  radius: 18  # tuned at dusk\n")
        saved = load_config(config).model_dump(exclude_unset=True)
        assert saved == {"vibe": {"radius": 18}, "regions": {"exclude": [drawn]}}

        page.reload()
        expect(page.locator('[id="vibe.radius"]')).to_have_value("18")
        page.get_by_role("button", name="exclude 1").click()
        run.wait_for(lambda result: result.foreground > 0.01)


def test_controls_come_from_the_schema_follow_the_run_and_explain_refusals(clip, visit):
    with Served(clip) as run:
        page = visit(run.view.url)
        shown = page.locator(".setting label").evaluate_all("labels => labels.map(label => label.htmlFor)")
        assert set(shown) == EDITABLE.keys() - {"regions.include", "regions.exclude"}
        expect(page.locator("#section-vibe")).to_contain_text(KEYS["vibe.radius"].description)
        expect(page.locator("#section-kde")).to_be_hidden()

        run.runner.send(Change({"vibe.radius": 33}))
        expect(page.locator('[id="vibe.radius"]')).to_have_value("33")
        enter(page, "vibe.median", 4)
        expect(page.locator(".problem:visible")).to_contain_text("odd")
        expect(page.locator('[id="vibe.median"]')).to_have_value(str(KEYS["vibe.median"].default))
        page.get_by_label("vibe.median slider").fill("6")
        eventually(lambda: run.state()["values"]["vibe.median"] == 7)


def test_buttons_chart_events_and_the_end_of_the_run(clip, visit):
    with Served(clip, **{"motion.quiet_seconds": 0.2}) as run:
        page = visit(run.view.url)
        expect(page.locator("#events")).to_contain_text("Motion")
        expect(page.locator("#foreground")).to_contain_text("%")

        pause = page.get_by_role("button", name="Pause")
        pause.click()
        expect(pause).to_have_attribute("aria-pressed", "true")
        number = run.results[-1].number
        page.get_by_role("button", name="Step").click()
        expect(page.locator("#picture")).to_have_attribute("data-number", str(number + 1))

        page.get_by_role("button", name="mask").click()
        expect(page.get_by_role("button", name="mask")).to_have_attribute("aria-pressed", "true")
        with page.expect_download() as download:
            page.get_by_role("button", name="Snapshot").click()
        assert download.value.suggested_filename.endswith(f"{number + 1:06d}-mask.png")
        assert (cv2.imread(str(download.value.path()), cv2.IMREAD_GRAYSCALE) == run.results[-1].mask).all()

        page.locator("#picture").click(position={"x": 200, "y": 200})
        eventually(lambda: len(json.loads(run.ask("/frame").headers["X-Frame"])["panels"]) == 1)
        run.runner.send(Action.QUIT)
    expect(page.locator("#offline")).to_contain_text("ended")


def test_a_phone_with_a_token_and_names_that_look_like_markup(clip, visit):
    config = Path("<img src=x>.yaml")
    config.write_text("")
    with Served(clip, config, **{"view.token": "made-up-token"}) as run:
        phone = {"viewport": {"width": 375, "height": 740}, "device_scale_factor": 2, "is_mobile": True}
        page = visit(f"{run.view.url}?token=made-up-token", has_touch=True, **phone)
        assert "token" not in page.url
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        drawn = draw_region(page, run, "include", [(20, 20), (140, 20), (80, 100)])
        assert drawn[2] == pytest.approx((80, 100), abs=1)
        expect(page.locator("#unsaved")).to_have_text(f"1 not in {config}")
        assert page.locator('img[src="x"]').count() == 0


def visit_clip(*options):
    """A box crosses from 1 s to 2.6 s, and then nothing moves for longer than a test takes."""
    scene = backdrop()
    pictures = (with_box(scene, 4 * (t - 25)) if 25 <= t < 65 else scene for t in range(1500))
    return write_clip(Path("visit.mp4"), filmed(pictures), *options)


def has_loaded(image):
    return eventually(lambda: image.evaluate("image => image.complete && image.naturalWidth")) == 160


def test_an_event_is_shown_while_under_way_and_then_its_clip_plays(visit):
    with Served(visit_clip(), **{"clips.path": "clips", "motion.quiet_seconds": 600}) as run:
        page = visit(run.view.url, timezone_id="Asia/Kolkata", locale="en-GB")
        event = run.wait_for(lambda result: result.ongoing and result.time > 3).ongoing
        row = page.locator("#events li")
        expect(row).to_contain_text(f"{event.utc + timedelta(hours=5.5):%H:%M:%S} Motion")
        expect(row).to_contain_text("Under way")
        assert has_loaded(row.locator("img"))

        row.click()
        expect(page.locator("#player-note")).to_contain_text("Under way")
        assert has_loaded(page.locator("#still img"))
        page.get_by_role("button", name="Play so far").click()
        video, plays = page.locator("#clip"), "video => video.currentTime > 0.3 && video.videoWidth == 160"
        eventually(lambda: video.evaluate(plays))

        run.runner.send(Change({"motion.quiet_seconds": 0.2}))
        expect(video).to_have_attribute("src", re.compile(r"\.mp4$"))
        eventually(lambda: video.evaluate(plays))
        assert video.evaluate("video => video.duration") == pytest.approx(event.end + 2, abs=0.2)
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").click()
        assert download.value.suggested_filename == f"{event.id}.mp4"
        assert download.value.path().read_bytes() == Path(f"clips/{event.id}.mp4").read_bytes()

        page.get_by_role("button", name="Close").click()
        expect(video).to_be_hidden()
        expect(row).not_to_contain_text("Under way")
        Path(f"clips/{event.id}.mp4").unlink()
        row.click()
        expect(page.locator("#player-note")).to_contain_text("There is no clip")


def test_a_clip_that_the_browser_cannot_play_is_offered_as_a_download(visit):
    with Served(visit_clip(), **{"clips.path": "clips"}) as run:
        page = visit(run.view.url)
        page.route("**/*.mp4", lambda route: route.fulfill(body="of a codec that it lacks"))
        page.locator("#events button").click()
        expect(page.locator("#player-note")).to_contain_text("cannot play")
        expect(page.get_by_role("link", name="Download")).to_be_visible()
        expect(page.locator("#still img")).to_be_visible()


def test_without_clips_an_event_opens_as_its_picture(clip, visit):
    with Served(clip) as run:
        page = visit(run.view.url)
        page.locator("#events button").last.click()
        expect(page.locator("#player-note")).to_contain_text("clips.path")
        assert has_loaded(page.locator("#still img"))
