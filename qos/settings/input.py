"""The section that sources read."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from qos.rates import ASSUMED_FPS, SNAPSHOT_FPS
from subtractors.section import Section, setting

Count16 = Annotated[int, Field(ge=0, le=65535)]


def _rising(pair: tuple[int, int]) -> tuple[int, int]:
    if pair[0] >= pair[1]:
        raise ValueError("the count for black must come first, and be lower than that for white")
    return pair


class InputSettings(Section):
    """How the source is opened and read."""

    live: bool | None = setting(
        None, "Whether the source is live (newest frame, reconnect). Unset: decided from its name.", "restart"
    )
    loop: bool = setting(False, "Play a file again and again, for tuning.", "restart")
    start: float = setting(0.0, "Seconds into a file at which to begin.", "restart", ge=0, le=10**9)
    end: float | None = setting(
        None, "Seconds into a file at which to stop. Unset: its end.", "restart", gt=0, le=10**9
    )
    wait: bool = setting(False, "Keep trying if a camera or stream is not up at the start.", "restart")
    timeout: float = setting(
        5.0,
        "Seconds without a frame after which a camera or stream counts as lost. Opening may take 5 more.",
        "restart",
        ge=0.1,
        le=3600,
    )
    password_env: str | None = setting(
        None, "Name of the environment variable that holds the password for the source's URL.", "restart"
    )
    ca_file: str | None = setting(
        None, "PEM file of the certificates to trust for https and rtsps. Unset: the system's.", "restart"
    )
    tls_verify: bool = setting(True, "Check the certificate of an https or rtsps source.", "restart")
    width: int | None = setting(None, "Frame width to ask of a webcam.", "restart", ge=1, le=8192)
    height: int | None = setting(None, "Frame height to ask of a webcam.", "restart", ge=1, le=8192)
    format: str | None = setting(
        None, "Pixel format to ask of a webcam: MJPG, YUYV, Y16…", "restart", pattern=r"^[A-Za-z0-9 ]{2,4}$"
    )
    fps: float | None = setting(
        None,
        "Frame rate to ask of a webcam, to poll a snapshot URL at, and to give a stream without timestamps. "
        f"Unset: the source's, else {ASSUMED_FPS:g} ({SNAPSHOT_FPS:g} for snapshots).",
        "restart",
        gt=0,
        le=100_000,
    )
    range: Annotated[tuple[Count16, Count16], AfterValidator(_rising)] | None = setting(
        None, "The 16-bit counts that become black and white. Unset: they follow the scene.", "relearn"
    )

    @model_validator(mode="after")
    def _ends_after_its_start(self) -> Self:
        if self.end is not None and self.end <= self.start:
            raise ValueError(f"end (--to, {self.end:g}) must be later than start (--from, {self.start:g}).")
        return self
