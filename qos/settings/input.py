"""The section that sources read."""

from typing import Annotated

from pydantic import Field

from subtractors.section import Section, setting

Count16 = Annotated[int, Field(ge=0, le=65535)]
ASSUMED_FPS = 25.0


class InputSettings(Section):
    """How the source is opened and read."""

    live: bool | None = setting(
        None, "Whether the source is live (newest frame, reconnect). Unset: decided from its name.", "restart"
    )
    fps: float | None = setting(
        None,
        f"Frame rate to ask of a webcam, and to assume without timestamps. Unset: the source's, else "
        f"{ASSUMED_FPS:g}.",
        "restart",
        gt=0,
        le=100_000,
    )
    range: tuple[Count16, Count16] | None = setting(
        None, "The 16-bit counts that become black and white. Unset: fixed at the warm-up.", "relearn"
    )
