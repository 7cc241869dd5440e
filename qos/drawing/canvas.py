"""Colours, text and shapes, in layout units that a zoom turns into pixels."""

import textwrap
import threading
from typing import Literal, NamedTuple, Self

import cv2
import numpy as np

Colour = tuple[int, int, int]  # BGR

GROUND: Colour = (27, 21, 17)
CARD: Colour = (42, 34, 28)
LINE: Colour = (74, 62, 53)
MUTED: Colour = (180, 166, 155)
TEXT: Colour = (246, 241, 237)
# Okabe and Ito's colours, which stay apart under every common kind of colour blindness.
ORANGE: Colour = (0, 159, 230)
SKY: Colour = (233, 180, 86)
YELLOW: Colour = (66, 228, 240)
VERMILION: Colour = (0, 80, 190)

TEXT_SIZE = 14


class _Fonts(threading.local):
    """A face holds its current size and weight, so threads cannot share one."""

    def __init__(self) -> None:
        self.face = cv2.FontFace("sans")


_fonts = _Fonts()


class Rect(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def middle(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    def holds(self, x: float, y: float) -> bool:
        return self.x <= x <= self.right and self.y <= y <= self.bottom


def _printable(text: str) -> str:
    # OpenCV crashes on the surrogates of a file name that is not UTF-8.
    return text.encode(errors="replace").decode()


class Canvas:
    """Draws on a BGR image, in place."""

    def __init__(self, image: np.ndarray, zoom: float) -> None:
        self.image, self.zoom = image, zoom
        self.bounds = Rect(0, 0, image.shape[1] / zoom, image.shape[0] / zoom)

    @classmethod
    def blank(cls, width: int, height: int, zoom: float) -> Self:
        canvas = cls(np.empty((height, width, 3), np.uint8), zoom)
        canvas.fill(canvas.bounds, GROUND)
        return canvas

    def pixels(self, rect: Rect) -> tuple[int, int, int, int]:
        x, y, width, height = (round(value * self.zoom) for value in rect)
        return x, y, max(width, 1), max(height, 1)

    def paste(self, rect: Rect, picture: np.ndarray) -> None:
        x, y, width, height = self.pixels(rect)
        target = self.image[y : y + height, x : x + width]
        target[:] = picture[: target.shape[0], : target.shape[1]]

    def fill(self, rect: Rect, colour: Colour) -> None:
        cv2.rectangle(self.image, self.pixels(rect), colour, cv2.FILLED)

    def rounded(self, rect: Rect, colour: Colour, radius: float = 5) -> None:
        x, y, width, height = self.pixels(rect)
        corner = min(round(radius * self.zoom), width // 2, height // 2)
        left, right, top, bottom = x + corner, x + width - corner, y + corner, y + height - corner
        centres = [(right, bottom), (left, bottom), (left, top), (right, top)]
        arcs = [
            cv2.ellipse2Poly(centre, (corner, corner), 0, 90 * turn, 90 * turn + 90, 15)
            for turn, centre in enumerate(centres)
        ]
        cv2.fillConvexPoly(self.image, np.concatenate(arcs), colour, cv2.LINE_AA)

    def line(self, points: np.ndarray | list[tuple[float, float]], colour: Colour, width: float = 1) -> None:
        sixteenths = np.rint(np.asarray(points) * self.zoom * 16).astype(np.int32)
        cv2.polylines(self.image, [sixteenths], False, colour, round(width * self.zoom), cv2.LINE_AA, 4)

    def ring(self, x: float, y: float) -> None:
        centre = round(x * self.zoom), round(y * self.zoom)
        for colour, width in ((GROUND, 4), (TEXT, 2)):
            cv2.circle(
                self.image, centre, round(8 * self.zoom), colour, round(width * self.zoom), cv2.LINE_AA
            )

    def measure(self, text: str, size: int = TEXT_SIZE, weight: int = 400) -> float:
        bounds = cv2.getTextSize(
            (0, 0), _printable(text), (0, 0), _fonts.face, round(size * self.zoom), weight
        )
        return bounds[2] / self.zoom

    def text(
        self,
        text: str,
        x: float,
        middle: float,
        colour: Colour = TEXT,
        size: int = TEXT_SIZE,
        weight: int = 400,
        align: Literal["left", "centre", "right"] = "left",
        room: float = np.inf,
    ) -> float:
        """Write one line, cut to `room`, and return where it ends."""
        while text and (width := self.measure(text, size, weight)) > room:
            kept = min(int(len(text) * room / width), len(text) - 2)
            text = text[:kept] + "…" if kept > 3 else ""
        if not text:
            return x
        x -= {"left": 0, "centre": width / 2, "right": width}[align]
        origin = round(x * self.zoom), round((middle + 0.36 * size) * self.zoom)
        cv2.putText(
            self.image, _printable(text), origin, colour, _fonts.face, round(size * self.zoom), weight
        )
        return x + width

    def badge_width(self, text: str) -> float:
        return self.measure(text, 13, 600) + 16

    def badge(self, text: str, x: float, middle: float, colour: Colour, ink: Colour = GROUND) -> float:
        """Write on a coloured plate, and return where it ends."""
        plate = Rect(x, middle - 11, self.badge_width(text), 22)
        self.rounded(plate, colour)
        self.text(text, x + 8, middle, ink, 13, 600)
        return plate.right

    def tag(self, text: str, left: float, top: float, colour: Colour) -> None:
        """Write on a small plate above a box's corner, but within the picture."""
        width = self.measure(text, 12, 600) + 6
        plate = Rect(max(min(left, self.bounds.width - width), 0), max(top - 14, 0), width, 14)
        self.fill(plate, colour)
        self.text(text, plate.x + 3, plate.y + 7, GROUND, 12, 600)

    def label(self, text: str, picture: Rect) -> None:
        """Write in a picture's top left corner, as much as fits."""
        if text:
            width = min(self.badge_width(text), picture.width - 12)
            self.rounded(Rect(picture.x + 6, picture.y + 6, width, 22), GROUND)
            self.text(text, picture.x + 14, picture.y + 17, TEXT, 13, 600, room=width - 8)

    def banner(self, text: str, above: Rect, colour: Colour) -> Rect:
        """Write up to six wrapped lines at the foot of an area, and return what is left of the area."""
        letters = max(int((above.width - 24) / (0.56 * TEXT_SIZE)), 10)
        lines = [part for line in text[:2000].splitlines() for part in textwrap.wrap(line, letters)][:6]
        height = 20 * len(lines) + 14
        plate = Rect(above.x, above.bottom - height, above.width, height)
        self.fill(plate, colour)
        for row, line in enumerate(lines):
            self.text(line, plate.x + 12, plate.y + 17 + 20 * row, room=plate.width - 24)
        return above._replace(height=above.height - height)
