"""The sections for what is done about an event: clips and notifications."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator

from qos.settings.output import names_a_format
from subtractors.section import Section, setting


def _url(*schemes: str) -> Any:
    def check(url: str) -> str:
        if not re.match(rf"({'|'.join(schemes)})://[^/]", url, re.IGNORECASE):
            # It is not quoted, since any part of it may be secret.
            raise ValueError(f"must be a URL that starts with {':// or '.join(schemes)}:// and a host")
        return url

    return AfterValidator(check)


def _folder(path: str) -> str:
    if not path or names_a_format(path):
        raise ValueError("must be a folder, in which each event gets its own .mp4")
    return path


class ClipSettings(Section):
    """A video and a snapshot of each motion event."""

    path: Annotated[str, AfterValidator(_folder)] | None = setting(
        None, "Folder for the clips. Unset: none are made.", "restart"
    )
    before: float = setting(3.0, "Seconds that a clip shows before its event.", "restart", ge=0, le=600)
    after: float = setting(2.0, "Seconds that a clip shows after its event.", "restart", ge=0, le=600)
    keep_gb: float | None = setting(
        None,
        "Gigabytes of clips to keep in the folder; the oldest make room. Unset: none is ever deleted.",
        "restart",
        gt=0,
        le=10**6,
    )


class NotifySettings(Section):
    """Who is told when an event starts and ends."""

    webhook: Annotated[str, _url("http", "https")] | None = setting(
        None, "URL that is sent each notification as JSON, by POST.", "restart", repr=False
    )
    webhook_password_env: str | None = setting(
        None, "Name of the environment variable that holds the webhook's password or secret.", "restart"
    )
    mqtt: Annotated[str, _url("mqtt", "mqtts")] | None = setting(
        None,
        "The broker, as mqtt://user:password@host:port/topic. Only the host is needed.",
        "restart",
        repr=False,
    )
    mqtt_password_env: str | None = setting(
        None, "Name of the environment variable that holds the broker's password.", "restart"
    )
    name: str | None = setting(
        None,
        "The camera's name in notifications, topics and Home Assistant. Unset: one is made from the source.",
        "restart",
        min_length=1,
        max_length=100,
    )
    discovery_prefix: str | None = setting(
        "homeassistant",
        "Topic under which Home Assistant looks for devices. Unset: nothing is announced there.",
        "restart",
        pattern=r"^[\w.-]+(/[\w.-]+)*$",
    )
    ca_file: str | None = setting(
        None, "PEM file of the certificates to trust for https and mqtts. Unset: the system's.", "restart"
    )
