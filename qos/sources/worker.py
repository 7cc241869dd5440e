"""The child process that decodes whatever can block: cameras, streams and pipes.

A driver or a name lookup cannot be interrupted, and a decoder can crash. A process can be killed at any
moment. It pickles each report to stdout, and lastly the error that ended it, if any.
"""

import json
import os
import pickle
import signal
import threading
import time
from collections.abc import Iterator

import psutil

from qos.errors import QosError
from qos.sources.job import JOB_VARIABLE, Job
from qos.sources.network import read_stream
from qos.sources.reports import ReadError, Report
from qos.sources.webcam import read_webcam


def _messages(job: Job) -> Iterator[Report | QosError]:
    try:
        yield from read_webcam(job) if job.is_webcam else read_stream(job)
    except QosError as error:
        yield error
    except Exception as error:  # its text may hold the password
        yield ReadError(f"the decoder failed with {type(error).__name__}")


def _end_with(parent: psutil.Process | None) -> None:
    """A parent that is killed outright cannot end this process, which may be blocked for good."""
    while parent and parent.is_running() and parent.pid == os.getppid():
        time.sleep(0.5)
    os._exit(1)


def main() -> None:
    threading.Thread(target=_end_with, args=(psutil.Process().parent(),), daemon=True).start()
    # A service manager or a Windows console signals every process. The parent must not see an outage first.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.SIG_IGN)
    with os.fdopen(os.dup(1), "wb") as output:
        os.dup2(2, 1)  # libraries print to stdout too
        for message in _messages(Job(*json.loads(os.environ[JOB_VARIABLE]))):
            if message is not None:
                pickle.dump(message, output, pickle.HIGHEST_PROTOCOL)  # which does not copy the pixels
                output.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
