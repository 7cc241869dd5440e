"""The state of a run in words, the same in every view."""

from pathlib import PurePath

from qos.pipeline.sink import Status
from qos.result import Result


def is_learning(result: Result) -> bool:
    return result.state == "warming_up" or result.relearning


def phase(result: Result | None, status: Status | None) -> str:
    if result is None or status is None:
        return "Starting"
    if status.paused:
        return "Paused"
    if result.state == "warming_up":
        return "Warming up"
    if result.relearning:
        return "Relearning"
    return "Frozen" if result.frozen else "Ready"


def short_name(source: str) -> str:
    """A path by its last two parts, which tell most."""
    return source if "://" in source else str(PurePath(*PurePath(source).parts[-2:]))


def figures(result: Result, status: Status) -> str:
    return f"frame {result.number} · {status.fps:.0f} fps · {status.counts.dropped} dropped"


def warmup_figures(result: Result) -> str:
    report = result.warmup
    if report.rejected_because and report.frames <= 1:
        return f"Not learning yet: {report.rejected_because}"
    learned = f"{report.frames} frames learned"
    return learned if report.mode == "none" else f"{report.converged:.0%} converged · {learned}"
