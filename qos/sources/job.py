"""What the worker is asked to read."""

from typing import NamedTuple

JOB_VARIABLE = "QOS_WORKER_JOB"  # other users can read a command line, but not an environment


class Job(NamedTuple):
    """The fields from `fps` to `tls_verify` are the input settings of the same names."""

    target: str | int
    is_webcam: bool
    live: bool
    fps: float | None
    width: int | None
    height: int | None
    format: str | None
    ca_file: str | None
    tls_verify: bool
    keeps_packets: bool = False
