"""The light and the camera's place over time: what was abrupt, and what has come to stay."""

import math

import numpy as np

from qos.frontend.alignment import STILL, Motion
from qos.frontend.cells import TINY
from subtractors.common.clock import rate
from subtractors.state import Stateful

CONFIRMED = 0.15  # seconds that a misfit lasts before it is a scene change
_FLICKER_SECONDS, _ABRUPT_SECONDS = 0.08, 0.3
_ABRUPT_LIGHT = 0.11  # between the running means over those two; a step of a quarter reaches it
_SETTLING_SECONDS = 1.0  # at the start, in which nothing counts as abrupt
_PLACE_SECONDS, _SHAKE_SECONDS = 0.4, 8.0
_KNOCK, _KNOCK_SHAKES = 0.06, 8.0  # of the half diagonal, plus so many times the usual shake
_AT_REST, _ROUGHLY_AT_REST = 4.0, 1.5  # times further off than it has lately moved; the second after a knock
_STRONG_GAIN, _UNEVEN, _TURNED = math.log(1.8), 0.12, 0.01
_LAMP = 0.015  # a change of the light, as a log
_PATIENCE = 20.0  # seconds of any of those, after which the model is strained


class Trends(Stateful):
    STATE = (
        "seconds",
        "brightness",
        "earlier_brightness",
        "pattern",
        "place",
        "unrest",
        "shake",
        "strained_seconds",
        "recoloured_seconds",
    )

    def __init__(self, cells: tuple[int, ...]) -> None:
        self.seconds = self.strained_seconds = self.recoloured_seconds = 0.0
        self.brightness = self.earlier_brightness = 0.0  # running means, as logs against the reference
        self.pattern = np.zeros(cells, np.float32)  # of the light over the view, as the slower of those means
        self.place = np.array(STILL, np.complex128)  # the mean motion
        self.unrest = self.shake = 0.0  # the distance from that, lately and in the long run

    def is_lamp(self, pattern: np.ndarray | None) -> bool:
        """Whether the light is changing more in some places than in others."""
        return pattern is not None and bool((pattern - self.pattern).std() > _LAMP)

    def follow_light(self, brightness: float, pattern: np.ndarray | None, seconds: float) -> bool:
        """Whether it has just changed abruptly."""
        self.brightness += (brightness - self.brightness) * rate(seconds, _FLICKER_SECONDS)
        if self.seconds <= _SETTLING_SECONDS:  # or the tail of a settling exposure would count afterwards
            self.earlier_brightness = self.brightness
        change = self.brightness - self.earlier_brightness
        self.earlier_brightness += change * rate(seconds, _ABRUPT_SECONDS)
        self.pattern += ((0 if pattern is None else pattern) - self.pattern) * rate(seconds, _ABRUPT_SECONDS)
        self.pattern *= abs(self.pattern) > TINY  # away from slow subnormal numbers
        unevenness = 0 if pattern is None else abs(pattern).mean()
        is_strain = (
            abs(self.brightness) > _STRONG_GAIN or unevenness > _UNEVEN or abs(self.place[0] - 1) > _TURNED
        )
        self.strained_seconds = self.strained_seconds + seconds if is_strain else 0.0
        return abs(change) > _ABRUPT_LIGHT and self.seconds > _SETTLING_SECONDS

    def follow_colours(self, is_recoloured: bool, is_strong: bool, seconds: float) -> bool:
        """Whether the palette has just been switched. If it `is_strong`, it would else be a scene change."""
        before = self.recoloured_seconds
        self.recoloured_seconds = before + seconds if is_recoloured else 0.0
        return (
            is_strong and before <= CONFIRMED < self.recoloured_seconds and self.seconds > _SETTLING_SECONDS
        )

    def follow_camera(self, motion: Motion, radius: float, seconds: float) -> bool:
        """Whether it has just been knocked."""
        self.seconds += seconds
        place, share = Motion(*self.place.tolist()), rate(seconds, _PLACE_SECONDS)
        departure, usual = motion.distance(place, radius) / radius, self.shake
        self.place[:] = [mean + (now - mean) * share for mean, now in zip(place, motion, strict=True)]
        self.unrest += (departure - self.unrest) * share
        self.shake += (departure - self.shake) * max(
            rate(seconds, _SHAKE_SECONDS), rate(seconds, self.seconds + TINY)
        )
        return departure > _KNOCK + _KNOCK_SHAKES * usual and self.seconds > _SETTLING_SECONDS

    def has_come_to_rest(self, radius: float) -> bool:
        """Whether the camera now stays away from where the model has it."""
        offset = abs(self.place[1]) / radius
        return bool(offset > self.unrest * (_ROUGHLY_AT_REST if offset > _KNOCK else _AT_REST))

    @property
    def is_calm(self) -> bool:
        """Whether the light is neither changing nor far from the scene's."""
        return abs(self.brightness - self.earlier_brightness) < _LAMP and not self.strained_seconds

    @property
    def is_strained(self) -> bool:
        return max(self.strained_seconds, self.recoloured_seconds) > _PATIENCE
