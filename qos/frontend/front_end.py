"""The front end of one model: it keeps a reference of the scene, and holds each frame against it."""

from functools import partial
from typing import Any

import cv2
import numpy as np

from qos.frontend import cells, light, relighting, thumbnail
from qos.frontend.alignment import STILL, Aligner, Motion, moved_back, still_valid
from qos.frontend.binning import binned, binned_planes, side_for
from qos.frontend.comparison import Comparison
from qos.frontend.fit import Fit, has_changed
from qos.frontend.glance import quiet_limits, unusual_shares
from qos.frontend.intake import Intake
from qos.frontend.prepared import Geometry, PreparedFrame
from qos.frontend.recolouring import Recolouring
from qos.frontend.reference import Reference
from qos.frontend.regions import region_mask
from qos.frontend.trends import Trends
from qos.settings.schema import Settings
from qos.yuv import Pixels, YuvFrame, image_of
from subtractors import model_class
from subtractors.base import Shape
from subtractors.common.shifting import shifted, uncovered
from subtractors.lanes.planes import as_pixels
from subtractors.lanes.thread_pool import ThreadPool
from subtractors.state import Stateful

_MOST_SHIFT, _MOST_TURN = 0.3, 0.1  # of the half diagonal; and of zoom and roll together


def geometry_for(settings: Settings, height: int, width: int) -> Geometry:
    scaled = Intake(settings).size(height, width)
    side = model_class(settings.method).binning(settings.method_settings, *scaled)
    grid = scaled[0] // side, scaled[1] // side
    return Geometry((height, width), grid, side, side_for(*grid, thumbnail.PIXELS))


def takes_planes(settings: Settings, height: int, width: int) -> bool:
    """Whether a `YuvFrame` is binned as it is, so that only the small picture becomes BGR."""
    return (
        settings.scale == 1
        and model_class(settings.method).binning(settings.method_settings, height, width) > 1
    )


def follows_scene(settings: Settings) -> bool:
    as_published = settings.warmup.mode == "none" and model_class(settings.method).PUBLISHED
    return {"auto": not as_published, "always": True, "never": False}[settings.scene.follow]


class FrontEnd(Stateful):
    STATE = ("intake", "trends", "reference", "recolouring", "exposure", "motion", "quiet_limits")

    def __init__(self, settings: Settings, shape: Shape, thread_pool: ThreadPool) -> None:
        """`shape` is that of the caller's frames."""
        self.geometry, self._shape, self._thread_pool = geometry_for(settings, *shape[:2]), shape, thread_pool
        self.intake = Intake(settings, shape.channels)
        self._takes_planes = shape.channels == 3 and takes_planes(settings, *shape[:2])
        self.reference = Reference(self.geometry, shape.channels, thread_pool)
        self._comparison = Comparison(self.geometry, shape.channels)
        self.recolouring = Recolouring(self._comparison, self.reference, shape.channels)
        self._aligner = Aligner(self.geometry.centre, self.geometry.shrink)
        self._estimator = light.LightEstimator(self._comparison.now, self.reference.thumbnail)
        self._sums, self._kinds = np.empty(0, np.float32), np.empty_like(self.reference.covered)
        self.rewind()
        self.configure(settings)

    def __reduce__(self) -> tuple[Any, ...]:
        return FrontEnd, (self._settings, self._shape, self._thread_pool), self.state()

    def __setstate__(self, state: dict[str, np.ndarray]) -> None:
        self.restore(state)

    def configure(self, settings: Settings) -> None:
        self._settings, self.follows = settings, follows_scene(settings)
        self._aligns = getattr(settings.method_settings, "shake", self.follows)
        self._negligible_light = model_class(settings.method).NEGLIGIBLE_LIGHT
        self.intake.fixed_range = settings.input.range
        self._region = self.watched = None  # at the source's size, and on the grid
        if settings.regions.include or settings.regions.exclude:
            self._region = region_mask(settings.regions, *self.geometry.source)
            self.watched = cv2.resize(self._region, self.geometry.grid[::-1], interpolation=cv2.INTER_AREA)
            self.watched[self.watched != 0] = 255
        self._comparison.watch(self._region)

    def start(self, scene: np.ndarray) -> None:
        """Take this picture as the scene, in the camera's present place and light."""
        self.rewind()
        self.reference.start(scene)

    def rewind(self) -> None:
        """The input starts over, so the next frame does not follow from the latest."""
        self.exposure, self.motion = light.neutral_exposure(), np.array(STILL, np.complex128)
        self.trends = Trends(self._kinds.shape)
        self.quiet_limits = np.zeros(2)  # of a glance; 0 while each frame needs a full look

    def departure(self, motion: Motion) -> float:
        """How far a motion takes the view, as a share of the half diagonal."""
        return motion.distance(STILL, self._aligner.radius) / self._aligner.radius

    def plain(self, frame: Pixels, seconds: float = 0) -> PreparedFrame:
        """The frame on the grid, as the camera gave it."""
        side = self.geometry.binning
        if isinstance(frame, YuvFrame) and self._takes_planes:
            picture, luma = binned_planes(frame, side, self._thread_pool)
            guide = frame.luma, luma
        else:
            scaled = self.intake(image_of(frame), seconds, self.watched)
            picture = binned(scaled, side, self._thread_pool)
            guide = scaled, picture
        return PreparedFrame(picture, picture, picture, guide, self.geometry, self._region, self.watched)

    def __call__(self, frame: Pixels, seconds: float, may_recentre: bool = False) -> PreparedFrame:
        """The frame, which came `seconds` after the last, lined up with the scene and in its light."""
        prepared = self.plain(frame, seconds if self.follows else 0)
        if not (self.follows or self._aligns):
            return prepared
        self._comparison.take(self._small(prepared.picture).copy())  # which may still be the caller's frame
        if self._is_quiet(seconds):
            self.trends.follow_camera(STILL, self._aligner.radius, seconds)
            self.trends.follow_light(self.trends.brightness, None, seconds)
            prepared.picture = self._in_scenes_light(prepared.picture, None)
            return prepared
        self._align(prepared, seconds)
        field = self._relight(prepared, seconds) if self.follows and prepared.examined else None
        is_plain = prepared.examined and not prepared.is_recoloured
        is_calm = is_plain and field is None and prepared.motion == STILL and self.trends.is_calm
        self.quiet_limits[:] = quiet_limits(self._glance()) if is_calm else 0
        if may_recentre and is_plain and self.trends.has_come_to_rest(self._aligner.radius):
            self._recentre(prepared, field)
        if prepared.motion != STILL and prepared.examined:
            self._fill_unseen(prepared)
        return prepared

    def learn(self, prepared: PreparedFrame, mask: np.ndarray | None, seconds: float) -> None:
        """Learn from the latest frame. Without its mask, the scene stays as it is."""
        if prepared.fit is Fit.CHANGED or prepared.is_recoloured:
            return
        is_due = (
            self.reference.is_due(seconds) and self._comparison.motion is not None and not prepared.recentred
        )
        self.reference.pass_time(seconds)
        if is_due:
            if mask is not None:
                self.reference.learn_scene(prepared.picture, self._comparison.now.picture, mask)
            self.reference.learn_cells(self._sums, self._kinds)

    def _small(self, picture: np.ndarray) -> np.ndarray:
        return binned(picture, self.geometry.shrink, self._thread_pool)

    def _is_quiet(self, seconds: float) -> bool:
        may_be = self.quiet_limits.any() and not self.reference.is_due(seconds)
        return bool(may_be and np.less(self._glance(), self.quiet_limits).all())

    def _glance(self) -> tuple[float, float]:
        """With the latest exposure undone."""
        comparison, reference = self._comparison, self.reference
        pictures = as_pixels(comparison.small), as_pixels(reference.thumbnail.picture)
        correction = relighting.for_each_value(self.exposure, comparison.small)
        return unusual_shares(*pictures, correction, comparison.watched, reference.covered)

    def _align(self, prepared: PreparedFrame, seconds: float) -> None:
        comparison, reference, radius = self._comparison, self.reference, self._aligner.radius
        motion, sums = STILL, None
        if self._aligns:
            # Another palette hides the texture too.
            target = (self.recolouring if self.trends.recoloured_seconds else reference).thumbnail
            motion, sums = self._aligner.follow(
                Motion(*self.motion.tolist()),
                float(reference.usual[..., 0].sum()),
                partial(comparison.sums, target),
                partial(comparison.details, target),
            )
        if abs(motion.shift) > _MOST_SHIFT * radius or abs(motion.turn - 1) > _MOST_TURN:
            motion, prepared.fit, prepared.examined = STILL, Fit.CHANGED, 0.0
        else:
            prepared.is_abrupt = self.trends.follow_camera(motion, radius, seconds) and self.follows
        if sums is None or comparison.motion != motion or self.trends.recoloured_seconds:
            sums = comparison.sums(reference.thumbnail, motion)
        self._sums = sums
        cells.classify(sums, reference.usual, self._kinds)
        self.motion[:] = prepared.motion = motion
        if motion != STILL:
            prepared.picture = prepared.aligned = moved_back(prepared.binned, self.geometry.matrix(motion))

    def _relight(self, prepared: PreparedFrame, seconds: float) -> np.ndarray | None:
        """Gives the field of gains, if more than the exposure had to be undone."""
        reference, trends = self.reference, self.trends
        found = self._estimator.estimate(
            self.exposure, self._sums, self._kinds, reference.covered, self._comparison.valid
        )
        is_changed = has_changed(self._sums, self._kinds, reference.landmarks, found)
        if not is_changed:
            self.exposure = found.exposure
            prepared.picture = self._in_scenes_light(prepared.aligned, found.field)
        if (is_changed or found.is_off_colour) and (
            palette := self.recolouring.palette(
                None if is_changed else self._small(prepared.picture), self._kinds
            )
        ):
            prepared.picture, prepared.is_recoloured = palette.undo(prepared.aligned, reference.scene), True
        elif is_changed:
            prepared.fit, prepared.examined = Fit.CHANGED, 0.0
            return None
        prepared.is_lamp_switched = trends.is_lamp(found.pattern) and not prepared.is_recoloured
        brightness = trends.brightness if is_changed else found.brightness  # no light explains such a frame
        prepared.is_abrupt |= trends.follow_light(brightness, found.pattern, seconds)
        prepared.is_abrupt |= trends.follow_colours(prepared.is_recoloured, is_changed, seconds)
        prepared.fit = Fit.STRAINED if trends.is_strained else Fit.GOOD
        return found.field

    def _in_scenes_light(self, picture: np.ndarray, field: np.ndarray | None) -> np.ndarray:
        if field is None and relighting.strength(self.exposure) < self._negligible_light:
            return picture
        scene, side = self.reference.scene, self.geometry.shrink
        return relighting.undo(self.exposure, field, picture, scene, side, self._thread_pool)

    def _recentre(self, prepared: PreparedFrame, field: np.ndarray | None) -> None:
        """Move the scene by whole pixels to where the camera rests."""
        reference, shrink = self.reference, self.geometry.shrink
        shift = prepared.motion.shift / prepared.motion.turn * shrink
        if abs(shift) < 1:
            return
        dy, dx = prepared.recentred = round(shift.imag), round(shift.real)

        def follow(plane: np.ndarray, side: int) -> np.ndarray:
            return moved_back(plane, Motion(1, -complex(dx, dy) / side).matrix(0))

        prepared.motion = prepared.motion.after(Motion(1, -complex(dx, dy) / shrink))
        self.motion[:] = self.trends.place[:] = prepared.motion
        reference.scene[:] = shifted(reference.scene, dy, dx, 1)
        reference.usual[:] = follow(reference.usual, thumbnail.CELL * shrink)
        prepared.aligned = moved_back(prepared.binned, self.geometry.matrix(prepared.motion))
        prepared.picture = self._in_scenes_light(
            prepared.aligned, None if field is None else follow(field, shrink)
        )
        reference.set_scene(
            cv2.copyTo(prepared.picture, uncovered(self.geometry.grid, dy, dx), reference.scene)
        )

    def _fill_unseen(self, prepared: PreparedFrame) -> None:
        """What has moved out of view is shown to the model as it was last seen."""
        matrix, everywhere = self.geometry.matrix(prepared.motion), np.full(self.geometry.grid, 255, np.uint8)
        in_view = still_valid(everywhere, matrix)
        prepared.picture = cv2.copyTo(self.reference.scene, ~in_view, prepared.picture)
        prepared.valid = in_view if self.watched is None else still_valid(self.watched, matrix)
        watched = everywhere.size if self.watched is None else cv2.countNonZero(self.watched)
        # A zoomed frame has more or fewer pixels than the model's that it shows.
        prepared.examined *= min(
            cv2.countNonZero(prepared.valid) * abs(prepared.motion.turn) ** 2 / max(watched, 1), 1.0
        )
