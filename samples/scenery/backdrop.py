"""What never moves: the ground and the house fronts, painted flat and then put in perspective."""

import cv2
import numpy as np

from scenery.stage import CANVAS_SIZE, SHADE, bgr, plane_to_canvas

NEAR_KERB, FAR_KERB, HOUSE_LINE = -3.6, 5.7, 9.2
_LAWN = -6.6
_LEFT, _RIGHT = -22.0, 62.0
_PIXELS_A_METRE = 48
_WALLS = ("d9a066", "b5573f", "e8dcc0", "7f9fa8", "c9785a", "e3c27a", "9aa880", "a8604a", "d8cfc4")
_SHOPS = (
    ("BOOKS", "27485e"),
    ("BAKERY", "7a2e2a"),
    ("CAFE", "24523f"),
    ("FLOWERS", "5a3560"),
    ("CYCLES", "2c3440"),
    ("GROCER", "2f6a4a"),
)


class Texture:
    """A strip along the street. `v` is y on the ground, and z on a wall."""

    def __init__(self, bottom: float, top: float, rng: np.random.Generator) -> None:
        self.top, self.rng = top, rng
        size = np.rint(np.array([top - bottom, _RIGHT - _LEFT]) * _PIXELS_A_METRE).astype(int)
        self.pixels = np.zeros((*size, 3), np.float32)

    def at(self, x: float, v: float) -> tuple[int, int]:
        return max(round((x - _LEFT) * _PIXELS_A_METRE), 0), max(round((self.top - v) * _PIXELS_A_METRE), 0)

    def area(self, x0: float, x1: float, v0: float, v1: float) -> np.ndarray:
        (left, top), (right, bottom) = self.at(x0, v1), self.at(x1, v0)
        return self.pixels[top:bottom, left:right]

    def tile(
        self, x0: float, x1: float, v0: float, v1: float, size: tuple[float, float], vary: float
    ) -> None:
        """Slabs or bricks, each of its own tone, with darker joints."""
        for row, v in enumerate(np.arange(v0, v1, size[1])):
            for x in np.arange(x0 - row % 2 * size[0] / 2, x1, size[0]):
                slab = self.area(max(x, x0), min(x + size[0], x1), v, min(v + size[1], v1))
                slab *= self.rng.normal(1, vary)
                slab[:1] *= 0.8
                slab[:, :1] *= 0.8

    def mottle(self, v0: float, v1: float, *grains: tuple[float, float]) -> None:
        """Vary the brightness: each grain is a size in metres and a strength."""
        band = self.area(_LEFT, _RIGHT, v0, v1)
        for size, strength in grains:
            cells = [int(side / _PIXELS_A_METRE / size) + 2 for side in band.shape[:2]]
            noise = self.rng.standard_normal(cells, np.float32)
            band *= (
                1 + strength * cv2.resize(noise, band.shape[1::-1], interpolation=cv2.INTER_CUBIC)[..., None]
            )


def backdrop(rng: np.random.Generator) -> np.ndarray:
    canvas = np.zeros((*CANVAS_SIZE[::-1], 3), np.uint8)
    step = 1 / _PIXELS_A_METRE
    ground, houses = _ground(rng), _houses(rng)
    for texture, origin, down in (
        (ground, (_LEFT, ground.top, 0), (0, -step, 0)),
        (houses, (_LEFT, HOUSE_LINE, houses.top), (0, 0, -step)),
    ):
        pixels = np.clip(cv2.GaussianBlur(texture.pixels, (0, 0), 0.6), 0, 255).astype(np.uint8)
        view = plane_to_canvas(origin, (step, 0, 0), down)
        cv2.warpPerspective(pixels, view, CANVAS_SIZE, canvas, borderMode=cv2.BORDER_TRANSPARENT)
    return cv2.merge([canvas, np.zeros_like(canvas[..., 0])])


def _ground(rng: np.random.Generator) -> Texture:
    ground = Texture(-16, HOUSE_LINE + 0.2, rng)

    def band(y0: float, y1: float) -> np.ndarray:
        return ground.area(_LEFT, _RIGHT, y0, y1)

    band(-16, _LAWN)[:] = bgr("6c8c40")
    ground.mottle(-16, _LAWN, (1.5, 0.06), (0.25, 0.06), (0.07, 0.13))
    band(NEAR_KERB, FAR_KERB)[:] = bgr("737275")
    for x0, x1, y0, y1, tone in ((-9, -5.5, 0.5, 2.1, 0.9), (9, 14, -3, -1.9, 0.88), (5, 6, 0.2, 3.4, 1.07)):
        ground.area(x0, x1, y0, y1)[:] *= tone
    for track in (-2.55, -1.0, 1.0, 2.55):
        for half_width in (0.15, 0.28, 0.4):
            band(track - half_width, track + half_width)[:] *= 0.978
    for _ in range(26):
        start = ground.at(rng.uniform(-15, 35), rng.uniform(-3, 5))
        crack = start + np.cumsum(rng.normal((5, 0), 5, (18, 2)), axis=0)
        cv2.polylines(ground.pixels, [crack.astype(np.int32)], False, bgr("555457").tolist(), 1)
    for x, y in ((-4.5, 1.7), (8, -1.2)):
        for radius, colour in ((20, "4a4847"), (17, "6a625c"), (11, "57514d")):
            cv2.circle(ground.pixels, ground.at(x, y), radius, bgr(colour).tolist(), cv2.FILLED)
    _mark_road(ground)
    ground.mottle(NEAR_KERB, FAR_KERB, (3, 0.025), (0.5, 0.018), (0.06, 0.045))
    for y0, y1 in ((_LAWN, NEAR_KERB), (FAR_KERB, ground.top)):
        band(y0, y1)[:] = bgr("c2b5a3")
        ground.tile(_LEFT, _RIGHT, y0, y1, (0.9, 0.6), 0.035)
        ground.mottle(y0, y1, (2, 0.025), (0.08, 0.025))
    ground.area(0.1, 2.5, -16, _LAWN)[:] = bgr("bfa98c")
    ground.tile(0.1, 2.5, -16, _LAWN, (0.6, 0.4), 0.045)
    for y in (_LAWN - 0.1, NEAR_KERB - 0.25, FAR_KERB):
        band(y, y + 0.25)[:] = bgr("d2cec6")
        ground.tile(_LEFT, _RIGHT, y, y + 0.25, (1.0, 0.25), 0.03)
    band(FAR_KERB - 0.22, FAR_KERB)[:] *= 0.72
    band(NEAR_KERB, NEAR_KERB + 0.15)[:] *= SHADE
    for reach in (0.15, 0.3, 0.5):
        band(HOUSE_LINE - reach, ground.top)[:] *= 0.92
    return ground


def _mark_road(ground: Texture) -> None:
    marks = [(x, x + 2.2, -0.07, 0.07) for x in np.arange(_LEFT, _RIGHT, 4.5) if not -4 < x < 4]
    marks += [(0, 3, y, y + 0.55) for y in np.arange(NEAR_KERB + 0.4, FAR_KERB - 0.6, 1.12)]
    marks += [(-1.7, -1.35, NEAR_KERB + 0.3, 0), (4.4, 4.75, 0, 3.5)]
    marks += [(_LEFT, -2, 3.5, 3.6), (5, _RIGHT, 3.5, 3.6)]
    marks += [(x, x + 0.1, 3.5, FAR_KERB) for x in (-14, -8, -2.1, *range(5, 60, 6))]
    for mark in marks:
        paintwork = ground.area(*mark)
        paintwork += (bgr("ece9e0") - paintwork) * ground.rng.uniform(0.65, 1, (*paintwork.shape[:2], 1))


def _houses(rng: np.random.Generator) -> Texture:
    wall = Texture(0, 11, rng)
    width = 7.2
    for index, x in enumerate(np.arange(_LEFT, _RIGHT, width)):
        wall.area(x, x + width, 0, 11)[:] = bgr(_WALLS[index % len(_WALLS)])
        if index % 3 == 1:
            wall.tile(x, x + width, 0, 11, (0.4, 0.16), 0.06)
        wall.area(x, x + width, 0, 0.45)[:] = bgr("8d8780")
        wall.area(x, x + 0.12, 0, 11)[:] *= 0.55
        wall.area(x, x + width, 3.5, 3.65)[:] *= SHADE
        wall.area(x, x + width, 3.65, 3.82)[:] = bgr("efe8da")
        for left in x + np.array([0.8, 3.0, 5.2]):
            for sill in (4.4, 7.3):
                _window(wall, left, left + 1.2, sill, sill + 1.8, bgr("f2eee4"), 2)
        _shop(wall, x, *_SHOPS[index % len(_SHOPS)])
    wall.mottle(0, 11, (1.5, 0.02), (0.1, 0.02))
    return wall


def _window(wall: Texture, x0: float, x1: float, z0: float, z1: float, frame: np.ndarray, panes: int) -> None:
    wall.area(x0 - 0.2, x1 + 0.05, z0 - 0.22, z0)[:] *= SHADE
    wall.area(x0 - 0.1, x1 + 0.1, z0 - 0.1, z1 + 0.1)[:] = frame
    glass = wall.area(x0, x1, z0, z1)
    glass[:] = np.linspace(bgr("7e9db3"), bgr("2b3844"), len(glass))[:, None] * wall.rng.uniform(0.75, 1.1)
    glass[:7] *= 0.55
    glass[:, -6:] *= 0.55
    for x in np.linspace(x0, x1, panes + 1)[1:-1]:
        wall.area(x - 0.04, x + 0.04, z0, z1)[:] = frame
    wall.area(x0, x1, z1 - 0.5, z1 - 0.44)[:] = frame


def _shop(wall: Texture, x: float, name: str, code: str) -> None:
    colour = bgr(code)
    wall.area(x + 0.5, x + 6.7, 0, 3.3)[:] = colour
    _window(wall, x + 0.8, x + 4.9, 0.6, 2.45, colour * 1.25, 3)
    _window(wall, x + 5.4, x + 6.3, 0.25, 2.45, colour * 1.25, 1)
    for left in np.arange(x + 0.95, x + 4.6, 0.46):
        goods = wall.area(left, left + 0.3, 0.62, wall.rng.uniform(0.85, 1.3))
        goods[:] = 0.4 * goods + 0.6 * bgr(wall.rng.choice(_WALLS))
    sign = wall.area(x + 0.5, x + 6.7, 2.62, 3.3)
    lettering = np.zeros(sign.shape[:2], np.uint8)
    font, spaced = cv2.FONT_HERSHEY_DUPLEX, " ".join(name)
    left = (sign.shape[1] - cv2.getTextSize(spaced, font, 1.0, 2)[0][0]) // 2
    cv2.putText(lettering, spaced, (left, 26), font, 1.0, 255, 2)
    sign[lettering > 127] = bgr("f4e6bd")
