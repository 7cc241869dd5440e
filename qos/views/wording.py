"""The state of a run in words, the same in every view."""

from pathlib import PurePath

from qos.result import Result, WarmupReport
from qos.sink import Status


def is_learning(result: Result) -> bool:
    return result.state == "warming_up" or result.relearning or result.recovery is not None


def learning(result: Result) -> WarmupReport:
    """The report of whichever model is being learned."""
    return result.recovery or result.warmup


def phase(result: Result | None, status: Status | None) -> str:
    if status and status.live and not status.connected and (result or status.error):
        return "Camera lost" if result else "Connecting"
    if result is None or status is None:
        return "Starting"
    if status.paused:
        return "Paused"
    if result.state == "warming_up":
        return "Warming up"
    if result.recovering:
        return "Scene change" if result.unsettled else "Recovering"
    if result.relearning:
        return "Relearning"
    return "Frozen" if result.frozen else "Ready"


def method(result: Result | None, status: Status) -> str:
    chosen = status.awaited_method or status.settings.method
    if status.compared_key == "method":
        return ""
    return f"Learning {chosen}; masks from {result.method}" if result and result.method != chosen else chosen


def found(result: Result) -> str:
    return f"{result.foreground:.1%} foreground" if result.examined else "not examined"


def progress(result: Result, status: Status) -> str:
    """Of the warm-up, or else through the source."""
    if is_learning(result):
        return warmup_figures(result) + " · looking ahead" * status.looking_ahead
    return f"{found(result)} · {status.position:.1f} s"


def caveat(result: Result, status: Status) -> str:
    """Why the mask is not to be taken at its word, if it is not. The look-ahead's frames get theirs later."""
    if status.looking_ahead:
        return ""
    if result.coverage == "unexamined":
        return "Not examined: " + ("warming up" if result.state == "warming_up" else "the view is changing")
    if result.coverage == "partly_examined":
        return f"Partly examined: {result.examined:.0%} of the view"
    return "Provisional mask" if result.state == "warming_up" or result.recovering else ""


def short_name(source: str) -> str:
    """A path by its last two parts, which tell most."""
    return source if "://" in source else str(PurePath(*PurePath(source).parts[-2:]))


def figures(result: Result, status: Status) -> str:
    return f"frame {result.number} · {status.fps:.0f} fps · {status.counts.dropped} dropped"


def warmup_figures(result: Result) -> str:
    report = learning(result)
    if report.rejected_because and report.frames <= 1:
        return f"Not learning yet: {report.rejected_because}"
    learned = f"{report.frames} frame{'s' * (report.frames != 1)} learned"
    return f"{learned} · {report.converged:.0%} converged" if report.converged >= 0.01 else learned
