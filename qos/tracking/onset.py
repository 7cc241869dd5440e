"""When an object starts to count as motion."""

import math
from collections.abc import Sequence

from qos.settings.output import MotionSettings
from qos.tracking.clutter import Clutter, Crowding
from qos.tracking.track import Track

# Motion is dated back to when the object stirred, but by no more than the longer of these.
LEAD_SECONDS, LEAD_FRAMES = 2.0, 6

_COINCIDENCES = 1e-5  # a second: how often strays may line up as well as a track that is believed
_HINDSIGHT = 7.0  # a fit is measured after the fact, so a stray has about so many ways to look as good
# The way that an object must go, in its own sizes; so much more amid `_CLUTTERED` strays a second.
_WAY, _WAY_IN_CLUTTER, _CLUTTERED = 0.3, 2.0, 2.0
# The size that counts, in diagonals of the view. A speck's own is within the wobble of a leaf.
_SMALLEST, _LARGEST = 0.045, 0.12
# What comes nearer or emerges moves only one edge, which must go so many times as far, in so many steps.
_GROWTH, _GROWTH_STEPS = 2.0, 4
# What turns up and stays, as in a time lapse, must be sizeable, in a calm place, and alone.
_SIZEABLE, _STAY_SECONDS = 0.04, 0.3  # diagonals of the view; seconds
_CALM, _ALONE = 0.1, 1.2  # as `Crowding.nearby` and `Crowding.company`
# Where frames are `_STAY_SECONDS` apart, traffic can be too fast to follow. Its size must speak for it.
_LARGE = 0.07  # diagonals of the view
_UNFORESEEN = 0.03  # a `Track.fit` that is no better than a guess


class Onset:
    def __init__(self, clutter: Clutter, diagonal: float, began: float) -> None:
        """`began` is the time of the first frame. What is in that one has not turned up."""
        self._clutter, self._diagonal, self._began = clutter, diagonal, began
        self._passing_frames = 0  # in a row, each with something large in a new place

    def judge(self, tracks: Sequence[Track], interval: float, settings: MotionSettings) -> None:
        """Let those of a frame's tracks set off that have earned it. `interval` is since the last frame."""
        lead = max(LEAD_SECONDS, (LEAD_FRAMES - 1) * interval)
        self._judge_passing(tracks, interval, lead, settings)
        candidates = [  # few get so far that the clutter must be looked at
            track
            for track in tracks
            if track.progress.moving_since is None
            and track.sightings >= settings.min_frames
            and round(track.seen - track.progress.began + interval, 3) >= settings.min_seconds
            and (_has_gone(track, self._way(track, 0.0)) or self._has_turned_up(track, lead))
        ]
        for track, crowding in zip(candidates, self._clutter.around(candidates, interval), strict=True):
            if not (track.is_real or _is_no_coincidence(track, crowding, interval)):
                continue
            way, is_lone = self._way(track, crowding.nearby), crowding.company < _ALONE
            if _has_gone(track, way):
                self._clutter.acquit(track)  # not so what only turns up, or a blinking lamp would, each time
            elif not (is_lone and crowding.nearby < _CALM and self._has_turned_up(track, lead)):
                continue
            track.is_real = True
            track.progress.set_off(max(track.progress.began, track.seen - lead), way)

    def _judge_passing(
        self, tracks: Sequence[Track], interval: float, lead: float, settings: MotionSettings
    ) -> None:
        passing = [
            track
            for track in (tracks if interval >= _STAY_SECONDS else ())
            if track.size >= _LARGE * self._diagonal and track.fit > _UNFORESEEN
        ]
        self._passing_frames = frames = self._passing_frames + 1 if passing else 0
        if frames >= settings.min_frames and frames * interval >= settings.min_seconds:
            for track in passing:
                if track.progress.moving_since is None:
                    track.is_real = True
                    since = track.seen - min((frames - 1) * interval, lead)
                    track.progress.set_off(since, self._way(track, 0.0))

    def _way(self, track: Track, nearby: float) -> float:
        size = min(max(track.size, _SMALLEST * self._diagonal), _LARGEST * self._diagonal)
        return size * (_WAY + _WAY_IN_CLUTTER * min(nearby / _CLUTTERED, 1.0))

    def _has_turned_up(self, track: Track, lead: float) -> bool:
        return (
            not track.is_real
            and track.born > self._began
            and track.size >= _SIZEABLE * self._diagonal
            and _STAY_SECONDS <= track.seen - track.born <= lead
        )


def _has_gone(track: Track, way: float) -> bool:
    progress = track.progress
    return progress.is_fresh and (
        progress.travel >= way or (progress.steps >= _GROWTH_STEPS and progress.growth >= _GROWTH * way)
    )


def _is_no_coincidence(track: Track, crowding: Crowding, interval: float) -> bool:
    """Strays line up as well when there is one to start from, and one that fits for each later sighting."""
    log_odds = track.fits * math.log(_HINDSIGHT * crowding.density) + track.log_fits
    log_rate = math.log(crowding.density / interval) + log_odds
    return log_rate < math.log(_COINCIDENCES)
