"""What a notification says, and where it goes."""

import json
import os
import socket
from hashlib import sha256
from urllib.parse import SplitResult, urlsplit

from qos.clip_files import clip_path
from qos.errors import SettingsError
from qos.event_sink import Phase
from qos.result import Event
from qos.settings.schema import Settings
from qos.sources.secrets import with_password, without_login

FORMAT_VERSION = 1


def short_hash(text: str) -> str:
    return sha256(os.fsencode(text)).hexdigest()[:6]


def camera_name(settings: Settings) -> str:
    """By default it stays the same from run to run, and differs from camera to camera."""
    source = str(settings.source)
    place = without_login(source) if "://" in source else f"{socket.gethostname()} {source}"
    return settings.notify.name or f"camera-{short_hash(place)}"


def message(settings: Settings, phase: Phase, event: Event) -> bytes:
    has_files = bool(settings.clips.path) and event.kind == "motion"
    fields = {
        "version": FORMAT_VERSION,
        "camera": camera_name(settings),
        "phase": phase,
        **event.as_dict(),
        "clip": str(clip_path(settings.clips, event.id)) if has_files else None,
        "snapshot": str(clip_path(settings.clips, event.id, ".jpg")) if has_files else None,
    }
    return json.dumps(fields | ({"end": None} if phase == "start" else {})).encode()


def address(settings: Settings, key: str) -> SplitResult:
    """The URL in `notify.webhook` or `notify.mqtt`, with its password. No error quotes any of it."""
    variable = getattr(settings.notify, f"{key}_password_env")
    url = with_password(getattr(settings.notify, key).strip(), variable, f"notify.{key}_password_env")
    try:
        parts = urlsplit(url, allow_fragments=key == "webhook")  # in a topic, # is a wildcard
        if parts.hostname and parts.hostname.encode("idna") and parts.port != 0:
            return parts
    except ValueError:
        pass
    raise SettingsError(f"notify.{key}: the URL's host or port is not valid.")
