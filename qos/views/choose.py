"""From `view.kind` to a view."""

import logging
import sys
from pathlib import Path

from qos.commands import Send
from qos.errors import QosError
from qos.extras import opencv_conflict
from qos.settings.schema import Settings
from qos.sink import View
from qos.sources.base import Source
from qos.views.display import window_obstacle
lazy from qos.views.progress import ProgressView
lazy from qos.views.web.server import WebView
lazy from qos.views.window import WindowView

log = logging.getLogger(__name__)


def open_view(
    settings: Settings, source: Source, send: Send, config_path: Path | None, compares: bool = False
) -> View:
    """Only the chosen view's libraries are imported."""
    if conflict := opencv_conflict():
        log.warning("%s", conflict)
    kind = settings.view.kind
    if kind in ("auto", "window"):
        obstacle = window_obstacle().result()
        if obstacle is None:
            return WindowView(settings, send, config_path)
        if kind == "window":
            raise QosError(f"No window can open: {obstacle}. Use --view web or --view none.")
        log.info("No window: %s.", obstacle)
        has_only_a_view = compares and not settings.output.annotated
        kind = "web" if source.live or has_only_a_view else "none"
    if kind == "web":
        return WebView(settings, send, config_path)
    if sys.stderr.isatty():
        return ProgressView()
    return View()
