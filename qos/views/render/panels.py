"""The pictures side by side. Their words are left to the window to draw, and to the page to set as text."""

from math import ceil
from typing import NamedTuple

import numpy as np

from qos.drawing.canvas import Canvas, Rect
from qos.objects import Point
from qos.result import Result
from qos.sink import Pane, Status
from qos.views import wording
from qos.views.history import explained
from qos.views.render.pictures import Pictures, panes_of, shown_mode
from qos.views.render.pixel_charts import draw_pixel_charts
from qos.views.render.view_state import ViewState

GAP, CAPTION = 10, 24
MIN_CHART_WIDTH = 340
_WITH_A_HOLE = 0.8  # what a grid's size counts for if a cell stays empty
_TITLES = {"background": "Learned background", "camera": "Source"}


class Panel(NamedTuple):
    rect: Rect
    mode: str  # one of the `MODES`, camera or charts
    title: str
    hint: str = ""
    caveat: str = ""


class Drawing(NamedTuple):
    image: np.ndarray
    panels: list[tuple[int, int, int, int]]  # x, y, width and height of those that show the source
    crop: Rect  # the part of the source that they show
    captions: list[Panel]
    track: tuple[int, int, int, int] | None = None  # where a click seeks

    def source_pixel(self, x: float, y: float, slack: float = 0) -> Point | None:
        """What a point of the image shows, if it is part of the source. Within `slack` counts as the edge."""
        for reach in (0, slack):
            for left, top, width, height in self.panels:
                if -reach <= x - left < width + reach and -reach <= y - top < height + reach:
                    across, down = np.clip([(x - left) / width, (y - top) / height], 0, 1).tolist()
                    return self.crop.x + across * self.crop.width, self.crop.y + down * self.crop.height
        return None


def layout(shown: ViewState, area: Rect, is_narrow: bool = False) -> list[Rect]:
    """The grid that shows the source largest, centred. A narrow screen does without the second picture."""
    panes, has_charts = len(shown.status.panes) if shown.status else 0, shown.pixel is not None
    count = (panes or 1) + has_charts if panes or is_narrow else 2
    aspect = shown.source_size[0] / shown.source_size[1] * (shown.status.pixel_aspect if shown.status else 1)

    def width_with(columns: int) -> float:
        rows = ceil(count / columns)
        down = (area.height - rows * CAPTION - (rows - 1) * GAP / 2) / rows
        return min((area.width - (columns + 1) * GAP) / columns, down * aspect)

    columns = max(range(count, 0, -1), key=lambda n: width_with(n) * (_WITH_A_HOLE if count % n else 1))
    across = max(width_with(columns), 1)
    down = max(across / aspect, 1)
    dx, dy = across + GAP, down + CAPTION + GAP / 2
    left = area.x + (area.width - columns * dx + GAP) / 2
    top = area.y + (area.height - ceil(count / columns) * dy + GAP / 2) / 2 + CAPTION
    return [Rect(left + i % columns * dx, top + i // columns * dy, across, down) for i in range(count)]


def draw_panels(canvas: Canvas, shown: ViewState, cells: list[Rect]) -> Drawing:
    result, status, panels = shown.result, shown.status, []
    if result and status:
        size, crop = canvas.pixels(cells[0])[2:], shown.crop if shown.zoom > 1 else None
        for cell, pane in zip(cells, panes_of(result, status), strict=False):
            pictures, mode = Pictures(pane, status, size, crop), shown_mode(shown.mode, pane.result)
            canvas.paste(cell, pictures.of(mode))
            panels.append(Panel(cell, mode, *_words(pane, mode), wording.caveat(pane.result, status)))
        if spare := cells[len(panels) :]:
            panels.append(
                _charts(canvas, shown, (result, status), spare[0], panels)
                or _companion(canvas, shown, pictures, spare[0], mode)
            )
    sources = [canvas.pixels(panel.rect) for panel in panels if panel.mode != "charts"]
    return Drawing(canvas.image, sources, shown.crop, panels)


def render_panels(shown: ViewState, width: int, height: int, zoom: float, is_narrow: bool) -> Drawing:
    """For the page: as wide as the room, and no higher than is needed."""
    cells = layout(shown, Rect(0, 0, width, height), is_narrow)
    cells = [cell._replace(y=cell.y - cells[0].y + CAPTION) for cell in cells]
    canvas = Canvas.blank(round(width * zoom), ceil((cells[-1].bottom + GAP / 2) * zoom), zoom)
    return draw_panels(canvas, shown, cells)


def placed(point: Point, shown: ViewState, panel: Rect) -> Point:
    """Where a source pixel is in a panel."""
    crop = shown.crop
    across, down = (point[0] - crop.x) / crop.width, (point[1] - crop.y) / crop.height
    return panel.x + across * panel.width, panel.y + down * panel.height


def _words(pane: Pane, mode: str) -> tuple[str, str]:
    if mode == "background" and pane.background is None:
        return pane.label or _TITLES[mode], "none yet"
    if pane.label:
        is_learning = wording.is_learning(pane.result)
        return pane.label, wording.warmup_figures(pane.result) if is_learning else wording.found(pane.result)
    if mode == "confidence":
        scale = "blue is doubt; orange to white is foreground"
        return "Confidence", scale if pane.result.evidence else f"{pane.result.method} says only yes or no"
    return _TITLES.get(mode, mode.capitalize()), ""


def _companion(canvas: Canvas, shown: ViewState, pictures: Pictures, cell: Rect, beside: str) -> Panel:
    mode = "mask" if beside == "overlay" else "camera"
    canvas.paste(cell, pictures.mask() if mode == "mask" else pictures.camera)
    hint = "click a pixel to see it converge" if beside == "convergence" else ""
    return Panel(cell, mode, _TITLES.get(mode, "Mask"), "no warm-up samples to show" if shown.pixel else hint)


def _charts(
    canvas: Canvas, shown: ViewState, latest: tuple[Result, Status], cell: Rect, panels: list[Panel]
) -> Panel | None:
    if not (shown.pixel and (pixel := shown.history.near(*shown.pixel))):
        return None
    for panel in panels:
        x, y = placed((pixel.x + 0.5, pixel.y + 0.5), shown, panel.rect)
        if panel.rect.holds(x, y):
            canvas.ring(x, y)
    card = cell._replace(width=max(cell.width, min(MIN_CHART_WIDTH, canvas.bounds.right - cell.x)))
    draw_pixel_charts(canvas, card, pixel, (explained(*latest).settings or latest[1].settings).warmup)
    return Panel(card, "charts", "Warm-up of one pixel", "click here to close")
