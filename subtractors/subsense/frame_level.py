"""Frame-level analysis: a drastic change of the whole picture refreshes the model and hastens updates."""

import numpy as np

from subtractors.common.chance import neighbour, pick, roll
from subtractors.common.slots import write
from subtractors.lanes.jit import kernel
from subtractors.lanes.memory import load, scratch, store
from subtractors.lanes.ops import u16
from subtractors.lanes.planes import MARGIN, blocks, inside, nearest_row
from subtractors.lanes.thread_pool import Share, ThreadPool, rows
from subtractors.state import Stateful

_CELL = 8
_ARMED_FRAMES, _COOL_DOWN = 1000, 25
_HASTEN, _RESET, _REARM = 7, 15, 30  # levels of change


@kernel
def _track_cells(
    share: Share, features: np.ndarray, means: np.ndarray, change: np.ndarray, rates: tuple[float, float]
) -> None:
    """Keep a long and a short running mean of each cell, and sum their differences along each row."""
    columns, (_, cells, channels, _) = scratch(np.uint16), means.shape
    for y in rows(share):
        for channel in range(channels):
            for x in blocks(cells * _CELL):
                column = u16(0)
                for dy in range(_CELL):
                    column += u16(load(features, (y * _CELL + dy, channel, x)))
                store(columns, (channel, x), column)
        change[y] = 0
        for cell in range(cells):
            largest = np.float32(0)
            for channel in range(channels):
                area_sum, mean = 0, means[y, cell, channel]
                for dx in range(_CELL):
                    area_sum += columns[channel, MARGIN + cell * _CELL + dx]
                for term in range(2):
                    mean[term] += np.float32(rates[term]) * (np.float32(area_sum / _CELL**2) - mean[term])
                largest = max(largest, abs(mean[0] - mean[1]))
            change[y] += int(largest if channels == 3 else largest / 2)


@kernel
def refresh(
    share: Share,
    samples: np.ndarray,
    features: np.ndarray,
    final: np.ndarray,
    offsets: np.ndarray,
    key: int,
    width: int,
) -> None:
    """Redraw a tenth of the slots from the frame, where both pixel and neighbour are background."""
    height, count = samples.shape[:2]
    for y in rows(share):
        for turn in range(max(count // 10, 1)):
            slot = samples[y, (pick(roll(key, -1), count) + turn) % count]
            for x in blocks(width):
                dy, dx = neighbour(roll(roll(key, y * count + turn), x), offsets)
                source_y = nearest_row(y + dy, height)
                clear = (load(final, (y, x)) | load(final, (source_y, x + dx))) == 0
                write(slot, x, features[source_y], x + dx, clear & inside(x + dx, width))


class FrameLevel(Stateful):
    STATE = ("cell_means", "armed", "armed_for", "cool_down", "period_min", "period_max")

    def __init__(self, height: int, width: int, channels: int, thread_pool: ThreadPool) -> None:
        self.is_on = height * width >= 320 * 240 and min(height, width) >= _CELL
        self.cell_means = np.zeros((height // _CELL, width // _CELL, channels, 2), np.float32)
        self._change, self._thread_pool = np.zeros(height // _CELL, np.int64), thread_pool
        self.restart()

    def restart(self) -> None:
        self.armed, self.armed_for, self.cool_down = True, 0, 0
        self.period_min, self.period_max = (2, 256) if self.is_on else (4, 512)

    def calls_for_reset(self, features: np.ndarray, rates: tuple[float, float]) -> bool:
        if not self.is_on:
            return False
        self._thread_pool.run(_track_cells, len(self._change), features, self.cell_means, self._change, rates)
        change = int(self._change.sum()) / self.cell_means[:, :, 0, 0].size
        reset = self.armed and self.armed_for <= _ARMED_FRAMES and change >= _RESET and self.cool_down == 0
        if reset:
            self.armed_for, self.cool_down = 0, _COOL_DOWN
        elif self.armed:
            self.armed, self.armed_for = self.armed_for <= _ARMED_FRAMES, self.armed_for + 1
        elif change >= _REARM:
            self.armed, self.armed_for = True, 0
        self.period_min, self.period_max = (
            (1, max(1, 256 >> int(change / 2))) if change >= _HASTEN else (2, 256)
        )
        self.cool_down = max(self.cool_down - 1, 0)
        return reset
