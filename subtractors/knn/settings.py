from subtractors.section import OpenCvSettings, setting


class Settings(OpenCvSettings):
    """OpenCV's KNN, which counts near samples, as a baseline."""

    threshold: float = setting(400.0, "OpenCV's dist2Threshold. Lower finds more.", ge=1, le=200_000)
