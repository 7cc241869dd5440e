"""What the segmenter says about one frame. Sinks see nothing else."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from qos.events import Event as Event
from qos.objects import Box as Box
from qos.objects import TrackedObject, find_blobs
from qos.yuv import Pixels, image_of
lazy from qos.drawing.overlay import Overlay, viewable
lazy from qos.settings.schema import Settings

State = Literal["warming_up", "ready"]
Coverage = Literal["unexamined", "partly_examined", "examined"]
NEARLY_ALL = 0.95  # a camera that shakes always has a strip out of view


@dataclass(frozen=True)
class WarmupReport:
    """How far the warm-up has come or, once `ended_by` is set, how it went."""

    mode: str
    frames: int = 0  # learned from; falls back when the warm-up restarts
    looked_ahead: int = 0  # frames after those, which `robust` searched for the empty scene
    progress: float = 0.0
    converged: float = 0.0  # share of the modelled pixels
    removed: float = 0.0  # share of the samples that NoIV-1 dropped
    convergent_frame: int | None = None  # the median cf, known at the end
    rejected: int = 0  # frames at the start that were not learned
    rejected_because: str | None = None
    ended_by: str | None = None  # quorum, max_frames, end_of_input, scene_change or slots_filled


@dataclass(eq=False, repr=False)
class Result:
    """A frame's mask, and what is known about it. Properties are worked out when first asked for."""

    mask: np.ndarray  # (H, W) uint8, 0 or 255, at source size
    state: State
    number: int  # from 1
    time: float  # seconds
    method: str
    warmup: WarmupReport
    examined: float = 1.0  # the share of the watched pixels for which the mask means something; 0 is blind
    evidence: Callable[[], np.ndarray] | None = None  # gives bytes at any size, 128 being just enough
    # Each pixel's way to convergence as bytes, on the model's grid; None in mode `none`.
    convergence_levels: np.ndarray | None = None
    learned: np.ndarray | None = None  # the picture that a warm-up took from the frame, on the model's grid
    min_area: int = 1  # blobs with fewer pixels get no box
    frozen: bool = False
    relearning: bool = False  # a new model is warming up while the old one gives the masks
    recovering: bool = False  # the scene has changed, and a new model for it is warming up
    recovery: WarmupReport | None = None  # how far that one has come
    unsettled: bool = False  # the whole view may be changing, and the model has yet to follow
    events: tuple[Event, ...] = ()  # those that ended with this frame
    ongoing: Event | None = None  # the motion event under way, as far as it has come
    objects: list[TrackedObject] = field(default_factory=list)
    pixels: Pixels | None = None  # what `image` is made from
    settings: Settings | None = None  # those in force

    def __repr__(self) -> str:
        height, width = self.mask.shape
        found = f"{self.foreground:.1%} foreground, objects: {len(self.objects)}"
        where = f"{self.number} at {self.time:.2f} s, {width}×{height}"
        return f"<Result {where}, {self.state}, {found if self.examined else 'not examined'}>"

    def _repr_png_(self) -> bytes:
        """What a notebook shows."""
        return cv2.imencode(".png", self.overlay())[1].tobytes()

    @property
    def image(self) -> np.ndarray | None:
        """The source frame itself, not a copy."""
        return None if self.pixels is None else image_of(self.pixels)

    @image.setter
    def image(self, image: np.ndarray | None) -> None:
        self.pixels = image

    @property
    def progress(self) -> float:
        """How much of the warm-up is done, from 0 to 1."""
        return self.warmup.progress

    @property
    def coverage(self) -> Coverage:
        """`examined` in a word, as the summary, `run.json` and the views count it."""
        if self.examined >= NEARLY_ALL:
            return "examined"
        return "partly_examined" if self.examined else "unexamined"

    @property
    def nbytes(self) -> int:
        """Of the mask and the image, which is about what keeping it costs."""
        return self.mask.nbytes + (0 if self.pixels is None else self.pixels.nbytes)

    @cached_property
    def convergence(self) -> np.ndarray:
        """(H, W) float32: each pixel's way to convergence, from 0 to 1 (converged)."""
        if self.convergence_levels is None:
            return np.full(self.mask.shape, self.progress, np.float32)
        levels = cv2.resize(self.convergence_levels, self.mask.shape[::-1], interpolation=cv2.INTER_NEAREST)
        return levels / np.float32(255)

    @cached_property
    def confidence(self) -> np.ndarray:
        """(H, W) float32 from 0 to 1, above 0.5 exactly where the mask is set."""
        return self.confidence_levels / np.float32(255)

    @cached_property
    def confidence_levels(self) -> np.ndarray:
        """`confidence` as bytes."""
        if self.evidence is None:
            return self.mask
        levels = cv2.resize(self.evidence(), self.mask.shape[::-1])
        return np.clip(levels, self.mask & 128, self.mask | 127)

    @cached_property
    def foreground(self) -> float:
        """The share of the frame that is foreground."""
        return cv2.countNonZero(self.mask) / self.mask.size

    @cached_property
    def blobs(self) -> np.ndarray:
        """The table of `find_blobs`, which boxes and objects share."""
        return find_blobs(self.mask, self.min_area)

    @cached_property
    def boxes(self) -> list[Box]:
        """The bounds of each 8-connected blob of at least `min_area` pixels."""
        bounds = self.blobs[:, :4].astype(int).tolist()
        return [Box(left, top, right - left, bottom - top) for left, top, right, bottom in bounds]

    def overlay(self) -> np.ndarray:
        """A new (H, W, 3) uint8 BGR picture: the frame with its foreground tinted and its objects marked."""
        height, width = self.mask.shape
        settings = self.settings or Settings()
        picture = viewable(self.mask if self.image is None else self.image, (width, height), settings)
        overlay = Overlay(picture, self.mask.shape)
        overlay.tint(self.mask, picture)
        overlay.mark_regions(settings.regions)
        overlay.mark_objects(self.boxes, self.objects)
        return picture
