"""Mode `paper`: a pixel's samples are drawn evenly from those it retained before it converged."""

from typing import NamedTuple

import numpy as np

from qos.settings.segmenting import WarmupSettings
from qos.warmup.base import ConvergingWarmup, Work
from subtractors.base import Subtractor
from subtractors.common.chance import pick, roll, uniform
from subtractors.common.slots import NO_SLOT
from subtractors.lanes.jit import kernel
from subtractors.lanes.memory import load, store
from subtractors.lanes.ops import f32, u8, where
from subtractors.lanes.planes import blocks, inner, padded
from subtractors.lanes.thread_pool import Share, rows


class _Draw(NamedTuple):
    slots: int
    frames: int
    key: int
    width: int


@kernel
def _choose_slots(
    share: Share, count: np.ndarray, retained: np.ndarray, targets: np.ndarray, draw: _Draw
) -> None:
    """Reservoir sampling. Until a pixel retains a sample, its reservoir holds the unpurified ones."""
    for y in rows(share):
        dice = roll(roll(draw.key, draw.frames), y)
        for x in blocks(draw.width):
            unpurified = load(count, (y, x)) == 0
            offered = unpurified | (load(retained, (y, x)) != 0)
            number = where(unpurified, draw.frames, load(count, (y, x)))
            drawn = where(f32(number) * uniform(dice) < draw.slots, pick(dice, draw.slots), NO_SLOT)
            store(
                targets, (y, x), where(offered, where(number <= draw.slots, u8(number - 1), drawn), NO_SLOT)
            )


class PaperWarmup(ConvergingWarmup):
    def __init__(self, settings: WarmupSettings, model: Subtractor, modelled: np.ndarray) -> None:
        super().__init__(settings, model, modelled)
        self._targets = padded(*modelled.shape)

    def feed(self, frame: np.ndarray) -> None:
        super().feed(frame)
        model, (height, width) = self.model, frame.shape[:2]
        draw = _Draw(model.settings.samples, self.frames, ~model.key, width)
        model.thread_pool.run(
            _choose_slots, height, self.convergence.count, self.convergence.retained, self._targets, draw
        )
        model.collect(frame, inner(self._targets, width))

    def seed(self, latest: np.ndarray, is_final: bool = True) -> Work:
        count = inner(self.convergence.count, latest.shape[1])
        held = np.minimum(np.where(count > 0, count, self.frames), self.model.settings.samples)
        del self.convergence  # before the rest of the model's memory is touched, to keep the peak down
        self.model.seed(held.astype(np.uint8), latest)
        yield 0
