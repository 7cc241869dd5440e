"""What the front end knows of the scene, and how it learns that."""

import cv2
import numpy as np

from qos.frontend import cells
from qos.frontend.binning import binned
from qos.frontend.prepared import Geometry
from qos.frontend.thumbnail import Thumbnail
from subtractors.common.clock import rate
from subtractors.common.outline import difference
from subtractors.lanes.thread_pool import ThreadPool
from subtractors.state import Stateful

_LEARN_EVERY = 0.3  # seconds
_MEAN_SECONDS, _USUAL_SECONDS = 8.0, 10.0
_LANDMARKS_AFTER = 0.35  # seconds; until then even water looks steady
_SELDOM_INTACT = 0.3  # as a wave is, now and then
_ABSORBED_LEVELS, _STILL_LEVELS = 20, 5  # from the mean, and from the last look
_DRIFT = 1.0  # levels that the mean leans to the actual light, so that compensation fades away
_SQUARE = np.ones((3, 3), np.uint8)


class Reference(Stateful):
    STATE = ("scene", "mean", "usual", "covered", "watched_seconds", "idle_seconds")

    def __init__(self, geometry: Geometry, channels: int, thread_pool: ThreadPool) -> None:
        self._shrink, self._thread_pool, depth = geometry.shrink, thread_pool, (3,) if channels == 3 else ()
        self.scene = np.zeros((*geometry.grid, *depth), np.uint8)  # each pixel as last seen uncovered
        self.mean = np.zeros((*geometry.thumbnail, *depth), np.float32)
        self.thumbnail = Thumbnail(*geometry.thumbnail, channels)  # of the mean
        self.usual = np.zeros((*self.thumbnail.cells, 2), np.float32)  # as `cells.classify` takes it
        self.covered = np.zeros(self.thumbnail.cells, np.uint8)  # the cells that had foreground lately
        self.watched_seconds = self.idle_seconds = 0.0  # since it was started; since it last learned
        self.restored()

    def restored(self) -> None:
        self.thumbnail.take(cv2.convertScaleAbs(self.mean))

    def start(self, scene: np.ndarray) -> None:
        self.usual[:], self.watched_seconds, self.idle_seconds = 0, 0.0, 0.0
        self.set_scene(scene)

    def set_scene(self, scene: np.ndarray) -> None:
        """Take a better picture of the same scene."""
        self.scene[:], self.covered[:] = scene, 0
        self.mean[:] = self._small(self.scene)
        self.restored()

    @property
    def landmarks(self) -> np.ndarray:
        """How often each cell is intact; 0 if that is seldom."""
        steadiness = self.usual[..., 0]
        return steadiness * (steadiness > _SELDOM_INTACT) * (self.watched_seconds >= _LANDMARKS_AFTER)

    def is_due(self, seconds: float) -> bool:
        """To learn from a frame that comes so much later."""
        return self.idle_seconds + seconds >= _LEARN_EVERY or self.watched_seconds <= _LANDMARKS_AFTER

    def pass_time(self, seconds: float) -> None:
        self.watched_seconds += seconds
        self.idle_seconds += seconds

    def learn_cells(self, sums: np.ndarray, kinds: np.ndarray) -> None:
        share = max(self.idle_seconds / self.watched_seconds, rate(self.idle_seconds, _USUAL_SECONDS))
        cells.learn_usual(sums, kinds, self.covered, self.usual, min(share, 1.0))
        self.idle_seconds = 0.0

    def learn_scene(self, picture: np.ndarray, actual: np.ndarray, mask: np.ndarray) -> None:
        """From a picture in the scene's light with its mask, and a thumbnail of it in the `actual` light."""
        small_mask = cv2.dilate(self._small(mask), _SQUARE)
        self.covered[:] = cv2.resize(small_mask, self.covered.shape[::-1], interpolation=cv2.INTER_AREA) > 0
        undone, is_clear = self._small(picture), (small_mask == 0).view(np.uint8)
        # What the model has absorbed is taken at once: faded in, it would pass for a change of light.
        is_absorbed = difference(undone, self.thumbnail.picture) >= _ABSORBED_LEVELS
        is_absorbed &= difference(undone, self._small(self.scene)) < _STILL_LEVELS
        target = undone + np.clip(cv2.subtract(actual, undone, dtype=cv2.CV_32F), -_DRIFT, _DRIFT)
        cv2.accumulateWeighted(target, self.mean, rate(self.idle_seconds, _MEAN_SECONDS), is_clear)
        cv2.copyTo(target, is_absorbed & is_clear, self.mean)
        cv2.copyTo(picture, cv2.bitwise_not(cv2.dilate(mask, _SQUARE, iterations=2)), self.scene)
        self.restored()

    def adopt(self, picture: np.ndarray, mask: np.ndarray) -> None:
        """Take at once what the model has taken."""
        cv2.copyTo(picture, mask, self.scene)
        cv2.copyTo(self._small(picture).astype(np.float32), self._small(mask), self.mean)
        self.restored()

    def _small(self, picture: np.ndarray) -> np.ndarray:
        return binned(picture, self._shrink, self._thread_pool)
