"""The child process that decodes whatever can block: cameras, streams and pipes.

A driver or a name lookup cannot be interrupted, and a decoder can crash. A process can be killed at any
moment. It pickles each report to stdout, and lastly the error that ended it, if any.
"""

import json
import os
from collections.abc import Iterator

from qos.child import serve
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


if __name__ == "__main__":
    serve(_messages(Job(*json.loads(os.environ[JOB_VARIABLE]))))
