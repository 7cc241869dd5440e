"""Arithmetic on one box at a time, for which NumPy is too slow."""

Bounds = tuple[float, float, float, float]  # left, top, right, bottom
Vector = tuple[float, float]


def moved(bounds: Bounds, dx: float, dy: float) -> Bounds:
    return bounds[0] + dx, bounds[1] + dy, bounds[2] + dx, bounds[3] + dy


def union(a: Bounds, b: Bounds) -> Bounds:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])


def overhang(bounds: Bounds, base: Bounds) -> float:
    """How far the box sticks out of `base`."""
    return max(base[0] - bounds[0], base[1] - bounds[1], bounds[2] - base[2], bounds[3] - base[3])


def shift(old: Bounds, new: Bounds, expected: Vector = (0.0, 0.0)) -> Vector:
    """The shift that opposite edges agree on, as near as may be to the one expected.

    A blob that grows, shrinks, merges or splits moves one edge, or both apart, and so has not shifted.
    """
    return (
        _median(new[0] - old[0], new[2] - old[2], expected[0]),
        _median(new[1] - old[1], new[3] - old[3], expected[1]),
    )


def shift_in_view(old: Bounds, new: Bounds, view: tuple[int, int], expected: Vector) -> Vector:
    """Like `shift`, but an edge at the border of the view has no say: it is not the object's own."""
    return (
        _edges_shift(old[0], old[2], new[0], new[2], view[0], expected[0]),
        _edges_shift(old[1], old[3], new[1], new[3], view[1], expected[1]),
    )


def _edges_shift(
    low: float, high: float, new_low: float, new_high: float, side: int, expected: float
) -> float:
    is_low_cut, is_high_cut = low <= 0 or new_low <= 0, high >= side or new_high >= side
    if is_low_cut == is_high_cut:
        return _median(new_low - low, new_high - high, expected)
    return new_high - high if is_low_cut else new_low - low


def _median(a: float, b: float, c: float) -> float:
    # Several times as fast as sorting, or min and max.
    return (a if c < a else c if c < b else b) if a < b else (b if c < b else c if c < a else a)
