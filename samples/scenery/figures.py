"""People, trees and lamp posts."""

from dataclasses import dataclass

import numpy as np

from scenery.stage import SUN, bgr, depth, discs, on_ground, paint, rod, unit

Rod = tuple[np.ndarray, np.ndarray, float, np.ndarray]  # its ends, thickness and colour
_UP = np.array([0, 0, 1.0])


class RodFigure:
    moving = False

    def rods(self, time: float) -> list[Rod]:
        raise NotImplementedError

    def cast_shadow(self, shadows: np.ndarray, time: float) -> None:
        for start, end, thickness, _ in self.rods(time):
            rod(shadows, on_ground(start), on_ground(end), 0.7 * thickness, 255)

    def draw(self, canvas: np.ndarray, time: float) -> None:
        for start, end, thickness, colour in self.rods(time):
            rod(canvas, start, end, thickness, paint(0.68 * colour, self.moving))
            sunward = 0.22 * thickness * SUN
            rod(canvas, start + sunward, end + sunward, 0.58 * thickness, paint(colour, self.moving))


@dataclass
class Walker(RodFigure):
    start: tuple[float, float]
    velocity: tuple[float, float]
    coat: str
    trousers: str
    skin: str = "d9a583"
    height: float = 1.76
    moving = True

    def position(self, time: float) -> np.ndarray:
        return np.array([*np.add(self.start, np.multiply(self.velocity, time)), 0])

    def rods(self, time: float) -> list[Rod]:
        ahead, scale = unit([*self.velocity, 0]), self.height / 1.76
        aside = np.cross(_UP, ahead)
        phase = 2 * np.pi * np.hypot(*self.velocity) * time / (1.45 * scale) + self.start[0]

        def joint(forward: float, side: float, up: float) -> np.ndarray:
            bounce = 0.02 * up * np.cos(2 * phase)
            return self.position(time) + scale * (forward * ahead + side * aside + (up + bounce) * _UP)

        coat, trousers, skin = bgr(self.coat), bgr(self.trousers), bgr(self.skin)
        legs, arms = [], []
        for side in sorted((-1, 1), key=lambda side: -depth(joint(0, side, 0))):
            swing, lift = side * np.sin(phase), max(side * np.cos(phase), 0)
            knee = joint(0.2 * swing + 0.12 * lift, 0.09 * side, 0.5)
            heel = joint(0.36 * swing, 0.09 * side, 0.07 + 0.12 * lift)
            legs += [(joint(0, 0.08 * side, 0.9), knee, 0.18, trousers), (knee, heel, 0.14, trousers)]
            legs += [(heel, heel + 0.14 * ahead, 0.11, bgr("2a2523"))]
            elbow, hand = (
                joint(-0.13 * swing, 0.24 * side, 1.12),
                joint(0.06 - 0.26 * swing, 0.24 * side, 0.9),
            )
            shoulder = joint(0, 0.19 * side, 1.39)
            arms.append(
                [
                    (hand, hand, 0.1, skin),
                    (shoulder, elbow, 0.13, coat),
                    (elbow, hand + 0.06 * _UP, 0.11, coat),
                ]
            )
        trunk = [
            (joint(0, 0, 1.0), joint(0.02, 0, 1.3), 0.38, coat),
            (joint(0.04, 0, 1.6), joint(0.04, 0, 1.64), 0.2, skin),
            (joint(-0.01, 0, 1.68), joint(0.02, 0, 1.7), 0.19, bgr("3d2b20")),
        ]
        return [
            (a, b, thickness * scale, colour) for a, b, thickness, colour in arms[0] + legs + trunk + arms[1]
        ]


@dataclass
class LampPost(RodFigure):
    x: float
    y: float

    def position(self, time: float) -> np.ndarray:
        return np.array([self.x, self.y, 0])

    def rods(self, time: float) -> list[Rod]:
        parts = ((0, 0.9, 0.18, "39443f"), (0.9, 3.7, 0.1, "39443f"), (3.85, 4.0, 0.32, "fbf3d9"))
        foot = self.position(time)
        return [
            (foot + low * _UP, foot + high * _UP, thickness, bgr(colour))
            for low, high, thickness, colour in (*parts, (4.17, 4.2, 0.2, "39443f"))
        ]


class Tree(RodFigure):
    """Boughs of leaves. Each bough sways in its own time, and each leaf flutters."""

    def __init__(self, x: float, y: float, radius: float, colour: str, rng: np.random.Generator) -> None:
        self._foot = np.array([x, y, 0])
        self._fork = self._foot + 2.1 * _UP
        centre = self._fork + 0.95 * radius * _UP
        self._boughs = centre + radius * unit(rng.normal(size=(34, 3))) * rng.uniform(0.45, 0.85, (34, 1))
        bough = rng.integers(len(self._boughs), size=3200)
        outward = unit(rng.normal(size=(len(bough), 3)))
        leaves = self._boughs[bough] + 0.33 * radius * outward * rng.uniform(0.6, 1.1, (len(bough), 1))
        light = 0.72 + 0.24 * outward @ SUN + 0.3 * (leaves - centre) @ SUN / radius
        light = (light * rng.normal(1, 0.09, len(bough))).clip(0.25)[:, None]
        order = np.argsort(-depth(leaves))
        self._leaves = leaves[order]
        self._colours = paint(bgr(colour) * light ** (0.7, 1, 1.3), moving=False)[order]
        self._radii = rng.uniform(0.05, 0.105, len(bough))
        self._bough_phase = rng.uniform(0, 2.5, len(self._boughs))[bough][order]
        self._leaf_phase = rng.uniform(0, 2 * np.pi, (len(bough), 3))

    def position(self, time: float) -> np.ndarray:
        return self._foot

    def rods(self, time: float) -> list[Rod]:
        bark = bgr("6b5340")
        return [
            (self._foot, self._fork, 0.24, bark),
            *((self._fork, tip, 0.08, bark) for tip in self._boughs[:9]),
        ]

    def cast_shadow(self, shadows: np.ndarray, time: float) -> None:
        super().cast_shadow(shadows, time)
        leaves = on_ground(self._swayed(time))
        discs(shadows, leaves, self._radii, np.full(len(leaves), 255), flattening=0.5)

    def draw(self, canvas: np.ndarray, time: float) -> None:
        super().draw(canvas, time)
        discs(canvas, self._swayed(time), self._radii, self._colours, flattening=0.75)

    def _swayed(self, time: float) -> np.ndarray:
        phase = self._bough_phase + self._foot[0]
        sway = np.sin(2.3 * time + phase) + 0.5 * np.sin(3.9 * time + 2 * phase)
        reach = 0.03 * (self._leaves[:, 2] - self._fork[2] + 0.5)
        return (
            self._leaves
            + np.outer(sway * reach, (0.8, -0.6, 0))
            + 0.012 * np.sin(7 * time + self._leaf_phase)
        )
