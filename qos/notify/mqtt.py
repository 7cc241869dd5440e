"""Notifications over MQTT, with the camera's state in retained topics that Home Assistant discovers."""

import json
import re
import secrets
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import version
from typing import Any
from urllib.parse import unquote, unquote_to_bytes

from qos.errors import SettingsError
from qos.event_sink import Phase, snapshot
from qos.extras import require
from qos.notify.message import address, camera_name, short_hash
from qos.notify.notifier import (
    LONGEST_DELAY,
    TIMEOUT_SECONDS,
    DeliveryError,
    Notification,
    Notifier,
    cause_of,
)
from qos.result import Event, Result
from qos.settings.schema import Settings
from qos.sink import Status
from qos.sources.secrets import redact_address
from qos.tls import tls_context

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_KEEPALIVE_SECONDS = 15
_SNAPSHOT_SIDE = 1920
_GOODBYE_SECONDS = 0.25


def _identifier(name: str) -> str:
    """Safe in a topic and as Home Assistant's id. Names that differ stay apart."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", name)
    return name if plain == name else f"{plain}-{short_hash(name)}"


def _discovery(prefix: str, name: str, topic: str) -> Iterator[tuple[str, str]]:
    device = f"qos-bgs_{_identifier(name)}"
    entities = {
        ("binary_sensor", "motion"): {"device_class": "motion", "state_topic": f"{topic}/motion"},
        ("image", "snapshot"): {"content_type": "image/jpeg", "image_topic": f"{topic}/snapshot"},
    }
    for (component, entity), own in entities.items():
        shared = {
            "name": entity.capitalize(),
            "unique_id": f"{device}_{entity}",
            "availability_topic": f"{topic}/availability",
            "device": {"identifiers": [device], "name": name, "model": "qos-bgs"},
            "origin": {"name": "qos-bgs", "sw_version": version("qos-bgs")},
        }
        yield f"{prefix}/{component}/{device}/{entity}/config", json.dumps(shared | own)


class Mqtt(Notifier):
    """Paho's thread keeps the connection from the start of the run. Each connection gets the whole state."""

    def __init__(self, settings: Settings) -> None:
        parts, name = address(settings, "mqtt"), camera_name(settings)
        super().__init__(settings, f"the broker at {redact_address(settings.notify.mqtt or '')}")
        self._topic = topic = unquote(parts.path).strip("/") or f"qos-bgs/{_identifier(name)}"
        if re.search(r"[+#\x00-\x1f]|^\$", topic) or parts.query:
            raise SettingsError(
                "notify.mqtt: the topic after the host may not hold +, # or ?, or start with $."
            )
        prefix = settings.notify.discovery_prefix
        self._retained: dict[str, str | bytes] = dict(_discovery(prefix, name, topic) if prefix else ())
        self._retained[f"{topic}/availability"] = "offline"
        self._retaining = threading.Lock()
        self._connected, self._connected_at = threading.Event(), 0.0
        self._best_unsent: dict[str, Result] = {}  # at most the latest, since each holds a frame
        self._in_flight: tuple[Notification, Any] | None = None
        self._is_started = self._is_available = self._is_moving = False
        self._cause = "it does not answer"  # why there is no connection

        paho = require("paho.mqtt.client", "mqtt", "paho-mqtt")
        client = self._client = paho.Client(
            paho.CallbackAPIVersion.VERSION2, f"qos-bgs-{secrets.token_hex(6)}"
        )
        if parts.username is not None:
            client.username_pw_set(
                unquote(parts.username), parts.password and unquote_to_bytes(parts.password)
            )
        if parts.scheme == "mqtts":
            client.tls_set_context(tls_context(settings.notify.ca_file, "notify.ca_file"))
        client.will_set(f"{topic}/availability", "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, LONGEST_DELAY)
        client.connect_timeout = TIMEOUT_SECONDS
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.on_connect_fail = self._on_connect_fail
        client.connect_async(parts.hostname, parts.port or _PORTS[parts.scheme], _KEEPALIVE_SECONDS)

    def add(self, result: Result, status: Status) -> None:
        self._note(status)
        super().add(result, status)

    def idle(self, status: Status, preview: Result | None) -> None:
        self._note(status)
        super().idle(status, preview)

    def announce(self, phase: Phase, event: Event, best: Result | None) -> None:
        if best:
            self._best_unsent, self._is_moving = {event.id: best}, phase == "start"
        super().announce(phase, event, best)

    def deliver(self, notification: Notification) -> None:
        if not self._connected.wait(TIMEOUT_SECONDS):
            raise DeliveryError(self._cause)
        # Paho sends it again by itself after a reconnection.
        if not (self._in_flight and self._in_flight[0] is notification):
            self._in_flight = notification, self._publish(notification)
        receipt = self._in_flight[1]
        if receipt.rc:  # the connection had just gone, and such a receipt is never signed
            self._in_flight = None
            raise DeliveryError("the connection was lost")
        receipt.wait_for_publish(TIMEOUT_SECONDS)
        if not receipt.is_published():
            raise DeliveryError("it does not answer")

    def finish(self, ended_by: str, unfinished: Sequence[Event]) -> None:
        super().finish(ended_by, unfinished)
        if self._connected.is_set():
            self._retain("motion", "OFF")
            goodbye = self._client.publish(f"{self._topic}/availability", "offline", qos=1, retain=True)
            with suppress(RuntimeError):  # the connection has just gone, and the will says the same
                goodbye.wait_for_publish(_GOODBYE_SECONDS)
        self._client.disconnect()  # which ends paho's thread

    def _publish(self, notification: Notification) -> Any:
        # The picture goes first, for whatever the motion triggers.
        if best := self._best_unsent.pop(notification.event.id, None):
            self._retain("snapshot", snapshot(best, _SNAPSHOT_SIDE))
        # The sensor tells the present. Motion that an outage held up must not switch a light on now.
        if notification.event.kind == "motion" and notification.made >= self._connected_at:
            self._retain("motion", "ON" if notification.phase == "start" else "OFF")
        return self._client.publish(f"{self._topic}/event", notification.body, qos=1)

    def _note(self, status: Status) -> None:
        if not self._is_started:
            self._is_started = True
            self._client.loop_start()
        if (is_available := status.connected and not status.paused) != self._is_available:
            self._is_available = is_available
            self._retain("availability", "online" if is_available else "offline")

    def _retain(self, subtopic: str, payload: str | bytes) -> None:
        topic = f"{self._topic}/{subtopic}"
        with self._retaining:
            if self._retained.get(topic) != payload:
                self._retained[topic] = payload
                if self._connected.is_set():
                    self._client.publish(topic, payload, retain=True)

    def _on_connect(self, client: Any, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure:
            self._fail(f"it refuses the connection ({str(reason).lower()})")
            return
        with self._retaining:
            self._connected_at = time.monotonic()
            self._retained[f"{self._topic}/motion"] = "ON" if self._is_moving else "OFF"
            for topic, payload in self._retained.items():
                client.publish(topic, payload, retain=True)
            self._connected.set()
        self._cause = "it does not answer"
        self.report_success()

    def _on_connect_fail(self, *_: Any) -> None:
        # Paho calls this while it handles the error.
        self._fail(cause_of(sys.exception() or OSError()))

    def _on_disconnect(self, *_: Any) -> None:
        if self._connected.is_set() or not self.problem:
            self._connected.clear()
            self._fail("the connection was lost")

    def _fail(self, cause: str) -> None:
        self._cause = cause
        self.report_failure(cause)
