"""One pixel's way through the warm-up, for drawing."""

from typing import NamedTuple

import numpy as np

from qos.settings.segmenting import WarmupSettings
from qos.warmup.convergence import Convergence
from subtractors.lanes.planes import MARGIN
from subtractors.lanes.thread_pool import ThreadPool


class PixelTrace(NamedTuple):
    values: np.ndarray
    retained: np.ndarray  # for each value, whether NoIV-1 keeps it
    spread: np.ndarray  # for each retained sample
    bivariance: np.ndarray  # for each retained sample; NaN until the window is full
    convergent_frame: int
    converged: bool


def trace_pixel(lumas: np.ndarray, settings: WarmupSettings) -> PixelTrace:
    """Run the warm-up's own kernel on one pixel. The curves go on past its convergent frame."""
    one_pixel, thread_pool = np.ones((1, 1), np.uint8), ThreadPool(1)
    real = Convergence(settings, one_pixel, thread_pool)
    endless = Convergence(
        settings.model_copy(update={"epsilon": 0.0, "patience": 255}), one_pixel, thread_pool
    )
    retained, curves = [], []
    for frame in np.asarray(lumas, np.uint8).reshape(-1, 1, 1):
        real.feed(frame)
        endless.feed(frame)
        retained.append(bool(endless.retained[0, MARGIN]))
        if retained[-1]:
            curves.append(endless.statistics(0, 0))
    spread, bivariance = np.reshape(curves, (-1, 2)).T
    convergent_frame = real.median_convergent_frame()
    return PixelTrace(
        lumas, np.array(retained, bool), spread, bivariance, convergent_frame, real.converged == 1
    )
