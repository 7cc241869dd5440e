"""The phases of a segmenter, and what moves it between them.

There is at most one *settled* model, whose warm-up is over, and one *learner*, which is warming up another.
"""

from enum import Enum


class Phase(Enum):
    WARMING_UP = "warming_up"  # only a learner; its masks are provisional
    READY = "ready"  # only a settled model
    RELEARNING = "relearning"  # the settled model gives the masks while a learner works
    CHANGING = "changing"  # the settled model no longer fits, and the learner has no masks yet
    RECOVERING = "recovering"  # the learner gives the masks; the settled model waits for its view to return


class Signal(Enum):
    FITS = "fits"  # the settled model suits this frame
    MISFITS = "misfits"
    RELEARN = "relearn"  # the user asks for it, or the settled model is strained
    SEEDED = "seeded"  # the learner has masks
    UNSEEDED = "unseeded"  # it has none, perhaps because it has started over
    CONVERGED = "converged"  # its model becomes the settled one
    RESIZED = "resized"


_TRANSITIONS = {
    (Phase.WARMING_UP, Signal.CONVERGED): Phase.READY,
    (Phase.READY, Signal.RELEARN): Phase.RELEARNING,
    (Phase.READY, Signal.MISFITS): Phase.CHANGING,
    (Phase.RELEARNING, Signal.MISFITS): Phase.CHANGING,
    (Phase.RELEARNING, Signal.CONVERGED): Phase.READY,
    (Phase.CHANGING, Signal.FITS): Phase.READY,
    (Phase.CHANGING, Signal.SEEDED): Phase.RECOVERING,
    (Phase.CHANGING, Signal.CONVERGED): Phase.READY,
    (Phase.RECOVERING, Signal.FITS): Phase.READY,
    (Phase.RECOVERING, Signal.UNSEEDED): Phase.CHANGING,
    (Phase.RECOVERING, Signal.CONVERGED): Phase.READY,
}


def next_phase(phase: Phase, signal: Signal) -> Phase:
    return Phase.WARMING_UP if signal is Signal.RESIZED else _TRANSITIONS.get((phase, signal), phase)
