"""The sections that the runner and the recorder read."""

from subtractors.section import Section, setting


class OutputSettings(Section):
    """What is written to disk."""

    path: str | None = setting(None, "Folder for PNG masks, or a .mkv file for lossless video.", "restart")


class MotionSettings(Section):
    """When foreground becomes a motion event."""


class ModelSettings(Section):
    """Saved models."""
