"""SuBSENSE (St-Charles, Bilodeau and Bergevin, 2015), with the steps and constants behind its results."""

from typing import Any

import numpy as np

from subtractors.base import Shape, Subtractor
from subtractors.common.blobs import fill_holes
from subtractors.lanes.planes import inner, padded
from subtractors.lanes.thread_pool import ThreadPool
from subtractors.subsense import feedback, lbsp, matching
from subtractors.subsense.frame_level import FrameLevel, refresh

# A 7×7 window weighted like a Gaussian of σ = 2, by the sorted absolute offset; out of 512.
_WEIGHTS = {
    (0, 0): 28,
    (0, 1): 25,
    (0, 2): 14,
    (0, 3): 7,
    (1, 1): 21,
    (1, 2): 12,
    (1, 3): 6,
    (2, 2): 8,
    (2, 3): 4,
    (3, 3): 2,
}
_WINDOW = np.array(
    [
        (dy, dx)
        for dy in range(-3, 4)
        for dx in range(-3, 4)
        for _ in range(_WEIGHTS[min(abs(dy), abs(dx)), max(abs(dy), abs(dx))])
    ],
    np.int64,
)
_FORCED_FRAMES = 101
_FIRST_MODULATOR = 10
_LONG_TERM, _SHORT_TERM = 100, 25  # frames
_NARROW_UP_TO = 153_600  # pixels
_LARGER_MEDIAN_FROM = (115_200, 268_800)


class Model(Subtractor):
    STATE = (
        *Subtractor.STATE,
        "features",
        "factor",
        "unstable",
        "means",
        "controls",
        "labels",
        "offset",
        "last_textured",
        "forced_until",
        "learned",
        "frame_level",
    )
    STATE_BYTES = 64
    FILL_OFFSETS = _WINDOW
    STARTS_FROM_ONE_FRAME = True

    def __init__(self, settings: Any, shape: Shape, seed: int, thread_pool: ThreadPool) -> None:
        super().__init__(settings, shape, seed, thread_pool)
        self.previous = self.plane(self.planes(self.channels))
        self.factor, self._distance, self._offers = (self.plane(dtype=np.float32) for _ in range(3))
        self.unstable, self._ghostly, self._closed, self._work = (self.plane() for _ in range(4))
        self.means = self.plane(feedback.MEANS, dtype=np.float32)
        self.controls = self.plane(2, dtype=np.float32)
        self.labels = padded(feedback.LABELS, self.height, self.width)
        self.frame_level = FrameLevel(*shape, thread_pool)
        self.offset = 0  # of the pattern's tolerance, which follows how much texture the scene has
        self.last_textured, self.forced_until = 0.0, 0
        self.learned = 0  # frames since it was seeded, without the frozen ones
        self._textured = np.zeros(self.height, np.int64)

    @staticmethod
    def planes(channels: int) -> int:
        return 3 * channels

    def stored(self, array: np.ndarray) -> np.ndarray:
        return super().stored(array.swapaxes(0, 1) if array is self.labels else array)

    def restored(self) -> None:
        if self.learned < 0 or abs(self.offset) > lbsp.MAX_TOLERANCE:
            raise ValueError("a counter is out of range")

    def describe(self, frame: np.ndarray) -> None:
        self.features, self.previous = self.previous, self.features
        super().describe(frame)
        self.run(lbsp.describe, self.features, self._textured, self._tolerance(), self.width)

    def settle(self, held: np.ndarray, as_published: bool) -> None:
        self.frame_level.restart()
        self.learned = 0
        self.factor[:], self.unstable[:], self.means[:], self.labels[:] = 1, 0, 0, 0
        self.controls[:, feedback.PERIOD] = self.frame_level.period_min
        self.controls[:, feedback.MODULATOR] = _FIRST_MODULATOR
        if self.is_guarded and not as_published:
            # The usual start takes whatever is in view for noise, and raises its thresholds for good.
            self.learned = _LONG_TERM
            self.controls[:, feedback.MODULATOR] = np.clip(self._seeded_spread() / 2, 1, _FIRST_MODULATOR)
        self.forced_until = _FORCED_FRAMES if as_published else 0  # it would erase a better seed

    def segment(self, frame: np.ndarray, learn: bool, seconds: float) -> np.ndarray:
        settings = self.settings
        self.describe(frame)
        scene = matching.Scene(self.features, self.samples, self.factor, self.unstable)
        search = matching.Search(
            settings.matches,
            settings.colour_threshold,
            settings.texture_offset,
            self._tolerance(),
            learn,
            self.width,
        )
        self.run(matching.classify, scene, self.raw, self._distance, search)
        final = self._cleaned()
        if learn:
            self._learn(scene, final)
        return inner(final, self.width).copy()

    def precompile(self) -> None:
        self.frame_level.is_on = True
        self.frame_level.calls_for_reset(self.features, (1.0, 1.0))
        self._reset(self.clean)

    def _seeded_spread(self) -> np.ndarray:
        """The mean difference between a few of each pixel's samples."""
        some = self.samples[:, :: max(self.settings.samples // 8, 1), self.channels // 2].astype(np.int16)
        return np.abs(np.diff(some, axis=1)).mean(axis=1, dtype=np.float32)

    def _cleaned(self) -> np.ndarray:
        """The median of the raw mask united with its closing's holes and core."""
        filters, size = self.filters, self.settings.median
        if size == 0:
            return self.raw
        closed = filters.erode(filters.dilate(self.raw, 3, self._work), 3, self._closed)
        united = filters.erode(closed, 7, self._work)
        united |= self.raw
        fill_holes(closed, self.width, united)
        size += sum(2 for area in _LARGER_MEDIAN_FROM if self.height * self.width >= area)
        return filters.median(united, min(size, 15), self.clean)

    def _learn(self, scene: matching.Scene, final: np.ndarray) -> None:
        self.learned += 1
        level, rates = (
            self.frame_level,
            (1 / min(self.learned, _LONG_TERM), 1 / min(self.learned, _SHORT_TERM)),
        )
        memory = feedback.Memory(
            self.previous, self.means, self.controls, self.labels, self._offers, self._ghostly
        )
        pace = feedback.Pace(
            *rates,
            period_min=float(level.period_min),
            period_max=float(level.period_max),
            forced=self.learned <= self.forced_until,
            cooling=level.cool_down > 0,
            wide=self.height * self.width > _NARROW_UP_TO,
            key=self.key,
            width=self.width,
        )
        self.run(feedback.feed_back, scene, memory, self.raw, self._distance, pace)
        self.run(feedback.spread, scene, memory, pace)
        near_final = self.filters.dilate(final, 7, self._closed)
        self.run(feedback.note_labels, self.labels, self.raw, final, near_final, self.width)
        self._follow_texture()
        # The frame-level analysis takes a large object for a change of scene, so it yields to a better judge.
        if not self.is_guarded and level.calls_for_reset(self.features, rates):
            self._reset(final)

    def _reset(self, final: np.ndarray) -> None:
        self.run(refresh, self.samples, self.features, final, _WINDOW, ~self.key, self.width)
        self.controls[:, feedback.PERIOD] = 1

    def _follow_texture(self) -> None:
        textured = int(self._textured.sum()) / (self.height * self.width)
        both = (textured, self.last_textured)
        self.offset += (min(both) > 0.5) - (max(both) < 0.1)
        self.offset = min(max(self.offset, -lbsp.MAX_TOLERANCE), lbsp.MAX_TOLERANCE)
        self.last_textured = textured

    def _tolerance(self) -> lbsp.Tolerance:
        slope = 256 * self.settings.lbsp_threshold
        return lbsp.Tolerance(
            round(slope if self.channels == 3 else slope / 3), round(slope / 4), self.offset
        )
