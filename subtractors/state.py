"""Saving and restoring an object's learned state as plain arrays."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import ClassVar

import numpy as np


class Stateful:
    # The attributes that are learned: arrays, numbers, or other such objects. Their names are the entries of
    # a saved model, so changing one takes a new version of that format.
    STATE: ClassVar[tuple[str, ...]] = ()

    def state(self) -> dict[str, np.ndarray]:
        entries: dict[str, np.ndarray] = {}
        for name in self.STATE:
            if isinstance(value := getattr(self, name), Stateful):
                entries |= {f"{name}.{key}": array for key, array in value.state().items()}
            else:
                entries[name] = self.stored(np.asarray(value))
        return entries

    def restore(self, state: Mapping[str, np.ndarray], prefix: str = "") -> None:
        """Take over a saved state. Kernels check no bounds, so every shape must be the one expected."""
        for name in self.STATE:
            if isinstance(value := getattr(self, name), Stateful):
                value.restore(state, f"{prefix}{name}.")
                continue
            current, saved = self.stored(np.asarray(value)), state[prefix + name]
            if saved.shape != current.shape or saved.dtype != current.dtype:
                raise ValueError(f"{name} has the wrong shape or type")
            if isinstance(value, np.ndarray):
                current[...] = saved
            else:
                setattr(self, name, saved.item())
        self.restored()

    def trial(self) -> AbstractContextManager[None]:
        """Undoes what happens within it, which must be frozen frames: those leave the samples alone."""
        return _undone(self)

    def stored(self, array: np.ndarray) -> np.ndarray:
        """A view of the part of an array that is saved."""
        return array

    def restored(self) -> None:
        """Work out again whatever follows from the state."""


@contextmanager
def _undone(thing: Stateful) -> Iterator[None]:
    before = {name: each if name == "samples" else each.copy() for name, each in thing.state().items()}
    try:
        yield
    finally:
        thing.restore(before)
