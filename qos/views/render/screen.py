"""The window's screen: a status line, the panels with their captions, the progress, messages and help."""

import cv2
import numpy as np

from qos.drawing.canvas import CARD, GROUND, LINE, MUTED, ORANGE, SKY, TEXT, VERMILION, YELLOW, Canvas, Rect
from qos.result import Result
from qos.sink import Status
from qos.views import wording
from qos.views.render.panels import CAPTION, GAP, Drawing, Panel, draw_panels, layout, placed
from qos.views.render.pictures import HEAT_COLOURS
from qos.views.render.view_state import ViewState

HEADER, FOOTER, KEY_LINE = 42, 40, 28
FOOTER_WORDS = 300  # the width kept for the figures at the footer's left
LEAST_WIDTH = 900  # of a fitted screen that has the room, so that a narrow picture does not cut the text
_TRACK_REACH = 16  # the height within which a click is on the progress bar
_EVERYDAY_KEYS = ("space", "n", "b", "0", "l", "f", "m", "r", "v", "i", "w", "h", "q")
_DRAWING_KEYS = {"click": "corner", "enter": "finish", "u": "undo", "esc": "cancel"}
_HELP_WIDTH = 400  # of a column


def _body(shown: ViewState, width: float, height: float) -> Rect:
    return Rect(0, HEADER, width, height - HEADER - FOOTER - KEY_LINE * bool(shown.keys))


def fitting_size(shown: ViewState, width: int, height: int) -> tuple[int, int]:
    """The given room without the margins that the source's shape would leave."""
    cells = layout(shown, body := _body(shown, width, height))
    used_width = max(max(cell.right for cell in cells) - cells[0].x + 2 * GAP, min(width, LEAST_WIDTH))
    used_height = cells[-1].bottom - cells[0].y + CAPTION + height - body.height
    return min(round(used_width), width), min(round(used_height), height)


def render(shown: ViewState, width: int, height: int, zoom: float = 1.0) -> Drawing:
    """Draw at a size in pixels. Text follows `zoom`, never the source's size."""
    canvas = Canvas.blank(width, height, zoom)
    bounds, result, status = canvas.bounds, shown.result, shown.status
    body = _body(shown, bounds.width, bounds.height)
    foot = Rect(GAP, body.bottom, bounds.width - 2 * GAP, FOOTER)
    drawing = draw_panels(canvas, shown, layout(shown, body))
    _header(canvas, result, status)
    if result and status:
        for panel in drawing.captions:
            _caption(canvas, panel)
            if panel.mode != "charts":
                _regions(canvas, shown, status, panel)
        _footer(canvas, foot, result, status)
    else:
        canvas.text("Waiting for the first frame…", *bounds.middle, MUTED, 18, align="centre")
    if status:
        _messages(canvas, status, body, foot)
    if shown.keys:
        _key_line(canvas, shown)
    if shown.shows_help:
        _help(canvas, shown)
    return drawing._replace(track=canvas.pixels(foot._replace(height=_TRACK_REACH)))


def _messages(canvas: Canvas, status: Status, body: Rect, foot: Rect) -> None:
    if status.error:
        body = canvas.banner(status.error, body, VERMILION)
    if status.notice:
        # Where there is room it keeps off the pictures, whose change it may be announcing.
        left = foot.right - canvas.badge_width(status.notice)
        if left > FOOTER_WORDS:
            canvas.badge(status.notice, left, foot.y + 24, LINE, TEXT)
        else:
            canvas.banner(status.notice, body, LINE)


def _header(canvas: Canvas, result: Result | None, status: Status | None) -> None:
    phase, middle, right = wording.phase(result, status), HEADER / 2, canvas.bounds.right - GAP
    x = canvas.badge(phase, GAP, middle, {"Ready": SKY, "Paused": TEXT, "Frozen": TEXT}.get(phase, ORANGE))
    if status is None:
        return
    if status.recording:
        x = canvas.badge("REC", x + 6, middle, VERMILION, TEXT)
    x = canvas.text(
        wording.method(result, status), x + GAP, middle, size=16, weight=600, room=right - x - GAP
    )
    if result:
        figures = wording.figures(result, status)
        if canvas.measure(figures) > right - x - GAP:
            figures = figures.partition(" · ")[2]
        canvas.text(figures, right, middle, align="right", room=right - x - GAP)
        right -= canvas.measure(figures)
    canvas.text(wording.short_name(status.source), x + GAP, middle, MUTED, room=right - x - 3 * GAP)


def _caption(canvas: Canvas, panel: Panel) -> None:
    rect, middle = panel.rect, panel.rect.y - CAPTION / 2
    end = canvas.text(panel.title, rect.x, middle, TEXT, 13, 500, room=rect.width)
    canvas.text(panel.hint, rect.right, middle, MUTED, 13, align="right", room=rect.right - end - GAP)
    canvas.label(panel.caveat, rect)
    if panel.mode == "convergence" and not panel.hint:
        _heat_legend(canvas, rect)


def _regions(canvas: Canvas, shown: ViewState, status: Status, panel: Panel) -> None:
    """The numbers of those that are outlined, and the one that is being drawn."""
    for kind, polygons in status.settings.regions if panel.mode in ("overlay", "convergence") else ():
        for number, polygon in enumerate(polygons, 1):
            x, y = placed(min(polygon, key=sum), shown, panel.rect)
            if panel.rect.holds(x, y):
                canvas.tag(f"{kind} {number}", x, y + 14, YELLOW if kind == "include" else TEXT)
    if shown.draft and shown.draft.corners:
        x, y, width, height = canvas.pixels(panel.rect)
        inside = Canvas(canvas.image[y : y + height, x : x + width], canvas.zoom)
        corners = [placed(corner, shown, inside.bounds) for corner in shown.draft.corners]
        inside.line(corners, YELLOW, 2)
        for corner in corners:
            inside.ring(*corner)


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
    track = Rect(area.x, area.y + 6, area.width, 4)
    if wording.is_learning(result):
        canvas.fill(track, LINE)
        canvas.fill(track._replace(width=track.width * min(wording.learning(result).progress, 1)), ORANGE)
    elif status.span:
        canvas.fill(track, LINE)
        canvas.fill(track._replace(width=track.width * np.interp(status.position, status.span, (0, 1))), SKY)
    end = canvas.text(wording.progress(result, status), area.x, area.y + 24, room=area.width)
    if status.recording and not status.notice:
        aside = f"recording to {status.recording}"
        canvas.text(aside, area.right, area.y + 24, MUTED, align="right", room=area.right - end - GAP)


def _key_line(canvas: Canvas, shown: ViewState) -> None:
    line = Rect(0, canvas.bounds.bottom - KEY_LINE, canvas.bounds.width, KEY_LINE)
    canvas.fill(line, CARD)
    # A narrow window keeps the last two: help and quit.
    wanted = _EVERYDAY_KEYS if line.width >= LEAST_WIDTH else _EVERYDAY_KEYS[-2:]
    keys = _DRAWING_KEYS if shown.draft else {key: label for key, label, _ in shown.keys if key in wanted}
    x, middle = float(GAP), line.middle[1]
    for key, label in keys.items():
        x = canvas.text(key.upper(), x, middle, TEXT, 12, 600)
        x = canvas.text(label.lower(), x + 4, middle, MUTED, 13) + 11


def _help(canvas: Canvas, shown: ViewState) -> None:
    bounds = canvas.bounds
    columns = 2 if bounds.width > 2 * _HELP_WIDTH else 1
    rows = -(-len(shown.keys) // columns)
    pitch, across = min(28, (bounds.height - 30) / rows), min(_HELP_WIDTH, bounds.width - GAP)
    width, height = columns * across, pitch * rows + 24
    card = Rect((bounds.width - width) / 2, (bounds.height - height) / 2, width, height)
    cv2.addWeighted(canvas.image, 0.45, canvas.image, 0, min(GROUND) / 2, canvas.image)
    canvas.rounded(card, CARD, 10)
    for index, (key, _, words) in enumerate(shown.keys):
        x, middle = card.x + index // rows * across, card.y + 12 + pitch * (index % rows + 0.5)
        canvas.text(key.upper(), x + 68, middle, SKY, 13, 600, "right")
        canvas.text(words, x + 84, middle, room=across - 94)
