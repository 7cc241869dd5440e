"""A quick look that spares most frames of a quiet scene the search for motion and light."""

import numpy as np

from qos.frontend.thumbnail import CELL
from subtractors.lanes.jit import kernel
from subtractors.lanes.memory import load
from subtractors.lanes.ops import sub_sat, total
from subtractors.lanes.planes import MARGIN
from subtractors.lanes.vector import LANES

# In a stretch of a row, on average; and the share of such stretches.
_CHANGED_LEVELS, _MOST_CHANGED = 3.0, 0.2
_TILTED_LEVELS, _MOST_TILTED = 1.5, 0.3  # the same, for stretches that are brighter or darker throughout


@kernel
def looks_usual(now: np.ndarray, usual: np.ndarray, valid: np.ndarray, covered: np.ndarray) -> bool:
    """Whether two (H, W, C) thumbnails agree where they are `valid`, outside the `covered` cells."""
    height, width, channels = now.shape
    seen = changed = tilted = 0
    for y in range(0, height, 2):
        for x in range(0, width * channels - LANES + 1, LANES):
            column = (x + LANES // 2) // channels
            if valid[y, MARGIN + column] and not covered[y // CELL, column // CELL]:
                value, expected = load(now, (y, 0, x)), load(usual, (y, 0, x))
                brighter, darker = total(sub_sat(value, expected)), total(sub_sat(expected, value))
                seen += 1
                changed += brighter + darker > _CHANGED_LEVELS * LANES
                tilted += abs(brighter - darker) > _TILTED_LEVELS * LANES
    return changed < _MOST_CHANGED * seen and tilted < _MOST_TILTED * seen
