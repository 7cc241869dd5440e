"""Where tasks are done: on this machine's cores, or on a Dask cluster."""

import logging
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Protocol

from qos.archive.processes import WorkerProcesses
from qos.archive.tasks import Answer, Task
from qos.errors import QosError
from qos.extras import require
from qos.memory import available_memory
from qos.sources.secrets import redact_address
from subtractors.container import usable_cores

log = logging.getLogger(__name__)
_CONNECT_SECONDS, _RECOUNT_SECONDS = 10, 2.0
_WORKER_BYTES = 3 << 29  # at most, with 1080p frames
_processes = WorkerProcesses()  # of a Dask worker


class Pool(Protocol):
    def submit(self, task: Task) -> Future[Answer]: ...

    def workers(self) -> int:
        """How many tasks it can do at once."""

    def close(self) -> None: ...


class LocalPool:
    def __init__(self, jobs: int | None) -> None:
        jobs = jobs or max(min(usable_cores(), available_memory() // _WORKER_BYTES), 1)
        self._jobs, self._processes, self._threads = jobs, WorkerProcesses(), ThreadPoolExecutor(jobs, "scan")

    def submit(self, task: Task) -> Future[Answer]:
        return self._threads.submit(self._processes.do, task)

    def workers(self) -> int:
        return self._jobs

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._processes.halt.set()
        self._threads.shutdown()
        self._processes.dismiss_idle()


class ClusterPool:
    """Dask does a task again elsewhere if its worker dies."""

    def __init__(self, address: str) -> None:
        distributed = require("distributed", "cluster")
        self._name = redact_address(address) if "@" in address else address
        try:
            self._client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise QosError(f"Cannot reach a Dask scheduler at {self._name}: {error}") from None
        self._executor = self._client.get_executor(pure=False)
        self._workers, self._recount_due = -1, 0.0

    def submit(self, task: Task) -> Future[Answer]:
        return self._executor.submit(_do, task)

    def workers(self) -> int:
        if time.monotonic() >= self._recount_due:
            self._recount_due, before = time.monotonic() + _RECOUNT_SECONDS, self._workers
            try:
                self._workers = sum(self._client.nthreads().values())
            except Exception:  # Dask has many ways to say so
                raise QosError(
                    f"The Dask scheduler at {self._name} is gone. The same command carries on."
                ) from None
            if before and not self._workers:
                log.info("Waiting for workers. Start one with: dask worker %s", self._name)
        return self._workers

    def close(self) -> None:
        with suppress(Exception):  # the cluster may be gone
            self._client.run(_dismiss_idle, on_error="ignore")
        self._client.close()


def _do(task: Task) -> Answer:
    return _processes.do(task)


def _dismiss_idle() -> None:
    _processes.dismiss_idle()
