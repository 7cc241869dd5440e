"""Compiling ahead: a toy run that reaches every kernel, so that no live frame has to wait for one."""

import numpy as np

from qos.frontend.binning import binned
from qos.frontend.edges import enlarged
from qos.segmenter.engine import Engine
from qos.settings.keys import KEYS
from qos.settings.load import with_changes
from qos.settings.schema import Settings
from subtractors import model_class
from subtractors.common.blobs import Blobs
from subtractors.common.outline import as_planes, measure_outlines
from subtractors.lanes.jit import is_cached
from subtractors.lanes.team import Team

_WARMUP_KERNELS = {
    "none": (),
    "paper": ("qos.warmup.paper",),
    "robust": (),
}
# What a run in any mode can reach, since a scene change is recovered from as in mode `robust`.
_SHARED_KERNELS = ("qos.frontend", "qos.warmup.convergence", "subtractors.common.outline")
_BOX = np.s_[14:34, 14:34]
_SECONDS = 0.2


def is_compiled(settings: Settings) -> bool:
    method = model_class(settings.method).__module__.rpartition(".")[0]
    return all(map(is_cached, (method, *_SHARED_KERNELS, *_WARMUP_KERNELS[settings.warmup.mode])))


def rehearse(settings: Settings) -> None:
    warmup = {"mode": settings.warmup.mode, "max_frames": 2}
    samples = f"{settings.method}.samples"
    keys = {"method": settings.method, samples: max(KEYS[samples].minimum or 0, 2), "scene.follow": "always"}
    toy = with_changes(None, keys | {"warmup": warmup})
    ripples = np.sin(np.arange(64) / 3)
    gray = (110 + 25 * (ripples[:48, None] + ripples)).astype(np.uint8)
    for scene in (np.dstack([gray, gray + 20, gray - 20]), gray):
        _act_out(toy, scene)


def _act_out(settings: Settings, scene: np.ndarray) -> None:
    """A box is learned and leaves a ghost; then the camera shakes, bands roll in and the view changes."""
    with_box, banded, team = scene.copy(), scene.copy(), Team(1)
    with_box[_BOX] = 255
    banded[:24] = scene[:24] - scene[:24] // 4
    engine = Engine(team)
    for frame in [with_box] * 2 + [scene] * 30 + [np.roll(scene, 1, axis=1), banded] + [~scene] * 6:
        mask = engine.step(settings, frame, _SECONDS).detection.mask
    assert engine.settled is not None
    engine.settled.model.rehearse()
    blobs, planes = Blobs(mask), as_planes(scene)  # as the search for the empty scene uses them
    measure_outlines(blobs, mask, (planes, planes), 1)
    blobs.paint(blobs.sums(mask) > 0, mask, 0)
    small = binned(scene, 2, team)
    Blobs(enlarged(binned(mask, 2, team), scene, small, 2, team))
