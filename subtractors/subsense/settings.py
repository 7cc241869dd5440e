from subtractors.section import MethodSettings, WindowSize, at_most, median_setting, setting


class Settings(MethodSettings):
    """SuBSENSE (St-Charles, Bilodeau and Bergevin, 2015): colour and texture, with feedback loops."""

    samples: int = setting(50, "Samples kept for each pixel.", "relearn", ge=2, le=200)
    matches: int = setting(2, "Matching samples that make a pixel background.", ge=1, le=8)
    colour_threshold: int = setting(30, "The least colour distance. Lower finds more.", ge=1, le=255)
    texture_offset: int = setting(
        3, "Added to the texture threshold, in bits. Lower finds more.", ge=0, le=16
    )
    lbsp_threshold: float = setting(
        0.333, "Relative contrast that sets a bit of the texture descriptor.", "relearn", ge=0, le=0.99
    )
    median: WindowSize = median_setting(
        9, "Side of the mask's median filter at 320×240, to which larger frames add 2 or 4, up to 15"
    )

    _check_matches = at_most("matches", "samples")
