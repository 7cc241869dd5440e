import json
from base64 import b64decode
from datetime import datetime, timedelta
from pathlib import Path

import pytest

import qos
from qos.notify import notifier, webhook
from qos.notify.webhook import Webhook
from qos.result import Event
from qos.settings.load import with_changes
from tests.alerts.support import GRAY, STATUS, begin, end
from tests.pipeline.runs import QUICK, wait_until
from tests.sources.servers import behind_tls, self_signed
from tests.views.support import result_of


@pytest.fixture
def hook(receiver):
    opened = []

    def open_hook(url=receiver.url, **keys):
        opened.append(Webhook(with_changes(None, {"notify": {"webhook": url, **keys}})))
        return opened[-1]

    yield open_hook
    for sink in opened:
        sink.finish("stopped", [])


def said(receiver):
    return [(message["id"], message["phase"]) for message in receiver.messages]


def both_phases(*events):
    return [(event.id, phase) for event in events for phase in ("start", "end")]


def test_an_event_is_announced_while_it_goes_on_and_again_at_its_end(visit, receiver):
    ended = []
    for result in qos.segment(visit, notify={"webhook": receiver.url, "name": 'Yard "B"'}, **QUICK):
        ended += result.events
        if result.ongoing:
            wait_until(lambda: receiver.messages)
    (event,), (first, last) = ended, receiver.messages
    shared = {"version": 1, "camera": 'Yard "B"', "clip": None, "snapshot": None}
    assert last == json.loads(json.dumps(event.as_dict())) | shared | {"phase": "end"}
    assert (first["kind"], first["phase"], first["id"], first["end"]) == ("motion", "start", event.id, None)
    assert datetime.fromisoformat(first["utc"]).utcoffset() == timedelta(0)
    assert receiver.requests[0].headers["Content-Type"] == "application/json"


def test_events_that_are_known_only_once_over_and_those_that_a_stop_ends(hook, receiver):
    sink, change = hook(), Event("scene_change", 0, 1)
    sink.add(result_of(GRAY, events=(change,)), STATUS)
    motion = begin(sink)
    sink.finish("end_of_input", [motion])
    assert said(receiver) == both_phases(change, motion)


def test_what_a_server_missed_while_down_arrives_in_order(hook, receiver, caplog):
    receiver.stop()
    sink, events = hook(), []
    for _ in range(3):
        events.append(begin(sink))
        end(sink, events[-1])
    wait_until(lambda: "refused" in (sink.problem or ""))
    receiver.start()
    wait_until(lambda: said(receiver) == both_phases(*events) and not sink.problem)
    assert caplog.text.count("Cannot notify") == 1


@pytest.mark.parametrize(("status", "is_retried"), [(503, True), (429, True), (404, False), (302, False)])
def test_only_what_may_pass_is_tried_again(hook, receiver, caplog, status, is_retried):
    receiver.statuses.append(status)
    event = begin(sink := hook())
    sink.finish("end_of_input", [event])
    assert said(receiver) == both_phases(event)[0 if is_retried else 1 :]
    assert f"status {status}" in caplog.text
    assert sink.summary()[0].endswith(": 2" if is_retried else ": 1; 1 not delivered")


def test_a_silent_server_times_out(hook, receiver, monkeypatch):
    monkeypatch.setattr(webhook, "TIMEOUT_SECONDS", 0.1)
    receiver.may_answer.clear()
    begin(sink := hook())
    wait_until(lambda: len(receiver.requests) > 1)
    assert "does not answer" in sink.problem


def test_a_silent_server_holds_up_neither_the_frames_nor_the_end(visit, receiver, monkeypatch, caplog):
    monkeypatch.setattr(notifier, "_LAST_CHANCE_SECONDS", 0.1)
    receiver.may_answer.clear()
    assert len(list(qos.segment(visit, notify={"webhook": receiver.url}, **QUICK))) == 300
    assert "2 notifications not sent" in caplog.text


def test_a_full_queue_drops_the_oldest(hook, receiver, monkeypatch, caplog):
    monkeypatch.setattr(notifier, "MAX_WAITING", 4)
    receiver.stop()
    sink, events = hook(), []
    for _ in range(10):
        events.append(begin(sink))
        end(sink, events[-1])
        wait_until(lambda: "refused" in (sink.problem or ""))
    receiver.start()
    wait_until(lambda: said(receiver)[-4:] == both_phases(*events[-2:]))
    assert len(receiver.messages) == 4
    assert caplog.text.count("being dropped") == caplog.text.count("refused") == 1


def test_logins_and_secrets_reach_the_server(hook, receiver, monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", "p@ss/é #1")
    with_user = receiver.url.replace("//", "//me@")
    for url, variable in [
        (receiver.url.replace("//", "//me:p@ss/é #1@"), None),
        (with_user, "HOOK_SECRET"),
        (receiver.url + "/a b/{password}?x=1", "HOOK_SECRET"),
    ]:
        sink = hook(url, webhook_password_env=variable)
        sink.finish("end_of_input", [begin(sink)])
    typed, from_variable, in_path = receiver.requests[::2]
    for request in (typed, from_variable):
        assert b64decode(request.headers["Authorization"].split()[1]).decode() == "me:p@ss/é #1"
    assert in_path.path == "/a%20b/p%40ss%2F%C3%A9%20%231?x=1"


def test_https_needs_a_trusted_certificate(hook, receiver):
    certificate = self_signed(Path("tls").absolute())
    with behind_tls(receiver.url + "/hook", certificate) as url:
        begin(sink := hook(url))
        wait_until(lambda: "notify.ca_file" in (sink.problem or ""))
        assert not receiver.requests
        begin(hook(url, ca_file=certificate))
        wait_until(lambda: receiver.messages)
