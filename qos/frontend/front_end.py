"""The front end of one model: it keeps a reference of the scene, and holds each frame against it."""

from typing import Any

import cv2
import numpy as np

from qos.frontend import cells, light, thumbnail
from qos.frontend.alignment import STILL, Aligner, Motion
from qos.frontend.binning import binned, side_for
from qos.frontend.fit import Fit, is_same_view, judge
from qos.frontend.glance import quiet_limits, unusual_shares
from qos.frontend.intake import Intake
from qos.frontend.palette import Palette, fitted_palette, misfit
from qos.frontend.reference import Reference
from qos.frontend.regions import region_mask
from qos.frontend.trends import Trends
from qos.frontend.view import Geometry, View
from qos.settings.schema import Settings
from subtractors import model_class
from subtractors.base import Shape
from subtractors.common.shifting import shifted, uncovered
from subtractors.lanes.planes import as_pixels, inner, padded
from subtractors.lanes.team import Team
from subtractors.state import Stateful

_MOST_SHIFT, _MOST_TURN = 0.3, 0.1  # of the half diagonal; and of zoom and roll together
_BETTER_PALETTE = 0.8  # times the misfit that the light leaves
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
    STATE = ("intake", "trends", "reference", "exposure", "motion", "quiet_limits")

    def __init__(self, settings: Settings, shape: Shape, team: Team) -> None:
        """`shape` is that of the caller's frames."""
        self.geometry, self._shape, self._team = geometry_for(settings, *shape[:2]), shape, team
        self.intake, self.trends = Intake(settings, shape.channels), Trends()
        self.reference = Reference(self.geometry, shape.channels, team)
        self.exposure, self.motion = light.neutral_exposure(), np.array(STILL, np.complex128)
        self.quiet_limits = np.zeros(2)  # of a glance; 0 while each frame needs a full look
        self._now, self._recoloured = (
            thumbnail.Thumbnail(*self.geometry.thumbnail, shape.channels) for _ in "ab"
        )
        self._target = self.reference.thumbnail  # that, or `_recoloured`: what frames are lined up with
        self._aligner = Aligner(self.geometry.centre, self.geometry.shrink, self._compare)
        self._estimator = light.LightEstimator(self._now, self.reference.thumbnail)
        self._small = np.empty(0, np.uint8)
        self._valid = self._moved_valid = padded(*self.geometry.thumbnail)
        self._compared: Motion | None = None  # by which `_now` is moved back, if it is of this frame
        self._sums, self._kinds = np.empty(0, np.float32), np.empty(self._now.cells, np.uint8)
        self.configure(settings)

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

    def start(self, scene: np.ndarray) -> None:
        """Take this picture as the scene, in the camera's present place and light."""
        self.rewind()
        self.reference.start(scene)

    def rewind(self) -> None:
        """The input starts over, so the next frame does not follow from the latest."""
        self.exposure, self.motion[:], self.trends = light.neutral_exposure(), STILL, Trends()
        self.quiet_limits[:] = 0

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
            self.trends.follow_light(self.trends.brightness, 0.0, seconds)
            view.picture = self._in_scenes_light(view.picture, None)
            return view
        self._align(view, seconds, may_recentre)
        cells.classify(self._sums, self.reference.usual, self._kinds)
        is_even = self._relight(view, seconds) if self.follows and view.examined else True
        is_calm = is_even and view.examined and view.motion == STILL and self.trends.is_calm
        self.quiet_limits[:] = quiet_limits(self._glance()) if is_calm else 0
        if view.motion != STILL and view.examined:
            self._fill_unseen(view)
        return view

    def learn(self, view: View, mask: np.ndarray | None, seconds: float) -> None:
        """Learn from the latest view. Without its mask, the scene stays as it is."""
        if view.fit.is_change or view.is_recoloured:
            return
        is_due = self.reference.is_due(seconds) and self._compared is not None
        self.reference.pass_time(seconds)
        if is_due:
            if mask is not None:
                self.reference.learn_scene(view.picture, self._now.picture, mask)
            self.reference.learn_cells(self._sums, self._kinds)

    def _is_quiet(self, seconds: float) -> bool:
        may_be = self.quiet_limits.any() and not self.reference.is_due(seconds)
        return bool(may_be and (self._glance() < self.quiet_limits).all())

    def _glance(self) -> np.ndarray:
        pictures = light.undo_exposure(self.exposure, self._small), self.reference.thumbnail.picture
        return np.array(unusual_shares(*map(as_pixels, pictures), self._valid, self.reference.covered))

    def _compare(self, motion: Motion) -> np.ndarray:
        aligned, self._moved_valid, self._compared = self._small, self._valid, motion
        if motion != STILL:
            matrix, width = motion.matrix(self.geometry.centre), self.geometry.thumbnail[1]
            aligned, self._moved_valid = _moved_back(self._small, matrix), np.zeros_like(self._valid)
            inner(self._moved_valid, width)[:] = _still_valid(self._watched_small, matrix)
        self._now.take(aligned)
        return self._now.compare(self._target, self._moved_valid)

    def _details(self) -> tuple[np.ndarray, np.ndarray]:
        self._now.take(self._small)
        self._compared, watched = None, self._watched_small != 0
        usual, now = (inner(t.detail, t.width) * watched for t in (self._target, self._now))
        return usual, now

    def _align(self, view: View, seconds: float, may_recentre: bool) -> None:
        motion, radius = Motion(*self.motion.tolist()) if self._aligns else STILL, self._aligner.radius
        if self.trends.recoloured_seconds:  # another palette hides the texture too
            self._compare(motion)
            self._target = self._recoloured if self._fit_palette() else self._target
        if self._aligns:
            usual_match = float(self.reference.usual[..., 0].sum())
            motion, self._sums = self._aligner.follow(motion, usual_match, self._details)
        if abs(motion.shift) > _MOST_SHIFT * radius or abs(motion.turn - 1) > _MOST_TURN:
            motion, view.fit, view.examined = STILL, Fit.CHANGED, 0.0
        else:
            view.is_abrupt = self.trends.follow_camera(motion, radius, seconds) and self.follows
            if may_recentre and motion != STILL and self.trends.has_come_to_rest(radius):
                motion = self._recentre(view, motion)
        if self._compared != motion or self._target is self._recoloured:
            self._target = self.reference.thumbnail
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
        cv2.copyTo(shifted(self.reference.scene, dy, dx, 1), ~uncovered(self.geometry.grid, dy, dx), scene)
        cell, usual = thumbnail.CELL * self.geometry.shrink, self.reference.usual
        usual[:] = _moved_back(usual, np.array([[1, 0, -dx / cell], [0, 1, -dy / cell]]))
        self.reference.set_scene(scene)
        self.trends.place[:], self._compared, view.recentred = motion, None, (dy, dx)
        return motion

    def _in_scenes_light(self, picture: np.ndarray, field: np.ndarray | None) -> np.ndarray:
        scene, side = self.reference.scene, self.geometry.shrink
        return light.undo(self.exposure, field, picture, scene, side, self._team)

    def _relight(self, view: View, seconds: float) -> bool:
        """Whether the exposure was all that had to be undone."""
        reference, aligned = self.reference, view.picture
        found = self._estimator.estimate(
            self.exposure, self._sums, self._kinds, reference.covered, self._moved_valid
        )
        view.fit = judge(self._sums, self._kinds, reference.landmarks, found)
        if not view.fit.is_change:
            self.exposure = found.exposure
            view.picture = self._in_scenes_light(aligned, found.field)
        if view.fit.is_change or found.is_off_colour:
            self._recolour(view, aligned)
        if view.fit.is_change and not view.is_recoloured:
            view.examined = 0.0
            return False
        view.is_lamp_switched = (
            self.trends.is_lamp(found.brightness, found.unevenness) and not view.is_recoloured
        )
        view.is_abrupt |= self.trends.follow_light(found.brightness, found.unevenness, seconds)
        view.is_abrupt |= self.trends.follow_colours(view.is_recoloured, view.fit.is_change, seconds)
        view.fit = Fit.STRAINED if self.trends.is_strained else Fit.GOOD
        return found.field is None and not view.is_recoloured

    def _fit_palette(self) -> Palette | None:
        """Also gives `_recoloured` the reference in its colours."""
        usual = self.reference.thumbnail.picture
        if palette := fitted_palette(usual, self._now.picture, inner(self._moved_valid, self._now.width)):
            self._recoloured.take(palette(usual))
        return palette

    def _recolour(self, view: View, aligned: np.ndarray) -> None:
        """Undo a change of palette in place of the light, if that explains the frame better."""
        if not (palette := self._fit_palette()):
            return
        if view.fit.is_change:
            sums = self._now.compare(self._recoloured, self._moved_valid)
            view.is_recoloured = is_same_view(sums, self._kinds, self.reference.landmarks)
        else:
            relit, watched = (
                binned(view.picture, self.geometry.shrink, self._team),
                inner(self._moved_valid, self._now.width),
            )
            view.is_recoloured = palette.misfit < _BETTER_PALETTE * misfit(
                self.reference.thumbnail.picture, relit, watched
            )
        if view.is_recoloured:
            view.picture = palette.undo(aligned, self.reference.scene)

    def _fill_unseen(self, view: View) -> None:
        """What has moved out of view is shown to the model as it was last seen."""
        matrix, everywhere = self.geometry.matrix(view.motion), np.full(self.geometry.grid, 255, np.uint8)
        in_view = _still_valid(everywhere, matrix)
        view.picture = cv2.copyTo(self.reference.scene, ~in_view, view.picture)
        view.valid = in_view if self.watched is None else _still_valid(self.watched, matrix)
        watched = everywhere.size if self.watched is None else cv2.countNonZero(self.watched)
        # A zoomed frame has more or fewer pixels than the model's that it shows.
        view.examined *= min(cv2.countNonZero(view.valid) * abs(view.motion.turn) ** 2 / max(watched, 1), 1.0)


def _moved_back(picture: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, matrix, picture.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _still_valid(mask: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return cv2.warpAffine(mask, matrix, mask.shape[::-1], flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)
