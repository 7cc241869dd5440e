from typing import Literal

from subtractors.section import MethodSettings, WindowSize, median_setting, setting


class Settings(MethodSettings):
    """KDE (Elgammal, Harwood and Davis, 2000): a kernel density of recent samples."""

    samples: int = setting(100, "Samples kept for each pixel.", "relearn", ge=2, le=200)
    colour: Literal["chromaticity", "rgb"] = setting(
        "chromaticity",
        "chromaticity ignores changes of brightness, such as shadows; rgb does not.",
        "relearn",
    )
    threshold: float = setting(
        1e-7, "Density at or below which a pixel is foreground. Higher finds more.", ge=1e-30, le=0.1
    )
    brightness: float = setting(
        0.3, "Share by which brightness may differ from a sample's, with chromaticity.", ge=0.01, le=0.99
    )
    window: int = setting(100, "Frames that the samples span, if more than their number.", ge=2, le=100_000)
    absorb_after: int = setting(
        500, "Frames of unbroken foreground after which a pixel is learned anyway.", ge=1, le=65_000
    )
    median: WindowSize = median_setting(5)
