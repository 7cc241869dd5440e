"""The parent's end of the worker: starts it, reads its reports, and kills it when it stalls."""

import json
import math
import os
import pickle
import subprocess
import sys
import threading
import time

from qos.errors import QosError
from qos.sources.job import JOB_VARIABLE, Job
from qos.sources.reports import Pause, ReadError, Reports


def run_worker(job: Job, halt: threading.Event, timeout: float, stdin: int) -> Reports:
    """Ends with the input or soon after `halt` is set. `timeout` seconds of silence are a `ReadError`."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "qos.sources.worker"],
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # the libraries' messages may hold the password
        env=_environment(job),
        start_new_session=True,  # out of the terminal's reach
        pipesize=1 << 20,
    )
    assert process.stdout
    deadline = math.inf  # Python's start does not count against the camera
    done, timed_out = threading.Event(), threading.Event()

    def watch() -> None:
        while not (done.wait(0.05) or halt.is_set()):
            if time.monotonic() > deadline:
                timed_out.set()
                break
        process.kill()

    watchdog = threading.Thread(target=watch, name="watchdog", daemon=True)
    watchdog.start()
    try:
        while True:
            try:
                message = pickle.load(process.stdout)
            except (EOFError, pickle.UnpicklingError):
                break
            if isinstance(message, QosError):
                raise message
            deadline = math.inf  # nor does the time that the reader takes
            yield message
            deadline = time.monotonic() + timeout + (message.seconds if isinstance(message, Pause) else 0)
        status = process.wait()
    finally:
        done.set()
        watchdog.join()
        process.communicate()
    if status and not halt.is_set():
        raise ReadError(
            "it does not answer" if timed_out.is_set() else f"the decoder crashed (status {status})"
        )


def _environment(job: Job) -> dict[str, str]:
    return {
        "OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS": "0",  # they make Windows slow to open a webcam
        **os.environ,
        JOB_VARIABLE: json.dumps(job),
        # Python's imports ignore any other entry too.
        "PYTHONPATH": os.pathsep.join(entry for entry in sys.path if isinstance(entry, str)),
        "OPENBLAS_NUM_THREADS": "1",
    }
