from subtractors.section import OpenCvSettings, setting


class Settings(OpenCvSettings):
    """OpenCV's MOG2, a mixture of Gaussians, as a baseline."""

    threshold: float = setting(16.0, "OpenCV's varThreshold. Lower finds more.", ge=1, le=10_000)
