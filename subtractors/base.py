"""What every subtractor offers, and the seeding that they all share."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import cv2
import numpy as np

from subtractors.common.chance import NO_NEIGHBOURS
from subtractors.common.morphology import Morphology
from subtractors.common.shifting import shifted, uncovered
from subtractors.common.slots import NO_SLOT, deposit, fill_up
from subtractors.lanes.planes import as_pixels, inner, padded, split
from subtractors.lanes.thread_pool import ThreadPool
from subtractors.state import Stateful

_BACKGROUND_SLOTS = 5  # few, so that the picture is quick to make


class Shape(NamedTuple):
    height: int
    width: int
    channels: int  # 1 or 3


class Subtractor(Stateful, ABC):
    """A model of one scene. Frames are contiguous uint8 arrays of its shape, and are never kept.

    A warm-up seeds it: `observe` each frame in order, `collect` samples from any of them, then `seed`.
    """

    STATE: ClassVar[tuple[str, ...]] = ("samples", "age")
    STATE_BYTES: ClassVar[int] = 8  # roughly, for each pixel and channel, beside the samples
    FILL_OFFSETS: ClassVar[np.ndarray] = NO_NEIGHBOURS  # whose samples fill the slots that stay empty
    STARTS_FROM_ONE_FRAME: ClassVar[bool] = False  # as published; otherwise from a frame for each slot
    NEGLIGIBLE_LIGHT: ClassVar[float] = (
        1.5  # levels; a smaller change of exposure is not worth undoing for it
    )
    PUBLISHED: ClassVar[bool] = True  # mode `none` must leave it as its authors describe it

    def __init__(self, settings: Any, shape: Shape, seed: int, thread_pool: ThreadPool) -> None:
        self.settings = settings  # may be replaced between frames, except for keys that need relearning
        self.shape, self.thread_pool, self._seed = shape, thread_pool, seed
        self.height, self.width, self.channels = shape
        planes = self.planes(self.channels)
        self.samples = padded(self.height, settings.samples, planes, self.width)
        self.features = padded(self.height, planes, self.width)  # the latest frame, as a sample
        self.raw, self.clean = self.plane(), self.plane()  # the mask before and after clean-up
        self.filters = Morphology(thread_pool, self.width)
        self.age = 0  # frames learned from since it was seeded
        self.valid: np.ndarray | None = None  # of the latest frame, 255 where it counts; None for everywhere
        self.observations: Any = None  # what `observe` gathers; the caller drops it after the last seeding
        self.is_guarded = False  # whether the caller deals with changes of the whole scene

    @staticmethod
    def binning(settings: Any, height: int, width: int) -> int:
        """How many pixels of such a source, each way, it wants averaged into one."""
        return 1

    @staticmethod
    def planes(channels: int) -> int:
        """The bytes of a sample: a value for each channel, and any features."""
        return channels

    @classmethod
    def bytes_needed(cls, settings: Any, shape: Shape) -> int:
        height, width, channels = shape
        return height * width * (settings.samples * cls.planes(channels) + channels * cls.STATE_BYTES)

    def stored(self, array: np.ndarray) -> np.ndarray:
        return inner(array, self.width) if self._is_plane(array) else array

    def __reduce__(self) -> tuple[Any, ...]:
        """Arrays that share memory would be copied apart, so a copy is built anew and given the state."""
        extras = {name: getattr(self, name) for name in ("is_guarded", "observations")}
        return type(self), (self.settings, self.shape, self._seed, self.thread_pool), (self.state(), extras)

    def __setstate__(self, pickled: tuple[dict[str, np.ndarray], dict[str, Any]]) -> None:
        self.restore(pickled[0])
        vars(self).update(pickled[1])

    def observe(self, frame: np.ndarray, first: bool) -> None:
        """See the next frame of the warm-up, for statistics that need adjacent frames."""

    def collect(self, frame: np.ndarray, slots: np.ndarray) -> None:
        """Store each pixel, with its features in this frame, in the slot that `slots` names (or NO_SLOT).

        `slots` is a picture of bytes that covers the frame, at any size.
        """
        self.describe(frame)
        self.run(deposit, self.samples, self.features, self._on_grid(slots), self.width)

    def seed(self, held: np.ndarray, latest: np.ndarray, as_published: bool = False) -> None:
        """Start afresh from the first `held` slots of each pixel, at least one, and the latest frame."""
        self.age = 0
        held = self._on_grid(held)
        self.run(fill_up, self.samples, held, self.FILL_OFFSETS, self.key, self.width)
        self.describe(latest)
        self.settle(held, as_published)

    def apply(
        self, frame: np.ndarray, learn: bool = True, seconds: float = 0.04, valid: np.ndarray | None = None
    ) -> np.ndarray:
        """A new 0/255 mask of the frame, which came `seconds` after the one before."""
        self.age += learn
        self.valid = valid
        return self.segment(frame, learn, seconds)

    def confidence(self) -> np.ndarray | None:
        """A new picture of the latest frame's evidence, 128 being just enough; None without a soft answer."""
        return None

    def move(self, dy: int, dx: int, frame: np.ndarray) -> None:
        """Move what was learned down and right. New pixels are adopted from the frame."""
        for name in self.STATE:
            if self._is_plane(array := getattr(self, name)):
                pixels = self.stored(array)
                for index in np.ndindex(pixels.shape[1:-1]):  # plane by plane, to need little memory
                    pixels[:, *index] = shifted(pixels[:, *index], dy, dx, 1)
        self.restored()
        self.adopt(frame, uncovered(self.shape[:2], dy, dx))

    def adopt(self, frame: np.ndarray, where: np.ndarray) -> None:
        """Make the frame background where a mask is set, by giving it half of the slots."""
        self.describe(frame)
        is_chosen = self._on_grid(where) != 0
        for slot in range(-(-self.settings.samples // 2)):
            targets = np.where(is_chosen, np.uint8(slot), np.uint8(NO_SLOT))
            self.run(deposit, self.samples, self.features, targets, self.width)

    def background(self) -> np.ndarray:
        """The learned scene, as a frame."""
        values = inner(self.samples[:, :_BACKGROUND_SLOTS, self.value_planes()], self.width)
        return self.as_frame(median_of_slots(values))

    def describe(self, frame: np.ndarray) -> None:
        """Fill `features` from the frame."""
        self.run(split, as_pixels(frame), self.features)

    def settle(self, held: np.ndarray, as_published: bool) -> None:
        """Set whatever else the method keeps, once all slots are filled."""

    def precompile(self) -> None:
        """On a throwaway model: call the kernels that a small scene never reaches, to compile them."""

    @abstractmethod
    def segment(self, frame: np.ndarray, learn: bool, seconds: float) -> np.ndarray:
        """Classify the frame and, if `learn`, update the model; otherwise the samples must not change."""

    @property
    def key(self) -> int:
        """The key of this frame's random choices."""
        return (self._seed << 31) ^ (self.age & 0x7FFFFFFF)

    def run(self, kernel: Any, *arguments: Any) -> None:
        self.thread_pool.run(kernel, self.height, *arguments)

    def plane(self, *depth: int, dtype: Any = np.uint8) -> np.ndarray:
        return padded(self.height, *depth, self.width, dtype=dtype)

    def filtered_mask(self) -> np.ndarray:
        """The median of `raw`, as the mask to return."""
        return inner(self.filters.median(self.raw, self.settings.median, self.clean), self.width).copy()

    def value_planes(self) -> slice:
        """Where a sample has its channels."""
        return slice(self.channels)

    def as_frame(self, planes: np.ndarray) -> np.ndarray:
        """(H, C, W) values as an image."""
        return cv2.merge([planes[:, channel] for channel in range(self.channels)])

    def _is_plane(self, array: Any) -> bool:
        return np.ndim(array) > 1 and array.shape[-1] == self.raw.shape[-1]

    def _on_grid(self, picture: np.ndarray) -> np.ndarray:
        plane = self.plane()
        size = (self.width, self.height)
        inner(plane, self.width)[:] = cv2.resize(picture, size, interpolation=cv2.INTER_NEAREST_EXACT)
        return plane


def median_of_slots(values: np.ndarray) -> np.ndarray:
    """The median along axis 1, by whole-array exchanges: far quicker than np.median on a short axis."""
    slots = [values[:, index] for index in range(values.shape[1])]
    for done in range(len(slots) // 2 + 1):
        for other in range(done + 1, len(slots)):
            slots[done], slots[other] = (
                np.minimum(slots[done], slots[other]),
                np.maximum(slots[done], slots[other]),
            )
    return slots[len(slots) // 2]
