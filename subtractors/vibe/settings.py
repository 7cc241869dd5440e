from subtractors.section import MethodSettings, WindowSize, at_most, median_setting, setting


class Settings(MethodSettings):
    """ViBe (Barnich and Van Droogenbroeck, 2011): the fastest method."""

    samples: int = setting(20, "Samples kept for each pixel.", "relearn", ge=2, le=200)
    radius: int = setting(
        20,
        "Distance within which a sample matches (4.5 times this, summed over three channels). "
        "Lower finds more.",
        ge=1,
        le=56,
    )
    matches: int = setting(2, "Matching samples that make a pixel background.", ge=1, le=8)
    period: int = setting(16, "Mean frames between updates of a pixel. Lower adapts faster.", ge=1, le=1000)
    median: WindowSize = median_setting(5)

    _check_matches = at_most("matches", "samples")
