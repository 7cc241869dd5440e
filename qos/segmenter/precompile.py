"""Compiling ahead: a toy run that reaches every kernel, so that no live frame has to wait for one."""

import os
import threading
from contextlib import closing, suppress
from subprocess import PIPE

import numpy as np

from qos.child import Child, ChildError
from qos.frontend.binning import binned
from qos.frontend.colours import as_bgr
from qos.frontend.edges import enlarged
from qos.segmenter.engine import Engine
from qos.settings.keys import KEYS
from qos.settings.load import with_changes
from qos.settings.schema import Settings
from qos.warmup.sightings import points_of, sightings
from subtractors import model_class
from subtractors.common.blobs import Blobs
from subtractors.common.outline import as_planes, measure_outlines
from subtractors.lanes.jit import can_cache, is_cached
from subtractors.lanes.thread_pool import ThreadPool
from subtractors.lanes.vector import LANES

_WARMUP_KERNELS = {"paper": ("qos.warmup.paper",)}
_WITHOUT_KERNELS = "mog2"
# What a run in any mode can reach, since a scene change is recovered from as in mode `robust`.
_SHARED_KERNELS = (
    "qos.frontend",
    "qos.warmup.convergence",
    "qos.warmup.sightings",
    "subtractors.common.outline",
)
_BOX = np.s_[14:34, 14:34]
_SECONDS = 0.2


def is_compiled(settings: Settings) -> bool:
    kernels = (_package_of(settings.method), *_SHARED_KERNELS, *_WARMUP_KERNELS.get(settings.warmup.mode, ()))
    return all(map(is_cached, kernels))


def precompile(settings: Settings) -> None:
    method, mode = settings.method, settings.warmup.mode
    is_first_ever = not (is_cached(_package_of(method)) or is_cached("qos.frontend"))
    if is_first_ever and can_cache() and ThreadPool(settings.threads).threads > 1:
        # Numba compiles on one thread. The method and the front end take about equally long.
        with closing(
            Child("qos.segmenter.precompile_helper", threading.Event(), PIPE, dict(os.environ))
        ) as helper:
            helper.send(_toy(method, "none", follows=False))
            _reach_the_rest()  # first, so that the helper finds the blobs' kernels cached
            run_toy(_toy(_WITHOUT_KERNELS, mode, follows=True))
            with suppress(ChildError):  # whatever it has not done is done below
                list(helper.messages())
    run_toy(_toy(method, mode, follows=True))
    _reach_the_rest()


def _package_of(method: str) -> str:
    return model_class(method).__module__.rpartition(".")[0]


def _toy(method: str, mode: str, follows: bool) -> Settings:
    keys = {"method": method, "warmup": {"mode": mode, "max_frames": 2}, "steady.shake": follows}
    samples = {f"{method}.samples": max(KEYS[f"{method}.samples"].minimum or 0, 2)}
    return with_changes(None, keys | samples | {"scene.follow": "always" if follows else "never"})


def _scenes() -> tuple[np.ndarray, np.ndarray]:
    ripples = np.sin(np.arange(64) / 3)
    gray = (110 + 25 * (ripples[:48, None] + ripples)).astype(np.uint8)
    return np.dstack([gray, gray + 20, gray - 20]), gray


def run_toy(settings: Settings) -> None:
    """A box is learned and leaves a ghost; then the camera shakes, bands roll in and the view changes."""
    for scene in _scenes():
        with_box, banded, engine = scene.copy(), scene.copy(), Engine(ThreadPool(1))
        with_box[_BOX] = 255
        banded[:24] = scene[:24] - scene[:24] // 4
        for frame in [with_box] * 2 + [scene] * 30 + [np.roll(scene, 1, axis=1), banded] + [~scene] * 6:
            engine.step(settings, frame, _SECONDS)
        assert engine.settled is not None
        engine.settled.model.precompile()


def _reach_the_rest() -> None:
    """The kernels of the search for the empty scene, and those of large frames."""
    thread_pool = ThreadPool(1)
    for scene in _scenes():
        mask, planes = np.full(scene.shape[:2], 255, np.uint8), as_planes(scene)
        blobs = Blobs(mask)
        measure_outlines(blobs, mask, (planes, planes), 1)
        sightings(planes[None], planes, mask, points_of(blobs, 0))
        blobs.paint(blobs.sums(mask) > 0, mask, 0)
        enlarged(binned(mask, 2, thread_pool), scene, binned(scene, 2, thread_pool), 2, thread_pool)
    as_bgr(np.zeros((3, LANES), np.uint8), np.eye(3, 4, dtype=np.float32))
