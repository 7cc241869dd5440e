import json
import signal
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

import qos
from qos.notify.mqtt import Mqtt
from qos.settings.load import with_changes
from tests.alerts.support import STATUS, begin, end
from tests.pipeline.runs import wait_until
from tests.sources.servers import behind_tls, self_signed


@pytest.fixture
def mqtt(broker):
    opened = []

    def connect(url=broker.url, **keys):
        opened.append(Mqtt(with_changes(None, {"notify": {"mqtt": url, "name": "yard", **keys}})))
        opened[-1].idle(STATUS, None)
        return opened[-1]

    yield connect
    for sink in opened:
        sink.finish("stopped", [])


def test_home_assistant_finds_the_sensor_its_availability_and_the_snapshot(visit, start, broker):
    with broker.heard() as heard:
        command = start(visit, "--set=input.live=true", f"--set=notify.mqtt={broker.url}")
        wait_until(lambda: heard.phases() == ["start", "end"])
        command.send_signal(signal.SIGINT)
        assert f"Notifications sent to the broker at {broker.url}: 2" in command.ends_with(0)
        heard.await_latest("/availability", b"offline")
    configs = {topic.split("/")[1]: json.loads(body) for topic, body in heard if topic.startswith("homeass")}
    sensor, image = configs["binary_sensor"], configs["image"]
    assert sensor["device_class"] == "motion"
    assert sensor["device"] == image["device"]
    assert sensor["unique_id"] != image["unique_id"]
    assert heard.on(sensor["state_topic"]) == [b"OFF", b"ON", b"OFF"]
    assert heard.on(sensor["availability_topic"])[-2:] == [b"online", b"offline"]
    order = [body for topic, body in heard if topic in (sensor["state_topic"], image["image_topic"])]
    assert cv2.imdecode(np.frombuffer(order[1], np.uint8), cv2.IMREAD_COLOR).shape == (120, 160, 3)
    with broker.heard() as retained:
        wait_until(lambda: len(retained) == 5)
    assert not retained.phases()


def test_the_broker_says_when_the_run_has_died(visit, start, broker):
    with broker.heard() as heard:
        command = start(visit, "--set=input.loop=true", f"--set=notify.mqtt={broker.url}")
        heard.await_latest("/availability", b"online")
        command.kill()
        heard.await_latest("/availability", b"offline")


def test_a_lost_camera_is_unavailable_and_its_motion_is_over(mqtt, broker):
    with broker.heard() as heard:
        begin(sink := mqtt())
        heard.await_latest("/motion", b"ON")
        sink.idle(replace(STATUS, connected=False), None)
        heard.await_latest("/motion", b"OFF")
        heard.await_latest("/availability", b"offline")
        sink.idle(STATUS, None)
        heard.await_latest("/availability", b"online")


@pytest.mark.parametrize("was_up", [False, True])
def test_a_broker_that_comes_back_gets_the_missed_events_and_the_present_state(mqtt, broker, was_up):
    if was_up:
        with broker.heard() as heard:
            sink = mqtt()
            heard.await_latest("/availability", b"online")
    broker.stop()
    sink = sink if was_up else mqtt()
    wait_until(lambda: sink.problem)
    end(sink, begin(sink))
    with sink._retaining:  # holds the sink back until the test listens
        broker.start()
        heard = broker.enter_context(broker.heard())
    wait_until(lambda: heard.phases() == ["start", "end"] and not sink.problem)
    assert heard.on("/motion") == [b"OFF"]
    assert heard.on("/availability") == [b"online"]
    assert len(heard.on("/config")) == 2
    assert len(heard.on("/snapshot")) == 1


def test_what_a_frozen_broker_never_acknowledged_is_sent_again(mqtt, broker):
    with broker.heard() as heard:
        sink = mqtt()
        heard.await_latest("/availability", b"online")
    broker.process.send_signal(signal.SIGSTOP)
    begin(sink)
    wait_until(lambda: sink._in_flight)
    with sink._retaining:
        broker.stop()
        broker.start()
        heard = broker.enter_context(broker.heard())
    wait_until(lambda: heard.phases() == ["start"] and sink.summary()[0].endswith(": 1"))
    assert heard.on("/motion") == [b"ON"]


def test_a_password_is_sent_and_a_wrong_one_is_named(mqtt, broker, monkeypatch):
    broker.stop()
    broker.start(login=("me", "p@ss:/é#"))
    monkeypatch.setenv("BROKER_PASSWORD", "p@ss:/é#")
    refused = mqtt(broker.url.replace("//", "//me:wrong@"))
    wait_until(lambda: "not authorized" in (refused.problem or ""))
    with broker.heard() as heard:
        mqtt(broker.url.replace("//", "//me:p@ss:/é#@") + "/typed/")
        mqtt(broker.url.replace("//", "//me@") + "/from/variable", mqtt_password_env="BROKER_PASSWORD")
        heard.await_latest("typed/availability", b"online")
        heard.await_latest("from/variable/availability", b"online")


def test_mqtts_needs_a_trusted_certificate(mqtt, broker):
    certificate = self_signed(Path("tls").absolute())
    with behind_tls(broker.url + "/yard", certificate) as url, broker.heard() as heard:
        refused = mqtt(url)
        wait_until(lambda: "notify.ca_file" in (refused.problem or ""))
        mqtt(url, ca_file=certificate, discovery_prefix=None)
        heard.await_latest("yard/availability", b"online")
        assert not heard.on("/config")


def test_a_name_stays_text_and_names_stay_apart(mqtt, broker):
    names = ["a/#+ é", "a/+# è"]
    with broker.heard() as heard:
        for name in names:
            mqtt(name=name)
        wait_until(lambda: len(heard.on("motion/config")) == 2)
    sensors = list(map(json.loads, heard.on("motion/config")))
    assert {sensor["device"]["name"] for sensor in sensors} == set(names)
    assert len({sensor["state_topic"] for sensor in sensors}) == 2
    assert all(sensor["state_topic"].count("/") == 2 for sensor in sensors)


def test_a_missing_extra_is_named(visit, monkeypatch):
    monkeypatch.setitem(sys.modules, "paho.mqtt.client", None)
    with pytest.raises(qos.QosError, match=r"pip install paho-mqtt$"):
        qos.segment(visit, notify={"mqtt": "mqtt://127.0.0.1:1"})
