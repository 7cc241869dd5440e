"""A notifier's URL is secret from its host on, and so is its login."""

import json
from pathlib import Path

import numpy as np
import pytest

import qos
from qos.evaluation.scores import Evaluation
from qos.settings.load import with_changes
from tests.views.support import Served, eventually, free_port


@pytest.fixture
def urls():
    """Nothing listens there, so that failures are told too."""
    host = f"127.0.0.1:{free_port()}"
    return {
        "notify.webhook": f"http://SECRET1:SECRET2@{host}/hooks/SECRET3?key=SECRET4",
        "notify.mqtt": f"mqtt://SECRET5:SEC/RET@6@{host}",
    }


def test_no_output_holds_them(visit, start, urls, monkeypatch):
    monkeypatch.setenv("QOS_DEBUG", "1")
    keys = (f"--set={key}={url}" for key, url in urls.items())
    output = start(visit, "-o", "masks", "--save-model", "model.npz", *keys).ends_with(0)
    assert "Cannot notify the webhook at http://127.0.0.1" in output
    assert "Cannot notify the broker at mqtt://127.0.0.1" in output
    settings = with_changes(None, urls)
    scores = json.dumps(Evaluation("steady", settings).as_dict())
    model = str(np.load("model.npz")["header"])
    assert "SEC" not in output + Path("masks/run.json").read_text() + model + repr(settings) + scores


def test_the_page_neither_shows_nor_sets_nor_saves_them(visit, urls):
    with Served(visit, **urls) as run:
        eventually(
            lambda: "Cannot notify" in (((status := run.view.shown.status) and (status.error or "")) or "")
        )
        for key in (*urls, "notify.name", "clips.path", "clips.keep_gb"):
            assert run.ask("/settings", {key: None}).status == 400
        run.ask("/settings", {"vibe.radius": 21})
        eventually(lambda: run.state()["unsaved"])
        run.ask("/save", {})
        shown = run.ask("/state").body + run.ask("/form").body + repr(run.view.shown.status).encode()
    assert b"SEC" not in shown
    assert "notify" not in Path("config.yaml").read_text()


@pytest.mark.parametrize(
    ("key", "url"),
    [
        ("webhook", "127.0.0.1/SECRET"),
        ("webhook", "file:///SECRET"),
        ("webhook", "http://127.0.0.1:99999/SECRET"),
        ("webhook", "http://me:SECRET@/hook"),
        ("webhook", "http://[::1/SECRET"),
        ("mqtt", "http://me:SECRET@127.0.0.1"),
        ("mqtt", "mqtt://me:SECRET@127.0.0.1:port"),
        ("mqtt", "mqtt://me:SECRET@127.0.0.1/yard/#"),
        ("mqtt", "mqtt://me:SECRET@127.0.0.1/+/yard"),
    ],
)
def test_a_wrong_url_is_refused_at_once_without_being_quoted(visit, key, url):
    with pytest.raises(qos.SettingsError, match=f"notify.{key}") as error:
        qos.segment(visit, notify={key: url})
    assert "SECRET" not in str(error.value)
