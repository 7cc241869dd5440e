"""The front end of one model: it keeps a reference of the scene, and holds each frame against it."""

from functools import reduce
from typing import Any

import cv2
import numpy as np

from qos.frontend import cells, light, thumbnail
from qos.frontend.alignment import STILL, Aligner, Motion
from qos.frontend.binning import binned, side_for
from qos.frontend.fit import Fit, judge
from qos.frontend.glance import looks_usual
from qos.frontend.intake import Intake
from qos.frontend.regions import region_mask
from qos.frontend.trends import Trends
from qos.frontend.view import Geometry, View
from qos.settings.schema import Settings
from subtractors import model_class
from subtractors.base import Shape
from subtractors.common.clock import rate
from subtractors.common.shifting import shifted, uncovered
from subtractors.lanes.planes import as_pixels, inner, padded
from subtractors.lanes.team import Team
from subtractors.state import Stateful

_LEARN_EVERY = 0.3  # seconds
_REFERENCE_SECONDS, _USUAL_SECONDS = 8.0, 10.0
_LANDMARKS_AFTER = 0.35  # seconds; until then even water looks steady
_ABSORBED_LEVELS, _STILL_LEVELS = 20.0, 5.0  # from the reference, and from the last look
_DRIFT = 1.0  # levels that the reference leans to the actual light, so that compensation fades away
_MOST_SHIFT, _MOST_TURN = 0.3, 0.1  # of the half diagonal; and of zoom and roll together
_SQUARE = np.ones((3, 3), np.uint8)
_ERODE = np.ones((2 * thumbnail.REACH + 1,) * 2, np.uint8)


def geometry_for(settings: Settings, height: int, width: int) -> Geometry:
    scaled = Intake(settings).size(height, width)
    side = model_class(settings.method).binning(settings.method_settings, *scaled)
    grid = scaled[0] // side, scaled[1] // side
    return Geometry((height, width), grid, side, side_for(*grid, thumbnail.PIXELS))


def follows_scene(settings: Settings) -> bool:
    as_published = settings.warmup.mode == "none" and model_class(settings.method).PUBLISHED
    return {"auto": not as_published, "always": True, "never": False}[settings.scene.follow]


class FrontEnd(Stateful):
    STATE = (
        "intake",
        "trends",
        "scene",
        "reference",
        "usual",
        "covered",
        "exposure",
        "motion",
        "watched_seconds",
        "idle_seconds",
    )

    def __init__(self, settings: Settings, shape: Shape, team: Team) -> None:
        """`shape` is that of the caller's frames."""
        self.geometry, self._shape, self._team = geometry_for(settings, *shape[:2]), shape, team
        self.intake, self.trends = Intake(settings, shape.channels), Trends()
        size, depth = self.geometry.thumbnail, (3,) if shape.channels == 3 else ()
        self._now, self._reference = (thumbnail.Thumbnail(*size, shape.channels) for _ in range(2))
        self.scene = np.zeros((*self.geometry.grid, *depth), np.uint8)  # each pixel as last seen uncovered
        self.reference = np.zeros((*size, *depth), np.float32)
        self.usual = np.zeros((*self._now.cells, 2), np.float32)
        self.covered = np.zeros(self._now.cells, np.uint8)  # the cells that had foreground lately
        self.exposure, self.motion = light.neutral_exposure(), np.array(STILL, np.complex128)
        self.watched_seconds = self.idle_seconds = 0.0  # since the reference was set; since it last learned
        self._aligner = Aligner(self.geometry.centre, self.geometry.shrink, self._compare)
        self._estimator = light.LightEstimator(self._now, self._reference)
        self._small = self._aligned = np.empty(0, np.uint8)
        self._valid = self._moved_valid = padded(*size)
        self._compared: Motion | None = None
        self._sums, self._kinds = np.empty(0, np.float32), np.empty(self._now.cells, np.uint8)
        self.configure(settings)
        self.restored()

    def __reduce__(self) -> tuple[Any, ...]:
        return FrontEnd, (self._settings, self._shape, self._team), self.state()

    def __setstate__(self, state: dict[str, np.ndarray]) -> None:
        self.restore(state)

    def configure(self, settings: Settings) -> None:
        self._settings, self.follows = settings, follows_scene(settings)
        self._aligns = getattr(settings.method_settings, "shake", self.follows)
        self.intake.fixed_range = settings.input.range
        self._region = self.watched = None  # at the source's size, and on the grid
        height, width = self.geometry.thumbnail
        self._watched_small: np.ndarray = np.full((height, width), 255, np.uint8)
        if settings.regions.include or settings.regions.exclude:
            self._region = region_mask(settings.regions, *self.geometry.source)
            self.watched = cv2.resize(self._region, self.geometry.grid[::-1], interpolation=cv2.INTER_AREA)
            self.watched[self.watched != 0] = 255
            inside = cv2.inRange(
                cv2.resize(self._region, (width, height), interpolation=cv2.INTER_AREA), 255, 255
            )
            core = cv2.erode(inside, _ERODE)  # so that no detail from outside leaks in
            self._watched_small = core if core.any() else inside
        self._valid = padded(height, width)
        inner(self._valid, width)[:] = self._watched_small

    def restored(self) -> None:
        self._rounded = cv2.convertScaleAbs(self.reference)
        self._reference.take(self._rounded)

    def start(self, scene: np.ndarray) -> None:
        """Take this picture as the scene, in the camera's present place and light."""
        self.rewind()
        self.usual[:], self.watched_seconds, self.idle_seconds = 0, 0.0, 0.0
        self.set_scene(scene)

    def set_scene(self, scene: np.ndarray) -> None:
        """Take a better picture of the same scene."""
        self.scene[:], self.covered[:] = scene, 0
        self.reference[:] = binned(self.scene, self.geometry.shrink, self._team)
        self.restored()

    def rewind(self) -> None:
        """The input starts over, so the next frame does not follow from the latest."""
        self.exposure, self.motion[:], self.trends = light.neutral_exposure(), STILL, Trends()

    def departure(self, motion: Motion, other: Motion) -> float:
        """How far apart two motions are, as a share of the half diagonal."""
        return motion.distance(other, self._aligner.radius) / self._aligner.radius

    def plain(self, frame: np.ndarray, seconds: float = 0) -> View:
        """The frame on the grid, as the camera gave it."""
        scaled = self.intake(frame, seconds, self.watched)
        picture = binned(scaled, self.geometry.binning, self._team)
        return View(picture, scaled, picture, self.geometry, self._region, self.watched)

    def __call__(self, frame: np.ndarray, seconds: float, may_recentre: bool = False) -> View:
        """The frame, which came `seconds` after the last, lined up with the scene and in its light."""
        view = self.plain(frame, seconds if self.follows else 0)
        if not (self.follows or self._aligns):
            return view
        # A copy, because a small enough picture is still the caller's frame.
        self._small, self._compared = binned(view.picture, self.geometry.shrink, self._team).copy(), None
        if self._is_quiet(seconds):
            self.trends.follow_camera(STILL, self._aligner.radius, seconds)
            self.trends.follow_light(0.0, 0.0, seconds)
            return view
        self._align(view, seconds, may_recentre)
        cells.classify(self._sums, self.usual, self._kinds)
        if self.follows and view.examined:
            self._relight(view, seconds)
        if view.motion != STILL and view.examined:
            self._fill_unseen(view)
        return view

    def learn(self, view: View, mask: np.ndarray | None, seconds: float) -> None:
        """Learn from the latest view. Without its mask, the reference stays as it is."""
        if view.fit.is_change:
            return
        is_due = self._is_due(seconds) and self._compared is not None
        self.watched_seconds += seconds
        self.idle_seconds += seconds
        if not is_due:
            return
        share = max(self.idle_seconds / self.watched_seconds, rate(self.idle_seconds, _USUAL_SECONDS))
        if mask is not None:
            self._learn_scene(view, mask)
        cells.learn_usual(self._sums, self._kinds, self.covered, self.usual, min(share, 1.0))
        self.idle_seconds = 0.0

    def _is_due(self, seconds: float) -> bool:
        """To learn."""
        return self.idle_seconds + seconds >= _LEARN_EVERY or self.watched_seconds <= _LANDMARKS_AFTER

    def _is_quiet(self, seconds: float) -> bool:
        if self._is_due(seconds) or Motion(*self.motion.tolist()) != STILL:
            return False
        return looks_usual(as_pixels(self._small), as_pixels(self._rounded), self._valid, self.covered)

    def _compare(self, motion: Motion) -> np.ndarray:
        self._aligned, self._moved_valid, self._compared = self._small, self._valid, motion
        if motion != STILL:
            matrix, width = motion.matrix(self.geometry.centre), self.geometry.thumbnail[1]
            self._aligned = _moved_back(self._small, matrix)
            self._moved_valid = np.zeros_like(self._valid)
            inner(self._moved_valid, width)[:] = _still_valid(self._watched_small, matrix)
        self._now.take(self._aligned)
        return self._now.compare(self._reference, self._moved_valid)

    def _details(self) -> tuple[np.ndarray, np.ndarray]:
        self._now.take(self._small)
        self._compared, watched = None, self._watched_small != 0
        usual, now = (inner(each.detail, each.width) * watched for each in (self._reference, self._now))
        return usual, now

    def _align(self, view: View, seconds: float, may_recentre: bool) -> None:
        motion, radius = Motion(*self.motion.tolist()) if self._aligns else STILL, self._aligner.radius
        if self._aligns:
            motion, self._sums = self._aligner.follow(motion, float(self.usual[..., 0].sum()), self._details)
        if abs(motion.shift) > _MOST_SHIFT * radius or abs(motion.turn - 1) > _MOST_TURN:
            motion, view.fit, view.examined = STILL, Fit.LOST, 0.0
        else:
            view.is_abrupt = self.trends.follow_camera(motion, radius, seconds) and self.follows
            if may_recentre and motion != STILL and self.trends.has_come_to_rest(radius):
                motion = self._recentre(view, motion)
        if self._compared != motion:
            self._sums = self._compare(motion)
        self.motion[:] = view.motion = motion
        if motion != STILL:
            view.picture = _moved_back(view.picture, self.geometry.matrix(motion))

    def _recentre(self, view: View, motion: Motion) -> Motion:
        """Move the scene by whole pixels to where the camera rests, and give the motion that is left."""
        shift = motion.shift / motion.turn * self.geometry.shrink
        dy, dx = round(shift.imag), round(shift.real)
        if abs(shift) < 1:
            return motion
        motion = motion.after(Motion(1, -complex(dx, dy) / self.geometry.shrink))
        seen = _moved_back(view.picture, self.geometry.matrix(motion))
        scene = light.undo_exposure(self.exposure, seen)
        cv2.copyTo(shifted(self.scene, dy, dx, 1), ~uncovered(self.geometry.grid, dy, dx), scene)
        cell = thumbnail.CELL * self.geometry.shrink
        self.usual[:] = _moved_back(self.usual, np.array([[1, 0, -dx / cell], [0, 1, -dy / cell]]))
        self.set_scene(scene)
        self.trends.place[:], self._compared, view.recentred = motion, None, (dy, dx)
        return motion

    def _relight(self, view: View, seconds: float) -> None:
        found = self._estimator.estimate(
            self.exposure, self._sums, self._kinds, self.covered, self._moved_valid
        )
        steadiness = self.usual[..., 0] * (self.watched_seconds >= _LANDMARKS_AFTER)
        view.fit = judge(self._sums, self._kinds, steadiness, found)
        if view.fit.is_change:
            view.examined = 0.0
            return
        self.exposure = found.exposure
        view.picture = light.undo(found, view.picture, self.scene, self.geometry.shrink, self._team)
        view.is_lamp_switched = self.trends.is_lamp(found.brightness, found.unevenness)
        view.is_abrupt |= self.trends.follow_light(found.brightness, found.unevenness, seconds)
        view.fit = Fit.STRAINED if self.trends.is_strained else Fit.GOOD

    def _fill_unseen(self, view: View) -> None:
        """What has moved out of view is shown to the model as it was last seen."""
        matrix, everywhere = self.geometry.matrix(view.motion), np.full(self.geometry.grid, 255, np.uint8)
        in_view = _still_valid(everywhere, matrix)
        view.picture = cv2.copyTo(self.scene, ~in_view, view.picture)
        view.valid = in_view if self.watched is None else _still_valid(self.watched, matrix)
        watched = everywhere.size if self.watched is None else cv2.countNonZero(self.watched)
        # A zoomed frame has more or fewer pixels than the model's that it shows.
        view.examined *= min(cv2.countNonZero(view.valid) * abs(view.motion.turn) ** 2 / max(watched, 1), 1.0)

    def _learn_scene(self, view: View, mask: np.ndarray) -> None:
        shrink, (rows, columns) = self.geometry.shrink, self.covered.shape
        small_mask = cv2.dilate(binned(mask, shrink, self._team), _SQUARE)
        self.covered[:] = cv2.resize(small_mask, (columns, rows), interpolation=cv2.INTER_AREA) > 0
        before = binned(self.scene, shrink, self._team).astype(np.float32)
        cv2.copyTo(view.picture, cv2.bitwise_not(cv2.dilate(mask, _SQUARE, iterations=2)), self.scene)
        target = undone = self._aligned.astype(np.float32)
        if view.picture is not view.binned:
            undone = binned(view.picture, shrink, self._team).astype(np.float32)
            target = undone + np.clip(target - undone, -_DRIFT, _DRIFT)
        is_clear, share = (small_mask == 0).view(np.uint8), rate(self.idle_seconds, _REFERENCE_SECONDS)
        cv2.accumulateWeighted(target, self.reference, share, is_clear)
        # What the model has absorbed is taken at once: faded in, it would pass for a change of light.
        is_absorbed = ~_is_within(undone, self.reference, _ABSORBED_LEVELS) & _is_within(
            undone, before, _STILL_LEVELS
        )
        cv2.copyTo(target, is_absorbed & is_clear, self.reference)
        self.restored()


def _is_within(picture: np.ndarray, other: np.ndarray, levels: float) -> np.ndarray:
    return reduce(np.logical_and, np.atleast_3d(abs(picture - other) < levels).transpose(2, 0, 1))


def _moved_back(picture: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, matrix, picture.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _still_valid(mask: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return cv2.warpAffine(mask, matrix, mask.shape[::-1], flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)
