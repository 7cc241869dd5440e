"""The ghost test: a blob outlined in the model, and not in the frame, is where something used to be."""

import numpy as np

from subtractors.common.blobs import Blobs
from subtractors.common.outline import measure_outlines
from subtractors.steady.learning import Memory

RESTED_UPDATES = 2  # that a blob lies still before its outline is tested
LINGERED_SECONDS = 1.2  # after which it is tested even if it does not, as a ghost on water
_RATIO = 2.0  # how much stronger its outline must be in the model than in the frame
_REACH = 3  # the blur leaves a mask's edge this far from the object's
_FREE = 0.8  # of its outline must border on background, or it may be part of a standing person


def keep_only_ghosts(still: np.ndarray, mask: np.ndarray, memory: Memory, width: int) -> bool:
    """Erase from `still`, the part of the mask that lies still, all real objects; whether a ghost is left."""
    blobs = Blobs(still, 255, width)
    if len(blobs.table) == 0:
        return False
    length, free, in_model, in_frame = measure_outlines(blobs, mask, (memory.scene, memory.features), _REACH)
    is_ghost = (in_model > _RATIO * in_frame) & (free > _FREE * length)
    blobs.paint(~is_ghost, still, 0)
    return bool(is_ghost.any())
