"""The real page in Chromium."""

import json
import re
from datetime import timedelta
from pathlib import Path

import cv2
import pytest
from playwright.sync_api import expect, sync_playwright

from qos.commands import Action, Change, Notice
from qos.pipeline.lineup import Variants
from qos.settings.keys import KEYS
from qos.settings.load import load_config
from qos.views.edits import EDITABLE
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
        expect(page.locator("#running")).not_to_be_empty()
        expect(page.locator('[id="steady.threshold"]')).to_have_value("1")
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
    with Served(clip, config, method="vibe") as run:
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
    with Served(clip, method="vibe") as run:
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


PHONE = {"viewport": {"width": 375, "height": 740}, "is_mobile": True, "has_touch": True}
SQUARES = [[[x, 10], [x + 20, 10], [x + 20, 30], [x, 30]] for x in (10, 50, 90)]


def paused(page):
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#phase")).to_have_text("Paused")


def test_on_a_slow_camera_a_typed_value_is_saved_by_one_click(clip, visit):
    with Served(clip, **{"input.live": True, "input.fps": 1, "warmup.mode": "none"}) as run:
        page = visit(run.view.url)
        for value in (11, 12, 13):
            expect(page.locator("#save")).to_be_disabled()
            page.locator('[id="steady.hold"]').fill(str(value))
            with page.expect_response("**/save"):
                page.locator("#save").click()
            assert load_config("config.yaml").steady.hold == value
        expect(page.locator('[id="steady.hold"]')).to_have_value("13")


def test_on_a_phone_the_mask_stays_in_sight_and_scrolling_changes_nothing(clip, visit):
    def swipe(across, down):
        slider.scroll_into_view_if_needed()
        box = slider.bounding_box()
        for step, kind in enumerate(["touchStart", *["touchMove"] * 8]):
            point = {"x": box["x"] + 60 + across * step, "y": box["y"] + box["height"] / 2 + down * step}
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    with Served(clip) as run:
        page = visit(run.view.url, **PHONE)
        slider, screen = page.get_by_label("steady.hold slider"), page.context.new_cdp_session(page)
        swipe(25, 1)
        eventually(lambda: run.view.settings.steady.hold > 240)
        expect(page.locator("#picture")).to_be_in_viewport(ratio=1)
        expect(page.locator("#save")).to_be_in_viewport()
        eventually(lambda: run.view.settings.steady.hold == int(slider.input_value()))
        chosen, before = run.view.settings.steady.hold, page.evaluate("scrollY")
        swipe(7, -10)
        eventually(lambda: page.evaluate("scrollY") > before)
        assert int(slider.input_value()) == run.view.settings.steady.hold == chosen


def test_defaults_are_shown_and_reset_and_arrows_take_a_sensible_step(clip, visit):
    with Served(clip, method="vibe") as run:
        page = visit(run.view.url)
        expect(page.locator("#section-vibe")).to_contain_text("Default: 20.")
        for key, value in (
            ("ArrowUp", 7),
            ("ArrowDown", 5),
            ("ArrowDown", 3),
            ("ArrowDown", 1),
            ("ArrowDown", 0),
        ):
            page.locator('[id="vibe.median"]').press(key)
            eventually(lambda value=value: run.view.settings.vibe.median == value)
        page.get_by_role("button", name="Reset vibe.median").click()
        expect(page.locator('[id="vibe.median"]')).to_have_value("5")

        paused(page)
        page.locator("#method").select_option("steady")
        expect(page.locator("#running")).to_have_text("Learning steady; masks from vibe")
        page.locator('[id="steady.shadows"]').press("ArrowDown")
        eventually(lambda: run.view.settings.steady.shadows == 0.89)
        expect(page.locator("#method")).to_have_value("steady")


def test_regions_are_numbered_adjusted_removed_once_and_restored(clip, visit):
    with Served(clip, **{"regions.exclude": SQUARES}) as run:
        page, regions = visit(run.view.url), lambda: run.state()["values"]["regions.exclude"]
        expect(page.locator("#sketch text")).to_have_text([f"exclude {number}" for number in (1, 2, 3)])
        page.get_by_role("button", name="exclude 1").dblclick(delay=150)
        expect(page.locator("#region-list button")).to_have_count(2)
        assert regions() == SQUARES[1:]
        page.get_by_role("button", name="Undo", exact=True).click()
        eventually(lambda: regions() == SQUARES)

        page.get_by_role("button", name="Adjust").click()
        page.locator(".handle").nth(2).hover()
        page.mouse.down()
        page.mouse.move(300, 300)
        page.mouse.up()
        eventually(lambda: regions()[0][2][0] > 80)
        answer = run.ask("/settings", {"regions.include": [[[0, 0], [10, 10], [20, 20]]]})
        assert (answer.status, b"no area" in answer.body) == (400, True)


def test_space_pauses_after_a_click_and_a_file_is_sought_zoomed_and_tuned_while_paused(clip, visit):
    with Served(clip, **{"input.fps": 25}) as run:
        page = visit(run.view.url)
        run.wait_for(lambda result: result.state == "ready")
        page.get_by_role("button", name="Freeze").click()
        page.keyboard.press("Space")
        expect(page.locator("#phase")).to_have_text("Paused")
        assert run.view.settings.freeze
        page.locator("#seek").fill("2")
        expect(page.locator("#figures")).to_contain_text("frame 51 ")
        page.get_by_role("button", name="Back", exact=True).click()
        expect(page.locator("#figures")).to_contain_text("frame 50 ")
        expect(page.locator("#progress")).to_contain_text(re.compile(r"^2\.\d% foreground"))
        page.get_by_label("steady.median slider").fill("15")
        expect(page.locator("#progress")).to_contain_text(re.compile(r"^1\.\d% foreground"))

        page.get_by_role("button", name="Zoom in").click()
        expect(page.locator("#picture")).to_have_class("zoomed")
        page.mouse.move(300, 300)
        page.mouse.down()
        page.mouse.move(900, 300, steps=4)
        page.mouse.up()
        eventually(lambda: run.view.shown.crop == (0, 30, 80, 60))
        assert run.view.shown.pixel is None
        page.get_by_role("button", name="Full screen").click()
        eventually(lambda: page.evaluate("document.fullscreenElement?.id") == "stage")


def test_a_lost_camera_and_an_ended_run_are_named_beside_other_errors(clip, visit):
    with Served(clip, **{"input.live": True}) as run:
        page = visit(run.view.url)
        run.runner.send(Notice("config.yaml is broken", True, "file"))
        page.get_by_role("button", name="Freeze").click()
        eventually(lambda: run.view.shown.status.settings.freeze)
        run.runner.source.problem = "no picture: the stream ended"
        expect(page.locator("#phase")).to_have_text("Camera lost")
        expect(page.locator("#error")).to_have_text("no picture: the stream ended\nconfig.yaml is broken")
        expect(page.locator("#seek")).to_be_hidden()
    expect(page.locator("#phase")).to_have_text("Disconnected")
    page.get_by_role("button", name="Pause").click()
    assert "Failed to fetch" not in page.locator("body").inner_text()


def test_the_token_can_be_typed_into_a_box_or_the_address(clip, visit, browser):
    with Served(clip, **{"view.token": "made+up token&="}) as run:
        visit(f"{run.view.url}?token=made+up%20token&=")
        with browser.new_context(**PHONE) as phone:
            (page := phone.new_page()).goto(run.view.url)
            for token, shown in (("wrong", ".problem"), ("made+up token&=", "#picture")):
                assert page.get_by_label("token").bounding_box()["width"] > 250
                page.get_by_label("token").fill(token)
                page.get_by_role("button", name="Open").click()
                expect(page.locator(shown).first).to_be_visible()


def test_compared_panes_are_labelled_in_text(clip, visit):
    with Served(clip, variants=Variants("warmup.mode", {"none": "none", "paper": "paper"})) as run:
        page = visit(run.view.url)
        expect(page.locator("#captions b")).to_have_text(["warmup.mode = none", "warmup.mode = paper"])
        assert b"being compared" in run.ask("/settings", {"warmup.mode": "robust"}).body
