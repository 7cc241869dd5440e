"""The paper's figures for one warm-up, on one page."""

import textwrap
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from qos.errors import QosError
from qos.files import atomic_writer
from qos.inspection.observe import Inspection, PixelStory
from qos.settings.segmenting import WarmupSettings
from qos.warmup.trace import PixelTrace

# From Okabe and Ito's palette, which the colour-blind can tell apart.
KEPT, DROPPED, DECISION = "#0072b2", "#e69f00", "#222222"
_WIDTH, _ROW_HEIGHT = 15, 2.7  # inches
_LONGEST_SIDE = 1280  # of a picture; more would only slow the drawing down
_STYLE: dict[Any, Any] = {
    "font.size": 10,
    "axes.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.w_pad": 0.12,
    "figure.constrained_layout.h_pad": 0.07,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "text.parse_math": False,  # a file name may hold dollar signs
}
_ENDINGS = {
    "quorum": "ended by the quorum",
    "max_frames": "ended by max_frames",
    "end_of_input": "ended with the input",
    "scene_change": "ended at a scene change",
}


def save_figure(inspection: Inspection, path: Path) -> None:
    """Write the figure in the format that the path's suffix names."""
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = draw(inspection)
        try:
            with atomic_writer(path) as file:
                figure.savefig(file, format=path.suffix[1:].lower(), dpi=110)
        except OSError as error:
            raise QosError(f"cannot write {path}: {error.strerror}") from None


def summary(inspection: Inspection) -> str:
    report, frames = inspection.report, len(inspection.frame_numbers)
    text = (
        f"{report.mode} warm-up of {frames} frames, {_ENDINGS.get(str(report.ended_by), report.ended_by)}: "
        f"{report.converged:.0%} of the pixels converged, NoIV-1 dropped {report.removed:.0%} of the samples"
    )
    if report.convergent_frame is not None:
        text += f", median cf {report.convergent_frame}"
    if report.looked_ahead:
        text += f"; looked through {report.frames + report.looked_ahead} frames for the empty scene"
    if report.rejected:
        text += f"; {report.rejected} frames rejected first ({report.rejected_because})"
    return text


def draw(inspection: Inspection) -> Figure:
    width, height = inspection.size
    heights = [np.clip(4.4 * height / width, 1.5, 5) + 0.6, *[_ROW_HEIGHT] * len(inspection.pixels)]
    figure = Figure(figsize=(_WIDTH, sum(heights) + 1.1), layout="constrained")
    figure.suptitle(f"{inspection.source[-110:]}\n{textwrap.fill(summary(inspection), 130)}", fontsize=12)
    top, *rows = figure.subfigures(len(heights), height_ratios=heights, squeeze=False).flat
    _draw_maps(top, inspection)
    for number, (row, pixel) in enumerate(zip(rows, inspection.pixels, strict=True), 1):
        _draw_pixel(row, number, pixel, inspection)
    return figure


def _draw_maps(row: SubFigure, inspection: Inspection) -> None:
    width, height = inspection.size
    first, convergence, background = row.subplots(1, 3)

    def show(axes: Axes, title: str, picture: np.ndarray, is_map: bool = False) -> None:
        axes.set_title(title)
        axes.set_axis_off()
        step = -(-max(picture.shape[:2]) // _LONGEST_SIDE)
        picture = picture[::step, ::step]
        image = axes.imshow(
            picture[..., ::-1] if picture.ndim == 3 else picture,
            extent=(-0.5, width - 0.5, height - 0.5, -0.5),
            cmap="viridis" if is_map else "gray",
            vmin=0,
            vmax=max(picture.max(), 1) if is_map else 255,
        )
        if is_map:
            row.colorbar(image, axes.inset_axes((1.02, 0, 0.035, 1)), label="cf (retained samples)")
        outline = [withStroke(linewidth=3, foreground="black")]
        for number, pixel in enumerate(inspection.pixels, 1):
            axes.plot(pixel.x, pixel.y, "o", color="white", fillstyle="none", ms=9, path_effects=outline)
            inward = (-15 if pixel.x > 0.9 * width else 7, -15 if pixel.y < 0.1 * height else 5)
            axes.annotate(
                str(number),
                (pixel.x, pixel.y),
                inward,
                textcoords="offset points",
                color="white",
                weight="bold",
                path_effects=outline,
            )

    show(first, f"First frame learned (frame {inspection.frame_numbers[0]})", inspection.first_frame)
    show(convergence, "Convergent frame of each pixel", inspection.convergent_frames, is_map=True)
    show(background, f"Learned background ({inspection.settings.method})", inspection.background)


def _draw_pixel(row: SubFigure, number: int, pixel: PixelStory, inspection: Inspection) -> None:
    trace, warmup = pixel.trace, inspection.settings.warmup
    verdict = "converged" if trace.converged else "did not converge"
    kept = int(np.count_nonzero(trace.retained))
    row.suptitle(
        f"{number}. Pixel {pixel.x},{pixel.y}{f' ({pixel.why})' if pixel.why else ''}: {verdict}, "
        f"cf = {trace.convergent_frame}; {kept} of {len(trace.values)} samples retained",
        x=0.005,
        ha="left",
        weight="bold",
        fontsize=11,
    )
    intensity, histogram, spread, bivariance = row.subplots(1, 4, width_ratios=(1.35, 1, 1, 1))
    _draw_intensity(intensity, trace, inspection.frame_numbers)
    _draw_histogram(histogram, trace)
    _draw_curves(spread, bivariance, trace, warmup)
    for axes in (intensity, histogram, spread, bivariance):
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        if axes.get_legend_handles_labels()[0]:
            axes.legend(
                loc="lower right", bbox_to_anchor=(1, 0.98), ncols=3, borderaxespad=0, columnspacing=1
            )


def _draw_intensity(axes: Axes, trace: PixelTrace, frames: np.ndarray) -> None:
    values, kept = trace.values, trace.retained
    axes.plot(frames, values, color="#cccccc", linewidth=0.7)
    axes.plot(frames[kept], values[kept], ".", color=KEPT, ms=4, label="retained")
    axes.plot(frames[~kept], values[~kept], "x", color=DROPPED, ms=4, label="dropped")
    if trace.convergent_frame:
        _mark_cf(axes, frames[kept][trace.convergent_frame - 1], "sample cf")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set(xlabel="Frame", ylabel="Intensity")


def _draw_histogram(axes: Axes, trace: PixelTrace) -> None:
    edges = np.arange(int(trace.values.min()) - 1, int(trace.values.max()) + 3) - 0.5
    for values, colour, label in (
        (trace.values, DROPPED, "before NoIV-1"),
        (trace.values[trace.retained], KEPT, "after"),
    ):
        axes.stairs(np.histogram(values, edges)[0], edges, fill=True, color=colour, label=label)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set(xlabel="Intensity", ylabel="Samples")


def _draw_curves(spread: Axes, bivariance: Axes, trace: PixelTrace, warmup: WarmupSettings) -> None:
    samples = np.arange(1, len(trace.spread) + 1)
    spread.plot(samples, trace.spread, color=KEPT)
    spread.set(ylabel="Cumulative spread", ylim=(0, 1.1 * np.nanmax(trace.spread, initial=0.5)))
    bivariance.plot(samples, trace.bivariance, color=KEPT)
    bivariance.axhline(warmup.epsilon, color=DROPPED, label=f"ε = {warmup.epsilon:g}")
    # Linear around ε and logarithmic above it, since a passing object lifts the curve a hundredfold.
    top = 1.3 * np.nanmax(trace.bivariance, initial=2 * warmup.epsilon)
    bivariance.set_yscale("symlog", linthresh=2 * warmup.epsilon)
    ticks = [tick for tick in warmup.epsilon * np.array([0, 1, 2, 6, 20, 60, 200, 2000]) if tick <= top]
    bivariance.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    bivariance.set(ylabel="Bi-variance", ylim=(0, top))
    if len(samples) < warmup.window:
        note = f"the window of {warmup.window}\nnever filled"
        bivariance.text(0.5, 0.75, note, ha="center", transform=bivariance.transAxes, backgroundcolor="white")
    for axes in (spread, bivariance):
        axes.set(xlabel="Retained sample", xlim=(0, 1.02 * max(len(samples), warmup.window)))
        if trace.convergent_frame:
            _mark_cf(axes, trace.convergent_frame, f"cf = {trace.convergent_frame}")


def _mark_cf(axes: Axes, position: int, label: str) -> None:
    axes.axvline(position, color=DECISION, linestyle="--", linewidth=1, label=label)
