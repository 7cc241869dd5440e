"""Who is where when, and one frame of it with its ground truth."""

from collections.abc import Callable

import cv2
import numpy as np

from scenery.backdrop import backdrop
from scenery.figures import LampPost, Tree, Walker
from scenery.stage import HEIGHT, SHADE, WIDTH, depth
from scenery.vehicles import HATCHBACK, SALOON, VAN, Vehicle

SHADOW, UNKNOWN, FOREGROUND = 50, 170, 255  # CDnet's labels
_NEAR_LANE, _FAR_LANE, _PARKING = -1.8, 1.8, 4.6
_WAITS_UNTIL = 3.0
_SENSOR_NOISE = 2.5


def _steady(passes_at: float, speed: float) -> Callable[[float], float]:
    return lambda time: speed * (time - passes_at)


class Street:
    def __init__(self, seed: int) -> None:
        self._rng = rng = np.random.default_rng(seed)
        self._backdrop = backdrop(rng)
        self._actors = [
            Vehicle(HATCHBACK, "c8281e", _NEAR_LANE, 1, lambda t: -4 + 1.3 * max(t - _WAITS_UNTIL, 0) ** 2),
            Vehicle(SALOON, "e9b824", _NEAR_LANE, 1, _steady(8.6, 7.5)),
            Vehicle(SALOON, "30343c", _NEAR_LANE, 1, _steady(12.6, 8)),
            Vehicle(SALOON, "2a5fb0", _FAR_LANE, -1, _steady(1.2, -7)),
            Vehicle(VAN, "eeeeea", _FAR_LANE, -1, _steady(5.4, -7)),
            Vehicle(HATCHBACK, "2f8f7a", _FAR_LANE, -1, _steady(10.2, -7.5)),
            Vehicle(SALOON, "aab0b6", _FAR_LANE, -1, _steady(14.0, -8)),
            Vehicle(HATCHBACK, "d9d2bd", _PARKING, -1, lambda _: 14, moving=False),
            Vehicle(SALOON, "5a2a38", _PARKING, -1, lambda _: 20, moving=False),
            Walker((1.2, -1.2), (0, -1.3), "e8862a", "2c3550"),
            Walker((-7, 7.9), (1.35, 0), "2d6fb8", "33302e", "8a5a3c"),
            Walker((11, 7.3), (-1.15, 0), "c23a5a", "2b2b36", height=1.68),
            Walker((11.2, 8.0), (-1.15, 0), "f0d040", "3a5a8c", height=1.25),
            Walker((-13, -4.9), (1.4, 0), "3f7d4e", "4a4038", "b57d58"),
            Walker((14, -5.6), (-1.3, 0), "ecebe6", "27324a", "6e4630"),
            Tree(-5.5, 6.5, 1.7, "7fae45", rng),
            Tree(9, 6.5, 1.6, "93b548", rng),
            Tree(24, 6.5, 1.7, "74a546", rng),
            Tree(4.6, -7.2, 1.7, "9cc452", rng),
            *(LampPost(x, 6.2) for x in (-1.9, 12.5, 32)),
        ]
        rows, columns = np.mgrid[-1 : 1 : HEIGHT * 1j, -1 : 1 : WIDTH * 1j]
        self._vignette = (1.04 - 0.09 * (rows**2 + columns**2))[..., None]

    def frame(self, time: float) -> tuple[np.ndarray, np.ndarray]:
        """The BGR picture and its labels."""
        actors = [actor for actor in self._actors if 9 < depth(actor.position(time)) < 70]
        # The camera looks across the street, so its rows hide one another in order.
        actors.sort(key=lambda actor: (-actor.position(time)[1], -depth(actor.position(time))))
        fixed, passing = np.zeros((2, *self._backdrop.shape[:2]), np.uint8)
        for actor in actors:
            actor.cast_shadow(passing if actor.moving else fixed, time)
        shade = cv2.blur(fixed | passing, (5, 5)) / np.float32(255)
        shaded = cv2.multiply(self._backdrop, (*SHADE.tolist(), 0))
        ground = cv2.blendLinear(shaded, self._backdrop, shade, 1 - shade)
        canvas = ground.copy()
        for actor in actors:
            actor.draw(canvas, time)
        uncovered = cv2.inRange(canvas, ground, ground)
        picture, shadow = (
            cv2.resize(plane, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
            for plane in (canvas, passing & ~fixed & uncovered)
        )
        cover = picture[..., 3]
        labels = np.select([cover > 127, cover > 0, shadow > 63], [FOREGROUND, UNKNOWN, SHADOW])
        filmed = picture[..., :3] * self._vignette + self._rng.normal(0, _SENSOR_NOISE, (HEIGHT, WIDTH, 1))
        return np.rint(filmed).clip(0, 255).astype(np.uint8), labels.astype(np.uint8)
