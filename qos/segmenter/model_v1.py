"""Reading a saved model of version 1, whose rows are padded and which has no front end."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from qos.segmenter.detector import Detector
from subtractors.steady.attention import RECENT_LEVEL
from subtractors.steady.features import colourfulness
from subtractors.steady.ripples import Ripples

_MARGIN = 32  # columns before each row; the rest of the padding comes after it
_UNPADDED = ("model.gradient_sums",)
_WATCHED_SECONDS = 1.0  # long enough for landmarks to count, and short enough for real ones to replace them


def consistent(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The stored settings, without the contradictions that were then allowed."""
    settings, method = dict(stored), stored["method"]
    for lower, upper in ((f"{method}.matches", f"{method}.samples"), ("pbas.period_min", "pbas.period_max")):
        if lower in settings:
            settings[lower] = min(settings[lower], settings[upper])
    if counts := settings.get("input.range"):
        settings["input.range"] = sorted(counts) if counts[0] != counts[1] else None
    return settings


def restore(detector: Detector, archive: Mapping[str, np.ndarray]) -> None:
    model, front = detector.model, detector.front
    state = _method_state(archive, model.width)
    if detector.settings.method == "steady":
        state = (
            {f"model.{name}": array for name, array in model.state().items()} | state | _steady_state(state)
        )
    model.restore(state, "model.")
    side = front.geometry.binning
    on_grid = np.s_[: model.height * side : side, : model.width * side : side]
    detector.convergent_frames[:] = archive["detector.convergent_frames"][on_grid]
    front.start(model.background())
    black, white = archive["intake.black"].item(), archive["intake.white"].item()
    front.intake.range[:] = sorted((black, white))
    # Amid a recovery it still holds the old view, and with a reversed range it holds a negative.
    if "album.seen" in archive or black > white:
        front.reference.usual[..., 0], front.reference.watched_seconds = 1, _WATCHED_SECONDS


def _method_state(archive: Mapping[str, np.ndarray], width: int) -> dict[str, np.ndarray]:
    """The method's entries as version 2 has them, among some that it no longer needs."""
    state = {f"model.{name}": archive[name] for name in archive if name.startswith("frame_level.")}
    for name in (name for name in archive if name.startswith("model.")):
        array = archive[name]
        is_padded = array.ndim > 1 and name not in _UNPADDED
        state[name] = array[..., _MARGIN : _MARGIN + width] if is_padded else array
    if "model.labels" in state:
        state["model.labels"] = state["model.labels"].swapaxes(0, 1)
    if "model.gradient_sums" in state:
        state["model.gradient_total"] = state["model.gradient_sums"].sum(axis=0)
    return state


def _steady_state(state: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """What it did not yet learn, worked out from its samples."""
    scene, lumas = state["model.scene"], state["model.samples"][:, :, 0]
    spread = abs(lumas.astype(np.int16) - scene[:, :1]).mean(axis=1, dtype=np.float32)
    ripples = Ripples(*spread.shape)
    ripples.start(lumas, scene[:, 0], spread)
    return {
        **{f"model.ripples.{name}": array for name, array in ripples.state().items()},
        "model.noise": np.concatenate([state["model.noise"], spread[:, None]], axis=1),
        "model.activity": spread,
        "model.recent": scene[:, 0] * np.int16(RECENT_LEVEL),
        "model.colourfulness": np.array(colourfulness(scene)),
    }
