from subtractors.section import MethodSettings, WindowSize, at_most, median_setting, setting


class Settings(MethodSettings):
    """PBAS (Hofmann, Tiefenbacher and Rigoll, 2012): each pixel tunes its own threshold and pace."""

    samples: int = setting(35, "Samples kept for each pixel.", "relearn", ge=2, le=200)
    matches: int = setting(2, "Matching samples that make a pixel background.", ge=1, le=8)
    radius_min: float = setting(18.0, "The lowest threshold (R_lower). Lower finds more.", ge=1, le=250)
    radius_scale: float = setting(
        10.0, "The threshold aimed at, in mean minimal distances (R_scale). Lower finds more.", ge=0, le=50
    )
    radius_step: float = setting(0.05, "Share by which the threshold moves in a frame.", ge=0, le=0.5)
    period_min: float = setting(2.0, "Fewest frames between updates (T_lower).", ge=1, le=10_000)
    period_max: float = setting(200.0, "Most frames between updates (T_upper).", ge=1, le=10_000)
    period_up: float = setting(1.0, "How fast foreground slows updates down (T_inc).", ge=0, le=100)
    period_down: float = setting(0.07, "How fast background speeds them up (T_dec).", ge=0, le=100)
    gradient_weight: float = setting(10.0, "Weight of the gradient against the value (α).", ge=0, le=50)
    median: WindowSize = median_setting(9)

    _check_matches = at_most("matches", "samples")
    _check_periods = at_most("period_min", "period_max")
