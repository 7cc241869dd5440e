"""`steady`: this project's own subtractor. docs/steady.md explains each ingredient."""

import math
from typing import Any

import cv2
import numpy as np

from subtractors.base import Shape, Subtractor, median_of_slots
from subtractors.lanes.planes import as_pixels, inner
from subtractors.lanes.team import Team
from subtractors.steady import binning, evidence, learning
from subtractors.steady.ghosts import keep_only_ghosts
from subtractors.steady.tuning import Cues, Tuning
from subtractors.steady.verdict import Judge

_GHOST_MARGIN = 7  # the square around a ghost that is absorbed with it
_CALM_AROUND_STILL = 11
_RESTLESS_EVERY, _RESTLESS_SIDE, _RESTLESS_SHARE = 16, 15, 0.4


class Model(Subtractor):
    STATE = (
        *Subtractor.STATE,
        "noise",
        "scene",
        "covered",
        "lately",
        "anchor",
        "rest",
        "restless",
        "colourless",
        "unlearned_ms",
    )
    STATE_BYTES = 40
    PUBLISHED = False
    tuning = Tuning()

    def __init__(self, settings: Any, shape: Shape, seed: int, team: Team) -> None:
        super().__init__(settings, shape, seed, team)
        self.noise, self.covered = self.plane(3, dtype=np.float32), self.plane(dtype=np.float32)
        self.scene, self.lately, self._picture = (self.plane(self.channels) for _ in range(3))
        self.anchor, self.rest, self.restless = self.plane(), self.plane(), self.plane()
        self.shift = np.zeros(2, np.int64)
        self.unlearned_ms = 0  # whole, so that a resumed run adds up exactly the same
        self.colourless = self._is_collecting = False
        self._findings = evidence.Findings(self.plane(), self.plane(), self.plane(), self.plane(3))
        self._memory = learning.Memory(
            self.features,
            self.samples,
            self.noise,
            self.scene,
            self.covered,
            self.lately,
            self.anchor,
            self.rest,
        )
        self._judge = Judge(self.height, self.width, team)

    @staticmethod
    def planes(channels: int) -> int:
        return channels + 2

    def describe(self, frame: np.ndarray) -> None:
        self.run(binning.shrink, as_pixels(frame), self._picture, 1, self.width)
        self.run(evidence.describe, self._picture, self.features, self._shift, self.width)

    def settle(self, held: np.ndarray, as_published: bool) -> None:
        self.scene[:] = median_of_slots(self.samples[:, :, self.value_planes()])
        chroma = inner(self.scene[:, 1:], self.width).astype(np.int16) - binning.NEUTRAL
        self.colourless = bool(np.abs(chroma).sum() <= chroma.size)
        self.run(evidence.measure_noise, self.samples, held, self.noise, self._cues(), self.width)
        self.covered[:], self.rest[:], self.unlearned_ms = 0, 0, 0
        self._is_collecting = False
        self._find_restless()

    def segment(self, frame: np.ndarray, learn: bool, seconds: float) -> np.ndarray:
        self.describe(frame)
        model = (self.features, self.samples, self.noise, self.restless)
        self.run(evidence.weigh, model, self._findings, self._cues(), self._shift, self.width)
        mask = self._judge.decide(self._findings, self.settings.median, self.tuning)
        if learn:
            self.unlearned_ms += round(1000 * seconds)
            if self.age % self.tuning.period == 0:
                self._learn(mask)
        return inner(mask, self.width).copy()

    def background(self) -> np.ndarray:
        picture = self.as_frame(inner(self.scene, self.width))
        if self.channels == 3:
            picture = cv2.transform(picture, binning.TO_BGR)
        return cv2.resize(picture, (self.shape.width, self.shape.height), interpolation=cv2.INTER_LINEAR)

    @staticmethod
    def binning(settings: Any, height: int, width: int) -> int:
        side = min(height, width)
        return min(settings.binning or max(1, math.isqrt(side // 120)), side)

    @property
    def _shift(self) -> tuple[int, int]:
        dy, dx = self.shift.tolist()
        return dy, dx

    def _cues(self) -> Cues:
        cues, shadows = self.tuning.cues, self.settings.shadows
        if self.colourless:  # nothing but texture then tells a shadow from a dark object
            cues, shadows = cues._replace(shade_limit=2 * cues.shade_limit), shadows / 3
        return cues._replace(darkest=1 - shadows, sensitivity=1 / self.settings.threshold)

    def _learn(self, mask: np.ndarray) -> None:
        tuning = self.tuning
        lesson = learning.Lesson(
            slot=self._slot_in_turn(),
            noise_rate=tuning.noise_rate,
            novelty=int(tuning.novelty * evidence.ONE),
            seconds=self.unlearned_ms / 1000,
            hold=self.settings.hold or math.inf,
            rested=tuning.ghost_frames // tuning.period,
            lingered=tuning.ghost_seconds,
            width=self.width,
        )
        self.unlearned_ms = 0
        nearby, still = self.filters.dilate(self._judge.found, tuning.guard, self.clean), self.raw
        self.run(learning.update, self._memory, self._findings, (mask, nearby, self.restless, still), lesson)
        if self.age % _RESTLESS_EVERY == 0:
            self._find_restless()
        # Else the fringe of a moored boat would be learned, lent to its neighbours, and so eat it away.
        self.restless &= ~self.filters.dilate(still, _CALM_AROUND_STILL, self.clean)
        if self.settings.ghosts and keep_only_ghosts(still, mask, self._memory, tuning, self.width):
            ghosts = self.filters.dilate(still, _GHOST_MARGIN, self.clean)
            self.run(learning.absorb, self._memory, ghosts, self.width)

    def _find_restless(self) -> None:
        """Mark foliage and water: areas in which much is noisier than the frame's quietest parts."""
        noise = self.noise[:, evidence.LUMA] + self.noise[:, evidence.TEXTURE]
        some = inner(noise, self.width)[::8, ::8].ravel()
        sensor = np.partition(some, len(some) // 10)[len(some) // 10]
        np.multiply(noise > self.tuning.restless_noise + 2 * sensor, np.uint8(255), out=self.clean)
        self.filters.vote(self.clean, _RESTLESS_SIDE, int(_RESTLESS_SHARE * _RESTLESS_SIDE**2), self.restless)

    def _slot_in_turn(self) -> int:
        """Half the slots are short-lived and follow the light; the other half remember."""
        slow, fast = divmod(self.age // self.tuning.period, self.tuning.slow_turn)
        half = self.settings.samples // 2
        if fast:
            return (slow * (self.tuning.slow_turn - 1) + fast) % half
        return half + slow % (self.settings.samples - half)
