"""Why one pixel converged or did not: its histogram and its bi-variance curve."""

from functools import lru_cache

import numpy as np

from qos.drawing.canvas import CARD, LINE, MUTED, ORANGE, SKY, TEXT, Canvas, Colour, Rect
from qos.settings.segmenting import WarmupSettings
from qos.views.history import PixelHistory
from qos.warmup.trace import PixelTrace, trace_pixel

LEAST_BINS = 24
DROPPED: Colour = (120, 106, 96)


@lru_cache(maxsize=1)
def _traced(lumas: bytes, settings: WarmupSettings) -> PixelTrace:
    return trace_pixel(np.frombuffer(lumas, np.uint8).copy(), settings)


def draw_pixel_charts(canvas: Canvas, card: Rect, pixel: PixelHistory, settings: WarmupSettings) -> None:
    trace = _traced(pixel.lumas.tobytes(), settings)
    canvas.fill(card, CARD)
    verdict = f"converged at sample {trace.convergent_frame}" if trace.converged else "not converged"
    end = canvas.text(f"Pixel {pixel.x}, {pixel.y}", card.x + 14, card.y + 20, weight=600)
    canvas.text(
        verdict, end + 10, card.y + 20, SKY if trace.converged else ORANGE, room=card.right - end - 20
    )
    height = max((card.height - 36) / 2 - 46, 8)
    upper = Rect(card.x + 48, card.y + 60, max(card.width - 64, 8), height)
    _histogram(canvas, upper, trace.values, trace.retained)
    lower = upper._replace(y=upper.bottom + 46)
    _curve(canvas, lower, trace.bivariance, settings, trace.convergent_frame if trace.converged else None)


def _axes(canvas: Canvas, plot: Rect, legend: dict[str, Colour], across: tuple[int, int], top: str) -> None:
    x = plot.x
    for label, colour in legend.items():
        x = canvas.text(label, x, plot.y - 14, colour, 12, room=plot.right - x) + 12
    canvas.line([(plot.x, plot.y), (plot.x, plot.bottom), (plot.right, plot.bottom)], LINE)
    canvas.text(top, plot.x - 6, plot.y + 4, MUTED, 12, align="right")
    canvas.text(str(across[0]), plot.x, plot.bottom + 11, MUTED, 12)
    canvas.text(str(across[1]), plot.right, plot.bottom + 11, MUTED, 12, align="right")


def _histogram(canvas: Canvas, plot: Rect, values: np.ndarray, retained: np.ndarray) -> None:
    margin = max(LEAST_BINS - int(np.ptp(values)), 2) // 2
    low, high = max(int(values.min()) - margin, 0), min(int(values.max()) + margin, 255)
    seen, kept = (np.bincount(some, minlength=256)[low : high + 1] for some in (values, values[retained]))
    legend = {"Intensities": TEXT, "kept": SKY, "dropped by NoIV-1": MUTED}
    _axes(canvas, plot, legend, (low, high), str(seen.max()))
    pitch = plot.width / len(seen)
    for counts, colour in ((seen, DROPPED), (kept, SKY)):
        for index in np.flatnonzero(counts):
            height = plot.height * counts[index] / seen.max()
            canvas.fill(Rect(plot.x + index * pitch, plot.bottom - height, 0.85 * pitch, height), colour)


def _curve(
    canvas: Canvas, plot: Rect, bivariance: np.ndarray, settings: WarmupSettings, converged_at: int | None
) -> None:
    known = np.flatnonzero(np.isfinite(bivariance))
    top = 1.1 * bivariance[known].max(initial=2 * settings.epsilon)
    samples = max(len(bivariance), 2 * settings.window)
    legend = {"Bi-variance by kept sample": TEXT, f"epsilon {settings.epsilon:g}": ORANGE}
    _axes(canvas, plot, legend, (0, samples), f"{top:.2f}" if top < 10 else f"{top:.0f}")
    threshold = plot.bottom - plot.height * settings.epsilon / top
    canvas.line([(plot.x, threshold), (plot.right, threshold)], ORANGE)
    if converged_at is not None:
        x = plot.x + plot.width * converged_at / samples
        canvas.line([(x, plot.y), (x, plot.bottom)], MUTED)
    if len(known):
        xs, ys = plot.width * (known + 1) / samples, plot.height * bivariance[known] / top
        canvas.line(np.column_stack([plot.x + xs, plot.bottom - ys]), SKY, 2)
    else:
        waiting = f"{len(bivariance)} of the first {settings.window} samples"
        canvas.text(waiting, plot.x + plot.width / 2, plot.y + plot.height / 4, MUTED, 12, align="centre")
