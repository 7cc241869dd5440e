from subtractors.section import MethodSettings, WindowSize, setting


class Settings(MethodSettings):
    """steady, this project's own method: colour and texture against each pixel's noise."""

    threshold: float = setting(1.0, "Evidence that makes foreground. Lower finds more.", ge=0.2, le=10)
    shadows: float = setting(
        0.9,
        "The largest share of the light that a shadow may take. Darker ones are foreground; 0 reports all.",
        ge=0,
        le=0.9,
    )
    hold: float = setting(
        120.0, "Seconds that a stopped object stays foreground; 0 for ever.", ge=0, le=1_000_000
    )
    ghosts: bool = setting(True, "Clear the place that an object has left, once its outline shows that.")
    shake: bool = setting(True, "Line each frame up with the background.")
    median: WindowSize = setting(
        1,
        "Side of a median filter on the mask: odd. 1 leaves it as judged, and larger removes small things. "
        "0 also marks every pixel that stands out by itself.",
        ge=0,
        le=15,
    )
    binning: int = setting(
        0,
        "Pixels averaged into one, each way. 0: 1 below 480 lines, 2 below 1080, 3 below 1920, and so on. "
        "1 finds the smallest objects.",
        "relearn",
        ge=0,
        le=15,
    )
    samples: int = setting(10, "Samples kept for each pixel.", "relearn", ge=2, le=200)
