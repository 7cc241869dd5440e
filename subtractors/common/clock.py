"""Running means in seconds, so that a slow camera behaves like a fast one."""

import math


def rate(seconds: float, time_constant: float) -> float:
    """The weight in a running mean of a value that stands for so many seconds."""
    return -math.expm1(-seconds / time_constant)
