"""The parent's end of the worker: starts it, and reads its reports."""

import json
import os
import threading
from contextlib import closing

from qos.child import Child, ChildError
from qos.errors import QosError
from qos.sources.job import JOB_VARIABLE, Job
from qos.sources.reports import Pause, ReadError, Reports


def run_worker(job: Job, halt: threading.Event, timeout: float, stdin: int) -> Reports:
    """Ends with the input or soon after `halt` is set. `timeout` seconds of silence are a `ReadError`.

    Neither Python's start nor the time that the reader takes counts against the camera.
    """
    environment = {
        "OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS": "0",  # they make Windows slow to open a webcam
        **os.environ,
        JOB_VARIABLE: json.dumps(job),
    }
    with closing(Child("qos.sources.worker", halt, stdin, environment)) as child:
        try:
            for message in child.messages():
                if isinstance(message, QosError):
                    raise message
                yield message
                child.expect(timeout + (message.seconds if isinstance(message, Pause) else 0))
        except ChildError as error:
            raise ReadError(str(error)) from None
