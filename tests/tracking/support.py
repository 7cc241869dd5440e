"""Stories told in boxes, without a subtractor."""

import numpy as np

from qos.result import Result, WarmupReport
from qos.settings.output import MotionSettings
from qos.tracking.finder import EventFinder
from qos.tracking.tracker import Tracker

VIEW = (640, 360)


def play(boxes_at, seconds, fps=25, scale=1, gaps=(), **motion):
    """The results of masks with the boxes (x, y, width, height) that `boxes_at(time)` gives.

    No frames come during the `gaps`, which are (start, end).
    """
    tracker, finder, settings = Tracker(), EventFinder(), MotionSettings(**motion)
    view = round(VIEW[0] * scale), round(VIEW[1] * scale)
    results, blank, gap_since = [], np.zeros(view[::-1], np.uint8), None
    for index in range(round(seconds * fps)):
        time, mask = index / fps, blank.copy()
        if any(start < time < end for start, end in gaps):
            gap_since = results[-1].time
            continue
        for x, y, width, height in boxes_at(time):
            left, top, right, bottom = (max(round(v * scale), 0) for v in (x, y, x + width, y + height))
            mask[top:bottom, left:right] = 255
        result = Result(mask, "ready", index + 1, time, "vibe", WarmupReport("none"), min_area=25)
        result.objects = tracker.update(result.blobs, view, time, settings)
        result.events, gap_since = tuple(finder.update(result, gap_since, settings)), None
        result.mask = blank  # to keep a long story small
        results.append(result)
    results[-1].events += tuple(finder.finish())
    return results


def events_of(results):
    return [event for result in results for event in result.events]


def ids_of(results):
    return {each.id for result in results for each in result.objects}


def walker(start, end, x=20, speed=60, y=150, size=(30, 80)):
    return lambda time: [(x + speed * (time - start), y, *size)] if start <= time < end else []


def together(*stories):
    return lambda time: [box for story in stories for box in story(time)]


def rain(drops, seed=0, start=0):
    """So many streaks in a frame, each at a place of its own."""
    rng = np.random.default_rng(seed)

    def streaks(time):
        count = rng.poisson(drops) if time >= start else 0
        return rng.uniform((0, 0, 2, 20), (*VIEW, 6, 70), (count, 4)).tolist()

    return streaks
