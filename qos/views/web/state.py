"""What the page is told about the run, and about each picture."""

import time
from typing import Any

from qos.views import wording
from qos.views.edits import editable_values
from qos.views.web.stage import Picture, WebStage


def state_of(stage: WebStage) -> dict[str, Any]:
    shown, settings = stage.shown, stage.settings
    result, status = shown.result, shown.status
    state = stage.chart.as_json() | {
        "phase": wording.phase(result, status),
        "events": stage.events.as_json(),
        "makesClips": bool(settings.clips.path),
        "mode": shown.mode,
        "pressed": {
            "pause": bool(status and status.paused),
            "record": bool(status and status.recording),
            "freeze": settings.freeze,
        },
        "values": editable_values(settings),
        "unsaved": list(stage.edits.unsaved(settings)),
    }
    if status:
        state |= {
            "source": wording.short_name(status.source),
            "method": wording.method(result, status),
            "methods": [pane.result.method for pane in status.panes if status.compared_key == "method"],
            "compared": status.compared_key,
            **{name: getattr(status, name) for name in ("live", "error", "notice", "recording", "span")},
        }
    return state


def about_picture(picture: Picture) -> dict[str, Any]:
    """Its captions' places are in CSS pixels, and its panels' in the picture's own."""
    shown, drawing = picture.shown, picture.drawing
    about: dict[str, Any] = {
        "version": shown.version,
        "panels": drawing.panels,
        "crop": drawing.crop,
        "isZoomed": shown.zoom > 1,
        "hasCharts": shown.pixel is not None,
        "captions": [panel._asdict() for panel in drawing.captions],
    }
    if (result := shown.result) and (status := shown.status):
        about |= {
            "number": result.number,
            "captured": time.time() - (time.monotonic() - status.captured),
            "position": status.position,
            "figures": wording.figures(result, status),
            "progress": wording.progress(result, status),
            "learned": wording.learning(result).progress if wording.is_learning(result) else None,
        }
    return about
