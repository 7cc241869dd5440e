"""The sections that the segmenter reads."""

from typing import Annotated, Literal

from pydantic import Field

from subtractors.section import Section, setting

Coordinate = Annotated[float, Field(ge=-100_000, le=100_000)]
Polygon = Annotated[list[tuple[Coordinate, Coordinate]], Field(min_length=3, max_length=1000)]


class WarmupSettings(Section):
    """How many and which samples seed the model."""

    mode: Literal["robust", "paper", "none"] = setting(
        "robust",
        "paper: NoIV-1 and bi-variance choose the samples. robust: they decide when the scene is ready, "
        "and lingering objects and bad first frames are kept out. none: the method starts as published.",
        "relearn",
    )
    noiv_passes: int = setting(
        4, "Occurrences of each intensity that NoIV-1 drops; 0 is bi-variance only.", "relearn", ge=0, le=15
    )
    window: int = setting(30, "Samples in the bi-variance window.", "relearn", ge=2, le=250)
    epsilon: float = setting(
        0.05, "Bi-variance below which a window is calm. Higher ends sooner.", "relearn", gt=0, le=100
    )
    patience: int = setting(5, "Calm windows in a row that make a pixel converged.", "relearn", ge=1, le=250)
    quorum: float = setting(0.9, "Share of converged pixels that ends the warm-up.", "relearn", gt=0, le=1)
    max_frames: int = setting(250, "Frames after which the warm-up ends anyway.", "relearn", ge=1, le=30_000)
    lookahead: bool = setting(
        True, "Read a file for the warm-up, then again from its start, so every frame gets a mask.", "restart"
    )
    lookahead_frames: int = setting(
        300,
        "Frames of a file that robust looks through for the empty scene, even once it has converged. "
        "While that is in doubt, it samples up to 8 times as far.",
        "restart",
        ge=0,
        le=100_000,
    )


class SceneSettings(Section):
    """Changes of the whole view: light, exposure, an IR switch, a knocked camera."""

    follow: Literal["auto", "always", "never"] = setting(
        "auto",
        "Compensate or relearn after such a change. auto: always, except for a published method in "
        "warm-up mode none.",
        "relearn",
    )


class RegionSettings(Section):
    """Where to look. Each region is a polygon: a list of [x, y] source pixels."""

    include: list[Polygon] = setting([], "Look only inside these; none means everywhere.", max_length=100)
    exclude: list[Polygon] = setting([], "Never look inside these.", max_length=100)


class BoxSettings(Section):
    """The boxes around foreground blobs. They decide what counts as motion and leave masks alone."""

    min_area: int = setting(25, "Pixels that a blob needs to get a box.", ge=1, le=100_000_000)
