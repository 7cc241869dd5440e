"""The published methods and the warm-up, written plainly and slowly, to compare the kernels with.

Pictures are (H, W, C) and samples (N, H, W, C), as integers wide enough not to wrap.
"""

import math
from collections import Counter

import numpy as np

RING = [(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx]


def shifted(picture, dy, dx):
    """Each pixel's neighbour, with the borders repeated."""
    height, width = picture.shape[:2]
    return picture[
        np.ix_(np.clip(np.arange(height) + dy, 0, height - 1), np.clip(np.arange(width) + dx, 0, width - 1))
    ]


def votes(mask, size):
    span = range(-(size // 2), size // 2 + 1)
    return sum(shifted(mask != 0, dy, dx).astype(int) for dy in span for dx in span)


def purified(values, passes):
    """The times that NoIV-1 retains."""
    seen, times = Counter(), []
    for time, value in enumerate(values):
        seen[value] += 1
        if seen[value] > passes:
            times.append(time)
    return times


def algorithm_1(values, passes=4, window=30, epsilon=0.05, patience=5):
    """A pixel's convergent frame, and the times of the samples that it retained until it knew."""
    times = purified(values, passes)
    samples = np.array([values[time] for time in times], float)
    spreads, calm = [], 0
    for count in range(1, len(samples) + 1):
        spreads.append(samples[:count].std())
        calm = calm + 1 if count >= window and np.std(spreads[-window:]) < epsilon else 0
        if calm == patience:
            return count - patience, times[:count]
    return len(samples), times


def vibe_foreground(frame, samples, radius, matches):
    limit = radius * (4.5 if frame.shape[2] == 3 else 1)
    return (abs(frame - samples).sum(axis=3) <= limit).sum(axis=0) < matches


def gradient_magnitude(frame):
    weights = {-1: 1, 0: 2, 1: 1}
    across = sum(weight * (shifted(frame, at, 1) - shifted(frame, at, -1)) for at, weight in weights.items())
    down = sum(weight * (shifted(frame, 1, at) - shifted(frame, -1, at)) for at, weight in weights.items())
    return np.hypot(across, down)


def pbas_controls(radius, period, mean_minimum, foreground):
    radius = radius * np.where(radius > 5 * mean_minimum, 0.95, 1.05)
    period = period + np.where(foreground, 1, -0.05) / (mean_minimum + 1)
    return np.maximum(radius, 18), np.clip(period, 2, 200)


def chromaticities(frame):
    total = frame.sum(axis=-1)
    return np.stack(
        [total // 3, *(255 * (frame[..., channel] + 10) // (total + 30) for channel in (1, 2))], -1
    )


def kde_sigma(values):
    differences = np.minimum(abs(np.diff(values)), 19)
    half = max(len(differences) // 2, 1)
    level = next(level for level in range(20) if (differences <= level).sum() >= half)
    median = level - ((differences <= level).sum() - half) / (differences == level).sum()
    return max(0.5, median / (0.68 * math.sqrt(2)))


def kde_density(features, samples, sigmas, chromatic, tolerance=0.3):
    kernels = np.exp(-((features - samples) ** 2) / (2 * sigmas**2)) / (math.sqrt(2 * math.pi) * sigmas)
    if not chromatic:
        return kernels.prod(axis=3).mean(axis=0)
    own, theirs = features[..., 0], samples[..., 0]
    comparable = (np.rint((1 - tolerance) * theirs) < own) & (own < np.rint((1 + tolerance) * theirs))
    comparable |= (abs(own - theirs) < 3) & (theirs < 3 / tolerance)
    return (kernels[..., 1:].prod(axis=3) * comparable).mean(axis=0)


def lbsp_table(channels, offset=0):
    """τ for each value, after `offset` steps of the texture level. Its slopes are in 256ths."""
    values = np.arange(256)
    table = (values * (85 if channels == 3 else 28) + 128) // 256
    for _ in range(abs(offset)):
        table += (table < 85) if offset > 0 else -1 * (table > np.ceil(values * 21 / 256))
    return table


def lbsp(frame, reference, table):
    """(H, W, C, 16) booleans."""
    offsets = [(dy * reach, dx * reach) for reach in (1, 2) for dy, dx in RING]
    return np.stack([abs(shifted(frame, *offset) - reference) > table[reference] for offset in offsets], -1)


def subsense_search(frame, values, patterns, factor, unstable, table):
    """The raw mask and d_min, with two matches needed."""
    channels = frame.shape[2]
    colour_limit = np.floor(30 * factor - 6 * (1 - unstable))
    texture_limit = 2 ** np.floor(factor + 0.5) + 3 + 3 * unstable
    own = lbsp(frame, frame, table)
    found = np.zeros(frame.shape[:2], int)
    least_mixed, least_texture = found + 255 * channels, found + 16 * channels
    for value, pattern in zip(values, patterns, strict=True):
        texture = ((own != pattern).sum(axis=3) + (lbsp(frame, value, table) != pattern).sum(axis=3)) // 2
        mixed = np.minimum(255, abs(frame - value) + 15 * (texture // (2 if channels == 3 else 4)))
        matched = (found < 2) & (mixed.max(axis=2) <= channels * colour_limit // 2)
        matched &= (mixed.sum(axis=2) <= channels * colour_limit) & (
            texture.sum(axis=2) <= channels * texture_limit
        )
        least_mixed = np.where(matched, np.minimum(least_mixed, mixed.sum(axis=2)), least_mixed)
        least_texture = np.where(matched, np.minimum(least_texture, texture.sum(axis=2)), least_texture)
        found += matched
    distance = (least_mixed / (255 * channels) + least_texture / (16 * channels)) / 2 + (2 - found) / 2
    return found < 2, np.minimum(distance, 1)


def subsense_controls(controls, distances, foreground, was_final, blinking, unstable):
    """T, v and R after a frame, for a small picture, whose T stays within 4 and 512."""
    period, modulator, factor = controls
    greater, lesser = np.maximum(*distances), np.minimum(*distances)
    slows = was_final | (foreground & (lesser < 0.1))
    period = np.clip(
        period + np.where(slows, 0.5 / (modulator * greater), -0.25 * modulator / greater), 4, 512
    )
    decay = np.where(was_final, 0.025, np.where(unstable, 0.05, 0.1))
    modulator = np.where((greater > 0.1) & blinking, modulator + 1, np.maximum(0.1, modulator - decay))
    rises = factor < (1 + 2 * lesser) ** 2
    factor = np.where(rises, factor + 0.01 * (modulator - 0.1), np.maximum(1, factor - 0.01 / modulator))
    return period, modulator, factor
