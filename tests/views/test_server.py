"""What the page's server allows, and what viewers cost."""

import json
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest

from qos.errors import QosError
from qos.settings.keys import KEYS
from qos.settings.load import load_config
from qos.settings.view import ViewSettings
from qos.views.edits import EDITABLE
from qos.views.web import stage
from qos.views.web.access import Access
from qos.views.web.routes import MAX_BODY_BYTES
from qos.views.web.server import THREADS
from tests.views.support import Served, eventually, free_port

READABLE = ("/", "/form", "/state", "/frame", "/snapshot", "/static/main.js")


@pytest.fixture
def run(clip):
    with Served(clip) as run:
        run.wait_for(lambda result: result.state == "ready")
        yield run


def test_foreign_hosts_and_origins_are_refused(run):
    assert run.view.url.startswith("http://127.0.0.1:")
    for path in READABLE:
        assert run.ask(path).status == 200
        assert run.ask(path, Host="localhost:9000").status == 200  # through an SSH tunnel
        for host in ("other.example", "localhost.other.example", "192.0.2.1", "[", ""):
            assert run.ask(path, Host=host).status in ((400, 403) if host == "[" else (403,))
    for origin in ("http://other.example", "null", f"http://127.0.0.1:{run.port + 1}"):
        assert run.ask("/control/freeze", {}, Origin=origin).status == 403
    assert run.ask("/frame", **{"Sec-Fetch-Site": "cross-site"}).status == 403
    assert run.ask("/control/freeze", {}, **{"Content-Type": "text/plain"}).status == 415
    assert not run.state()["values"]["freeze"]


def test_sources_paths_and_addresses_can_be_neither_seen_nor_changed(run):
    closed = [key for key in KEYS if key.partition(".")[0] in ("source", "input", "output", "model", "view")]
    assert not set(closed) & (EDITABLE.keys() | run.state()["values"].keys())
    for change in [{key: "x"} for key in closed] + [{"output": {"path": "x"}}, {"SOURCE": "x", "seed": 1}]:
        answer = run.ask("/settings", change)
        assert (answer.status, b"cannot change" in answer.body) == (400, True)
    assert run.state()["unsaved"] == []


def test_bad_requests_get_a_reason_and_the_run_goes_on(run):
    for body in (b"", b"[]", b"{", b"[" * 5000, b'{"seed": NaN}', b'{"seed": {"a": 1}}', b'{"scale": 9}'):
        answer = run.ask("/settings", body)
        assert (answer.status, answer.headers.get_content_type()) == (400, "text/plain")
    assert run.ask("/view", {"mode": "camera"}).status == 400
    assert run.ask("/view", {"pixel": [-1, 0]}).status == 400
    assert run.ask("/frame?width=99999").status == 400
    assert run.ask("/control/quit", {}).status == 404
    assert run.ask("/settings", b"", **{"Content-Length": str(MAX_BODY_BYTES + 1)}).status == 413
    number = run.results[-1].number
    run.wait_for(lambda result: result.number > number)


def test_the_cameras_password_never_reaches_the_page():
    source = f"rtsp://admin:made-up-secret@127.0.0.1:{free_port()}/cam"
    with Served(source, **{"input.wait": True, "input.loop": False}) as run:
        eventually(lambda: (status := run.view.shown.status) and "trying again" in (status.error or ""))
        answers = [run.ask(path) for path in READABLE] + [run.ask("/settings", {"seed": -1})]
        assert "127.0.0.1" in run.state()["source"]
        assert "made-up-secret" not in repr(run.view.shown.status)  # all that pictures are drawn from
    assert not any(b"made-up-secret" in answer.body + answer.headers.as_bytes() for answer in answers)


def test_save_creates_config_yaml_with_only_what_the_page_changed(run):
    assert json.loads(run.ask("/save", {}).body) == {"saved": []}
    assert not Path("config.yaml").exists()
    run.ask("/settings", {"vibe.radius": 25, "seed": 0})
    run.ask("/control/freeze", {})
    eventually(lambda: run.state()["unsaved"] == ["freeze", "vibe.radius"])
    run.ask("/save", {})
    assert load_config("config.yaml").model_dump(exclude_unset=True) == {
        "freeze": True,
        "vibe": {"radius": 25},
    }
    assert run.state()["unsaved"] == []


def test_save_leaves_a_broken_file_alone_and_says_why(run):
    Path("config.yaml").write_text("vibe: [\n")
    run.ask("/settings", {"vibe.radius": 25})
    eventually(lambda: run.state()["unsaved"])
    answer = run.ask("/save", {})
    assert (answer.status, b"config.yaml" in answer.body) == (400, True)
    assert Path("config.yaml").read_text() == "vibe: [\n"


def test_a_token_guards_every_path(clip):
    with Served(clip, **{"view.public_name": "Yard.example"}) as run:
        run.wait_for(bool)
        token = run.view.url.partition("?token=")[2]
        assert len(token) >= 20
        for path in (*READABLE, "/?token=wrong", "/?token=%C3%A9"):
            assert run.ask(path).status == 401
        assert run.ask("/control/pause", {}, Cookie=f"qos_bgs_{run.port}=wrong").status == 401
        cookie = run.ask(f"/?token={token}").headers["Set-Cookie"]
        assert "HttpOnly" in cookie
        for path in READABLE:
            assert run.ask(path, Cookie=cookie.partition(";")[0], Host="yard.example").status == 200


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.1"])
def test_any_address_but_loopback_gets_a_token(address, monkeypatch):
    first, second = (Access(ViewSettings(host=address), address, 1).token for _ in range(2))  # binds nothing
    assert first and first != second
    monkeypatch.setenv("QOS_BGS_TOKEN", "made-up-token")
    assert Access(ViewSettings(host=address), address, 1).token == "made-up-token"


def test_a_port_in_use_is_a_clear_error_and_closing_frees_it(clip):
    with Served(clip) as run, pytest.raises(QosError, match=rf"Port {run.port} .* in use.*view\.port"):
        Served(clip, **{"view.port": run.port})
    with Served(clip, **{"view.port": run.port}) as again:
        assert again.ask("/").status == 200


def test_nothing_is_drawn_without_a_viewer(clip, monkeypatch):
    drawn, render = [], stage.render_panels
    monkeypatch.setattr(stage, "render_panels", lambda *arguments: drawn.append(1) or render(*arguments))
    with Served(clip) as run:
        run.ask("/view", {"mode": "background"})
        run.wait_for(lambda result: result.number > 10)
        assert not drawn
        assert run.view.shown.status.background is None
        assert run.ask("/frame").body.startswith(b"\xff\xd8")
        eventually(lambda: run.view.shown.status.background is not None)
        assert len(drawn) == 1


def test_stalled_viewers_hold_up_neither_the_run_nor_other_viewers(run):
    with ExitStack() as stalled:
        for _ in range(3 * THREADS):
            viewer = stalled.enter_context(socket.socket())
            viewer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            viewer.connect(("127.0.0.1", run.port))
            viewer.sendall(b"GET /frame?width=2000&height=1000 HTTP/1.1\r\nHost: localhost\r\n\r\n")
        number = run.results[-1].number
        eventually(lambda: json.loads(run.ask("/frame").headers["X-Frame"])["number"] > number + 10, 10)
