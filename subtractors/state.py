"""Saving and restoring an object's learned state as plain arrays."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np


class Stateful:
    # The attributes that change while running. These names are part of the saved-model format.
    STATE: ClassVar[tuple[str, ...]] = ()

    def state(self) -> dict[str, np.ndarray]:
        return {name: np.asarray(getattr(self, name)) for name in self.STATE}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Take over a saved state. Kernels check no bounds, so every shape must be the one expected."""
        for name in self.STATE:
            current, saved = getattr(self, name), state[name]
            if saved.shape != np.shape(current) or saved.dtype != np.asarray(current).dtype:
                raise ValueError(f"{name} has the wrong shape or type")
            if isinstance(current, np.ndarray):
                current[...] = saved
            else:
                setattr(self, name, saved.item())
