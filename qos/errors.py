"""Failures whose message is meant for the user. The command prints it and exits with `exit_status`."""


class QosError(Exception):
    """A failure at run time."""

    exit_status = 1


class SettingsError(QosError, ValueError):
    """Wrong usage or settings."""

    exit_status = 2


class FrameError(QosError, ValueError):
    """A frame that cannot be segmented."""


class ModelError(QosError, ValueError):
    """A model that cannot be saved, loaded or used."""
