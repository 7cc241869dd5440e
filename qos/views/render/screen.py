"""The whole screen: a status line, two panels, the warm-up's progress, messages and help."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from qos.drawing.canvas import CARD, GROUND, LINE, MUTED, ORANGE, SKY, TEXT, VERMILION, Canvas, Rect
from qos.result import Result
from qos.sink import Status
from qos.views import wording
from qos.views.history import LumaHistory
from qos.views.render.pictures import HEAT_COLOURS, Pictures
from qos.views.render.pixel_charts import draw_pixel_charts

GAP = 10
HEADER, CAPTION, FOOTER, KEY_LINE = 42, 24, 40, 28
FOOTER_WORDS = 300  # the width kept for the figures at the footer's left
LEAST_WIDTH = 900  # of a fitted screen that has the room, so that a narrow picture does not cut the text
MIN_CHART_WIDTH = 340


@dataclass(frozen=True)
class Scene:
    """Everything that decides a screen, apart from its size."""

    history: LumaHistory
    version: int = 0
    result: Result | None = None
    status: Status | None = None
    mode: str = "overlay"
    pixel: tuple[float, float] | None = None  # the one to explain, in source pixels
    keys: tuple[tuple[str, str, str], ...] = ()  # key, label and help
    shows_help: bool = False

    @property
    def source_size(self) -> tuple[int, int]:
        return (self.result.mask.shape[1], self.result.mask.shape[0]) if self.result else (640, 480)


class Drawing(NamedTuple):
    image: np.ndarray
    panels: list[tuple[int, int, int, int]]  # x, y, width and height of those that show the source
    source_size: tuple[int, int]

    def source_pixel(self, x: float, y: float) -> tuple[float, float] | None:
        """What a point of the image shows, if it is part of the source."""
        for left, top, width, height in self.panels:
            if 0 <= x - left < width and 0 <= y - top < height:
                return (x - left) * self.source_size[0] / width, (y - top) * self.source_size[1] / height
        return None


def _foot_height(scene: Scene) -> int:
    return FOOTER + KEY_LINE * bool(scene.keys)


def _panels(scene: Scene, width: float, height: float) -> tuple[Rect, Rect]:
    """Side by side or one above the other, whichever shows the source larger; centred."""
    aspect = scene.source_size[0] / scene.source_size[1] * (scene.status.pixel_aspect if scene.status else 1)
    free = height - HEADER - _foot_height(scene)
    beside = min((width - 3 * GAP) / 2, (free - CAPTION) * aspect)
    stacked = min(width - 2 * GAP, (free / 2 - CAPTION - GAP / 2) * aspect)
    across = max(beside, stacked, 1)
    down = max(across / aspect, 1)
    dx, dy = (across + GAP, 0.0) if beside >= stacked else (0.0, down + CAPTION + GAP / 2)
    first = Rect((width - across - dx) / 2, HEADER + (free + CAPTION - down - dy) / 2, across, down)
    return first, first._replace(x=first.x + dx, y=first.y + dy)


def fitting_size(scene: Scene, width: int, height: int) -> tuple[int, int]:
    """The given room without the margins that the source's shape would leave."""
    first, second = _panels(scene, width, height)
    used_width = max(second.right - first.x + 2 * GAP, min(width, LEAST_WIDTH))
    used_height = second.bottom - first.y + CAPTION + HEADER + _foot_height(scene)
    return min(round(used_width), width), min(round(used_height), height)


def render(scene: Scene, width: int, height: int, zoom: float = 1.0) -> Drawing:
    """Draw at a size in pixels. Text follows `zoom`, never the source's size."""
    canvas = Canvas.blank(width, height, zoom)
    bounds, result, status = canvas.bounds, scene.result, scene.status
    body = Rect(0, HEADER, bounds.width, bounds.height - HEADER - _foot_height(scene))
    foot = Rect(GAP, body.bottom, bounds.width - 2 * GAP, FOOTER)
    panels = []
    _header(canvas, result, status)
    if result and status:
        panels = _draw_panels(canvas, scene, result, status)
        _footer(canvas, foot, result, status)
    else:
        canvas.text(
            "Waiting for the first frame…", body.width / 2, bounds.height / 2, MUTED, 18, align="centre"
        )
    if status and status.error:
        body = canvas.banner(status.error, body, VERMILION)
    if status and status.notice:
        # Where there is room it keeps off the pictures, whose change it may be announcing.
        left = foot.right - canvas.badge_width(status.notice)
        if left > FOOTER_WORDS:
            canvas.badge(status.notice, left, foot.y + 24, LINE, TEXT)
        else:
            canvas.banner(status.notice, body, LINE)
    if scene.keys:
        _key_line(canvas, scene)
    if scene.shows_help:
        _help(canvas, scene)
    return Drawing(canvas.image, [canvas.pixels(panel) for panel in panels], scene.source_size)


def _header(canvas: Canvas, result: Result | None, status: Status | None) -> None:
    phase, middle, right = wording.phase(result, status), HEADER / 2, canvas.bounds.right - GAP
    x = canvas.badge(phase, GAP, middle, {"Ready": SKY, "Paused": TEXT, "Frozen": TEXT}.get(phase, ORANGE))
    if status is None:
        return
    if status.recording:
        x = canvas.badge("REC", x + 6, middle, VERMILION, TEXT)
    x = canvas.text(result.method if result else status.settings.method, x + GAP, middle, size=16, weight=600)
    if result:
        figures = wording.figures(result, status)
        if canvas.measure(figures) > right - x - GAP:
            figures = figures.partition(" · ")[2]
        canvas.text(figures, right, middle, align="right", room=right - x - GAP)
        right -= canvas.measure(figures)
    canvas.text(wording.short_name(status.source), x + GAP, middle, MUTED, room=right - x - 3 * GAP)


def _draw_panels(canvas: Canvas, scene: Scene, result: Result, status: Status) -> list[Rect]:
    first, second = _panels(scene, canvas.bounds.width, canvas.bounds.height)
    pictures = Pictures(result, status, canvas.pixels(first)[2:])
    mode = "convergence" if scene.mode == "overlay" and result.state == "warming_up" else scene.mode
    canvas.paste(first, pictures.of(mode))
    canvas.label(wording.caveat(result, status), first)
    if mode == "background" and status.background is None:
        _caption(canvas, first, "Learned background", "none yet")
    else:
        _caption(canvas, first, {"background": "Learned background"}.get(mode, mode.capitalize()))
    if mode == "convergence":
        _heat_legend(canvas, first)

    if scene.pixel and (pixel := scene.history.near(*scene.pixel)):
        across, down = np.divide((first.width, first.height), scene.source_size)
        canvas.ring(first.x + (pixel.x + 0.5) * across, first.y + (pixel.y + 0.5) * down)
        card = second._replace(width=max(second.width, min(MIN_CHART_WIDTH, canvas.bounds.right - second.x)))
        draw_pixel_charts(canvas, card, pixel, status.settings.warmup)
        _caption(canvas, card, "Warm-up of one pixel", "click here to close")
        return [first]
    canvas.paste(second, pictures.mask() if mode == "overlay" else pictures.camera)
    if scene.pixel:
        hint = "no warm-up samples to show"
    else:
        hint = "click a pixel to see it converge" if mode == "convergence" else ""
    _caption(canvas, second, "Mask" if mode == "overlay" else "Source", hint)
    return [first, second]


def _caption(canvas: Canvas, panel: Rect, title: str, hint: str = "") -> None:
    middle = panel.y - CAPTION / 2
    end = canvas.text(title, panel.x, middle, TEXT, 13, 500, room=panel.width)
    canvas.text(hint, panel.right, middle, MUTED, 13, align="right", room=panel.right - end - GAP)


def _heat_legend(canvas: Canvas, panel: Rect) -> None:
    if panel.width < 300:
        return
    middle = panel.y - CAPTION / 2
    canvas.text("converged", panel.right, middle, MUTED, 13, align="right")
    ramp = Rect(panel.right - canvas.measure("converged", 13) - 76, middle - 4, 70, 8)
    width, height = canvas.pixels(ramp)[2:]
    levels = np.tile(np.linspace(0, 255, width).astype(np.uint8), (height, 1))
    canvas.paste(ramp, cv2.applyColorMap(levels, HEAT_COLOURS))
    canvas.text("learning", ramp.x - 6, middle, MUTED, 13, align="right")


def _footer(canvas: Canvas, area: Rect, result: Result, status: Status) -> None:
    if wording.is_learning(result):
        share, colour, words = wording.learning(result).progress, ORANGE, wording.warmup_figures(result)
        aside = "looking ahead" if status.looking_ahead else ""
    else:
        share = _share_played(result, status)
        found = f"{result.foreground:.1%} foreground" if result.examined else "not examined"
        colour, words = SKY, f"{found} · {result.time:.1f} s"
        aside = f"recording to {status.recording}" if status.recording else ""
    if share or wording.is_learning(result):
        track = Rect(area.x, area.y + 6, area.width, 4)
        canvas.fill(track, LINE)
        canvas.fill(track._replace(width=track.width * min(share, 1)), colour)
    end = canvas.text(words, area.x, area.y + 24, room=area.width)
    if not status.notice:
        canvas.text(aside, area.right, area.y + 24, MUTED, align="right", room=area.right - end - GAP)


def _share_played(result: Result, status: Status) -> float:
    if not (total := status.declared_frames):
        return 0.0
    return ((result.number - 1) % total + 1 if status.settings.input.loop else result.number) / total


def _key_line(canvas: Canvas, scene: Scene) -> None:
    line = Rect(0, canvas.bounds.bottom - KEY_LINE, canvas.bounds.width, KEY_LINE)
    canvas.fill(line, CARD)
    x, middle = float(GAP), line.y + KEY_LINE / 2
    # A narrow window keeps the last two: help and quit.
    for key, label, _ in scene.keys if line.width >= 860 else scene.keys[-2:]:
        x = canvas.text(key.upper(), x, middle, TEXT, 12, 600)
        x = canvas.text(label.lower(), x + 6, middle, MUTED, 13) + 20


def _help(canvas: Canvas, scene: Scene) -> None:
    rows = [(key.upper(), words) for key, _, words in scene.keys] + [("CLICK", "Explain a pixel's warm-up")]
    bounds = canvas.bounds
    pitch = min(28, (bounds.height - 30) / len(rows))
    width, height = min(440, bounds.width - GAP), pitch * len(rows) + 24
    card = Rect((bounds.width - width) / 2, (bounds.height - height) / 2, width, height)
    cv2.addWeighted(canvas.image, 0.45, canvas.image, 0, min(GROUND) / 2, canvas.image)
    canvas.rounded(card, CARD, 10)
    for row, (key, words) in enumerate(rows):
        middle = card.y + 12 + pitch * (row + 0.5)
        canvas.text(key, card.x + 68, middle, SKY, 13, 600, "right")
        canvas.text(words, card.x + 84, middle, room=width - 94)
