"""`steady`: this project's own subtractor. docs/steady.md explains each ingredient."""

import math
from typing import Any

import cv2
import numpy as np

from subtractors.base import Shape, Subtractor, median_of_slots
from subtractors.common.clock import rate
from subtractors.lanes.planes import as_pixels, inner
from subtractors.lanes.thread_pool import ThreadPool
from subtractors.steady import attention, classifier, dynamic, evidence, features, ghosts, learning
from subtractors.steady.bridging import bridge
from subtractors.steady.network import Weights, new_layers, shipped_weights
from subtractors.steady.ripples import Ripples

_UPDATE_SECONDS = 0.15
_LONGEST_FREEZE = 0.5  # seconds of frozen frames in a row that its clocks count
_NOISE_SECONDS, _QUICK_NOISE_SECONDS, _ACTIVITY_SECONDS = 5.0, 0.8, 4.0
_RIPPLE_TURN = 2  # the ripples are learned at every so many updates
_DOUBTFUL, _GUARD = 90, 15  # nothing is learned in a square around a pixel of this confidence
_GHOST_MARGIN = 7  # the square around a ghost that is absorbed with it


class Model(Subtractor):
    STATE = (
        *Subtractor.STATE,
        *("noise", "scene", "colourfulness"),
        *("covered", "lately", "anchor", "rest"),
        *("recent", "activity", "marks", "blinks", "dynamics", "ripples"),
        *("updates", "idle_seconds", "frozen_seconds"),
    )
    STATE_BYTES = 36
    PUBLISHED = False
    weights: Weights | None = None  # in place of the shipped ones
    keeps_cues = False  # of the latest frame, to fit weights on

    def __init__(self, settings: Any, shape: Shape, seed: int, thread_pool: ThreadPool) -> None:
        super().__init__(settings, shape, seed, thread_pool)
        self.noise = self.plane(features.NOISES, dtype=np.float32)
        self.covered, self.activity = (self.plane(dtype=np.float32) for _ in range(2))
        self.dynamics = np.zeros((dynamic.STATISTICS, *dynamic.cells_of(self.height, self.width)), np.float32)
        self.ripples = Ripples(self.height, self.width)
        self.scene, self.lately, self._picture = (self.plane(self.channels) for _ in range(3))
        self.anchor, self.rest, self.marks, self.blinks = (self.plane() for _ in range(4))
        self.recent = self.plane(dtype=np.int16)
        self._valid, self._guarded, self._dynamic, self._still, self._shown = (self.plane() for _ in range(5))
        self.colourfulness = self.idle_seconds = self.frozen_seconds = 0.0
        self.updates, self._has_dynamic = 0, False
        self.cues = self.plane(len(evidence.CUES) * self.keeps_cues, dtype=np.int8)
        self.active = attention.new_tiles(self.height, self.width)
        self._changes = np.zeros((self.height, self.active.shape[1]), np.int64)
        self._memory = learning.Memory(*(getattr(self, name) for name in learning.Memory._fields))
        self._layers = new_layers(self.height, self.width)
        self._everywhere = self.plane() + np.uint8(255)

    @staticmethod
    def binning(settings: Any, height: int, width: int) -> int:
        side = min(height, width)
        return min(settings.binning or max(1, math.isqrt(side // 120)), side)

    @staticmethod
    def planes(channels: int) -> int:
        return channels + 2

    def observe(self, frame: np.ndarray, first: bool) -> None:
        if first or self.observations is not None:  # once it gives masks, `segment` sees to this
            self.observations = 0 if first else self.observations + 1
            self.describe(frame)
            if first:
                self.recent[:], self.dynamics[:] = self.features[:, 0] * np.int16(attention.RECENT_LEVEL), 0
            self.run(attention.observe, self.features, self.recent, self.width)
            self._follow_activity(1 / max(self.observations, 1))

    def describe(self, frame: np.ndarray) -> None:
        self.run(features.convert, as_pixels(frame), self._picture, self.width)
        self.run(features.describe, self._picture, self.features, self.width)

    def settle(self, held: np.ndarray, as_published: bool) -> None:
        stride = max(self.settings.samples // 8, 1)
        self.scene[:] = median_of_slots(self.samples[:, ::stride, self.value_planes()])
        self.colourfulness = features.colourfulness(inner(self.scene, self.width))
        self.run(learning.measure_noise, self._memory, held, self.width)
        self.ripples.start(inner(self.samples[:, ::stride, 0], self.width), *self._ground())
        self.covered[:], self.idle_seconds = 0, 0.0
        self.restored()

    def segment(self, frame: np.ndarray, learn: bool, seconds: float) -> np.ndarray:
        self.observations = None
        self._classify(frame, learn)
        mask = self._cleaned()
        # The detection goes on being followed, or the place would not stay dynamic.
        shown = self._without_dynamic(mask) if self._has_dynamic else mask
        if not learn:
            self.frozen_seconds = min(self.frozen_seconds + seconds, _LONGEST_FREEZE)
        else:
            seconds, self.frozen_seconds = seconds + self.frozen_seconds, 0.0
            self.idle_seconds += seconds
            if self.idle_seconds >= _UPDATE_SECONDS:
                self._learn(mask)
        return inner(shown, self.width).copy()

    def restored(self) -> None:
        found = dynamic.found(self.dynamics, self.shape[:2])
        self._has_dynamic, inner(self._dynamic, self.width)[:] = (
            found is not None,
            0 if found is None else found,
        )

    def precompile(self) -> None:
        self._without_dynamic(self.raw)

    def confidence(self) -> np.ndarray:
        return inner(self._layers.confidence, self.width).copy()

    def background(self) -> np.ndarray:
        picture = self.as_frame(inner(self.scene, self.width))
        return cv2.transform(picture, features.TO_BGR) if self.channels == 3 else picture

    def adopt(self, frame: np.ndarray, where: np.ndarray) -> None:
        super().adopt(frame, where)
        np.copyto(self.scene, self.features[:, self.value_planes()], where=self._on_grid(where)[:, None] != 0)

    def _luma(self) -> np.ndarray:
        return inner(self.features[:, 0], self.width)

    def _ground(self) -> tuple[np.ndarray, np.ndarray]:
        """The scene's luma, and its spread."""
        return inner(self.scene[:, 0], self.width), inner(self.noise[:, features.SPREAD], self.width)

    def _follow_activity(self, weight: float) -> None:
        self.run(attention.follow_activity, self.features, self.recent, self.activity, weight, self.width)

    def _classify(self, frame: np.ndarray, learn: bool) -> None:
        """Fill `features`, `marks`, the confidence and `raw`."""
        valid, sensitivity = self._everywhere, 1 / self.settings.threshold
        if self.valid is not None:
            inner(valid := self._valid, self.width)[:] = self.valid
        darkest_shadow, is_raw = 1.0 - self.settings.shadows, self.settings.median == 0
        self.thread_pool.run_stages(
            classifier.classify,
            classifier.stage_heights(self.height),
            (as_pixels(frame), self._picture),
            evidence.Planes(
                self.features, self.recent, valid, self.samples, self.noise, self.scene, self.activity
            ),
            (self._changes, self.active),
            evidence.Evidence(self.cues, self.marks, self.blinks),
            self._layers,
            self.weights or shipped_weights(),
            evidence.Options(sensitivity, darkest_shadow, self.colourfulness, learn, is_raw, self.width),
            self.raw,
        )

    def _cleaned(self) -> np.ndarray:
        self.ripples.mark(self._luma(), inner(self.raw, self.width))
        if self.settings.median:
            bridge(self.raw, self.marks, self.width)
        return self.filters.median(self.raw, self.settings.median, self.clean)

    def _without_dynamic(self, mask: np.ndarray) -> np.ndarray:
        self.run(classifier.hide_dynamic, mask, self._dynamic, self.marks, self._shown, self.width)
        return self._shown

    def _learn(self, mask: np.ndarray) -> None:
        seconds, self.idle_seconds, self.updates = self.idle_seconds, 0.0, self.updates + 1
        update = learning.Update(
            number=self.updates,
            slot=self.updates % self.settings.samples,
            noise_rate=rate(seconds, max(_NOISE_SECONDS, 10 * seconds)),
            quick_noise_rate=rate(seconds, max(_QUICK_NOISE_SECONDS, 3 * seconds)),
            seconds=seconds,
            hold=self.settings.hold or math.inf,
            rested=ghosts.RESTED_UPDATES,
            lingered=ghosts.LINGERED_SECONDS,
            width=self.width,
        )
        still = self._still
        self._follow_activity(rate(seconds, max(_ACTIVITY_SECONDS, 25 * seconds)))
        self._find_dynamic(mask, seconds)
        doubtful = cv2.threshold(self._layers.confidence, _DOUBTFUL, 255, cv2.THRESH_BINARY)[1] | mask
        guarded = self.filters.dilate(doubtful, _GUARD, self._guarded)
        self.run(learning.learn, self._memory, (mask, guarded, self._dynamic, self.active, still), update)
        if self.updates % _RIPPLE_TURN == 0:
            unlearned, share = inner(guarded & ~self._dynamic, self.width), _RIPPLE_TURN * update.noise_rate
            self.ripples.learn(self._luma(), *self._ground(), unlearned, share)
        if self.settings.ghosts and ghosts.keep_only_ghosts(still, mask, self._memory, self.width):
            self.run(
                learning.absorb, self._memory, self.filters.dilate(still, _GHOST_MARGIN, guarded), self.width
            )

    def _find_dynamic(self, mask: np.ndarray, seconds: float) -> None:
        planes = self.blinks, mask, self.features[:, 0], self.recent
        blinks, mask, now, before = (inner(plane, self.width) for plane in planes)
        dynamic.follow(self.dynamics, blinks, mask, (now, before), seconds)
        dynamic.find(self.dynamics)
        blinks[:] = 0
        self.restored()
