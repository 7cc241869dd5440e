"""Cars and vans: a skin stretched over cross-sections, and shaded face by face."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scenery.stage import EYE, SUN, bgr, depth, on_ground, paint, polygon, silhouette, unit

# From tail to nose: x, the height of the top, and what the stretch ahead of it is.
SALOON = (
    *((-2.2, 0.8, "body"), (-2.08, 0.97, "body"), (-1.5, 1.02, "screen"), (-0.9, 1.4, "pillar")),
    *((-0.8, 1.42, "cabin"), (-0.22, 1.45, "pillar"), (-0.12, 1.45, "cabin"), (0.42, 1.4, "screen")),
    *((1.12, 0.99, "body"), (1.65, 0.92, "body"), (2.05, 0.82, "body"), (2.2, 0.68, "body")),
)
HATCHBACK = (
    *((-1.95, 0.85, "body"), (-1.88, 1.04, "screen"), (-1.5, 1.46, "pillar"), (-1.3, 1.5, "cabin")),
    *((-0.42, 1.53, "pillar"), (-0.32, 1.53, "cabin"), (0.35, 1.47, "screen"), (1.08, 1.0, "body")),
    *((1.5, 0.93, "body"), (1.83, 0.82, "body"), (1.95, 0.68, "body")),
)
VAN = (
    *((-2.5, 1.95, "body"), (-2.4, 2.08, "body"), (-1, 2.1, "body"), (0.45, 2.1, "cabin")),
    *((1.2, 2.0, "screen"), (1.85, 1.2, "body"), (2.35, 1.02, "body"), (2.5, 0.75, "body")),
)
_HALF_WIDTH, _WHEEL_RADIUS = 0.9, 0.33
_GLASS, _TRIM, _SKY = bgr("1f2b36"), bgr("1c1c1e"), bgr("bcd4ea")


@dataclass
class Vehicle:
    shape: tuple[tuple[float, float, str], ...]
    colour: str
    y: float
    heading: int  # along x: 1 or -1
    x_at: Callable[[float], float]
    moving: bool = True  # False for one that is parked throughout, and so is background

    def position(self, time: float) -> np.ndarray:
        return np.array([self.x_at(time), self.y, 0])

    def cast_shadow(self, shadows: np.ndarray, time: float) -> None:
        skin = self._placed(self._skin(), time)
        silhouette(shadows, np.stack([on_ground(skin), skin * (1, 1, 0)]), 255)

    def draw(self, canvas: np.ndarray, time: float) -> None:
        tail, nose = self.shape[0][0], self.shape[-1][0]
        axles = (tail + 0.8, nose - 0.8)
        for axle in axles:
            for side in np.linspace(0.62, 0.88, 4):
                self._disc(canvas, time, axle, side, _WHEEL_RADIUS, _TRIM)
                self._disc(canvas, time, axle, -side, _WHEEL_RADIUS, _TRIM)
        self._draw_skin(canvas, time)
        for axle in axles:
            for radius, colour in (
                (0.37, _TRIM * 0.6),
                (0.31, _TRIM * 1.5),
                (0.2, bgr("b4b8bc")),
                (0.06, _TRIM),
            ):
                self._disc(canvas, time, axle, -_HALF_WIDTH, radius, colour)
        for end, lamp, height in ((tail, "c81e1e", 0.66), (nose, "fff6d8", 0.54)):
            if (EYE[0] - self.x_at(time) - self.heading * end) * self.heading * end > 0:
                for y0, y1, z0, z1, colour in (
                    (-0.75, 0.75, 0.24, 0.38, _TRIM * 1.6),
                    (-0.24, 0.24, 0.42, 0.54, bgr("dcdcd2")),
                    (-0.76, -0.42, height, height + 0.14, bgr(lamp)),
                    (0.42, 0.76, height, height + 0.14, bgr(lamp)),
                ):
                    corners = np.array([(end, y0, z0), (end, y1, z0), (end, y1, z1), (end, y0, z1)])
                    polygon(canvas, self._placed(corners, time), paint(colour, self.moving))

    def _placed(self, points: np.ndarray, time: float) -> np.ndarray:
        return points * (self.heading, 1, 1) + self.position(time)

    def _skin(self) -> np.ndarray:
        """(section, point around it, xyz)."""
        sections = []
        waist = 1.22 if self.shape is VAN else 0.97
        for x, top, _ in self.shape:
            width = _HALF_WIDTH * (1 - 0.13 * (x / self.shape[-1][0]) ** 8)
            belt = min(waist, top - 0.08)
            roof = width * 0.95 - min(0.36 * (top - belt), 0.17)
            half = [(width * 0.95, 0.22), (width, 0.36), (width, belt - 0.2), (width * 0.96, belt)]
            half += [(roof, top - 0.06), (roof - 0.09, top), (roof * 0.4, top + 0.03)]
            sections.append([(x, -y, z) for y, z in half] + [(x, y, z) for y, z in reversed(half)])
        return np.array(sections)

    def _draw_skin(self, canvas: np.ndarray, time: float) -> None:
        skin, body = self._placed(self._skin(), time), bgr(self.colour)
        faces = [(skin[0], (-self.heading, 0, 0), body), (skin[-1], (self.heading, 0, 0), body)]
        strips = skin.shape[1] - 1
        for index, (_, _, kind) in enumerate(self.shape[:-1]):
            for strip in range(strips):
                corners = skin[[index, index + 1, index + 1, index], [strip, strip, strip + 1, strip + 1]]
                normal = self.heading * unit(np.cross(corners[2] - corners[0], corners[3] - corners[1]))
                level = min(strip, strips - 1 - strip)
                glazed = (level == 3 and kind in ("cabin", "screen")) or (level >= 5 and kind == "screen")
                faces.append((corners, normal, _GLASS if glazed else body * (0.6 if level == 0 else 1)))
        for corners, normal, colour in sorted(faces, key=lambda face: -depth(face[0].mean(axis=0))):
            to_eye = unit(EYE - corners.mean(axis=0))
            if (facing := to_eye @ normal) > 0:
                lit = colour * (0.52 + 0.52 * max(SUN @ normal, 0))
                mirrored = (0.04 + 0.4 * (1 - facing) ** 3 + 0.16 * (colour is _GLASS)) * max(normal[2], 0.2)
                glint = 55 * max(unit(SUN + to_eye) @ normal, 0) ** 24
                polygon(canvas, corners, paint(lit + (_SKY - lit) * mirrored + glint, self.moving))

    def _disc(
        self, canvas: np.ndarray, time: float, x: float, y: float, radius: float, colour: np.ndarray
    ) -> None:
        angles = np.linspace(0, 2 * np.pi, 18, endpoint=False)
        heights = np.maximum(_WHEEL_RADIUS + radius * np.sin(angles), 0)
        rim = np.column_stack([x + radius * np.cos(angles), np.full_like(angles, y), heights])
        polygon(canvas, self._placed(rim, time), paint(colour, self.moving))
