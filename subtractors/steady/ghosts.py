"""The ghost test: a blob outlined in the model, and not in the frame, is where something used to be."""

import numpy as np

from subtractors.common.blobs import AREA, Blobs
from subtractors.common.outline import measure_outlines
from subtractors.steady.learning import Memory

RESTED_UPDATES = 2  # that a blob lies still before its outline is tested
LINGERED_SECONDS = 1.2  # after which it is tested even if it does not, as a ghost on water
_RATIO = 2.0  # how much stronger its outline must be in the model than in the frame
_REACH = 3  # the blur leaves a mask's edge this far from the object's
_FAR_REACH = 10  # whoever swayed on the spot leaves a ghost only where the model always had them
_FREE = 0.8  # of its outline must border on background, or it may be part of a standing person
_FAINT_STEP = 3  # levels; no object has an outline as faint as this
_MOSTLY = 0.8


def keep_only_ghosts(still: np.ndarray, mask: np.ndarray, memory: Memory, width: int) -> bool:
    """Erase from `still`, the part of the mask that lies still, all real objects; whether a ghost is left."""
    blobs = Blobs(still, 255, width)
    if len(blobs.table) == 0:
        return False
    # The frame's slopes count as steps too, so that a quick verdict leans towards an object.
    length, free, in_model, in_frame = measure_outlines(blobs, mask, (memory.scene, memory.features), _REACH)
    # On water a single frame has steps everywhere, but its running mean has not.
    in_mean = measure_outlines(blobs, mask, (memory.scene, memory.lately), _REACH).second_step
    has_a_mean = (memory.covered > LINGERED_SECONDS / 2).view(np.uint8)
    has_lingered = blobs.sums(has_a_mean) > _MOSTLY * blobs.table[:, AREA]
    in_frame = np.where(has_lingered, np.minimum(in_frame, in_mean), in_frame)
    picture = np.ascontiguousarray(memory.features[:, : memory.scene.shape[1]])
    far = measure_outlines(blobs, mask, (memory.scene, picture), _FAR_REACH)
    is_faint = (in_frame < _FAINT_STEP * free) | (far.first_step > _RATIO * far.second_step)
    lacks_outline = (in_model > _RATIO * in_frame) | (has_lingered & is_faint)
    is_ghost = lacks_outline & (free > _FREE * length)
    blobs.paint(~is_ghost, still, 0)
    return bool(is_ghost.any())
