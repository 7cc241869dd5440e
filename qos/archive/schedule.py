"""Keeping a pool busy with what the journal lacks, a few tasks at a time."""

import threading
from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import NamedTuple

from qos.archive.journal import Journal, Record
from qos.archive.pools import Pool
from qos.archive.tasks import Answer, Findings, Output, Plan, Task
from qos.errors import QosError
from qos.settings.schema import Settings

_TASKS_PER_WORKER = 2  # so that none waits for its next
_POLL_SECONDS = 0.1


class Video(NamedTuple):
    name: str
    path: str  # absolute
    nbytes: int
    stamp: str  # changes with the file and with the settings


class Progress(NamedTuple):
    """Of the files that this scan has to examine."""

    done: int
    files: int
    share: float  # of their bytes


class Schedule:
    def __init__(
        self, videos: Sequence[Video], journal: Journal, settings: Settings, outputs: frozenset[Output]
    ) -> None:
        self._journal, self._settings, self._outputs = journal, settings, outputs
        self._waiting = deque(video for video in videos if self._is_unfinished(video))
        self._ready: deque[tuple[Video, Task, float]] = deque()  # each with its share of the file
        self._open_tasks = Counter[str]()  # of each video that has been begun
        self._nbytes = sum(video.nbytes + 1 for video in self._waiting)
        self.progress = Progress(0, len(self._waiting), 0.0)

    def run(self, pool: Pool, stop: threading.Event, on_progress: Callable[[Progress], object]) -> None:
        running: dict[Future[Answer], tuple[Video, Task, float]] = {}
        on_progress(self.progress)
        while (self._waiting or self._ready or running) and not stop.is_set():
            room = _TASKS_PER_WORKER * max(pool.workers(), 1)
            while (self._ready or self._waiting) and len(running) < room:
                if not self._ready:
                    self._begin(self._waiting.popleft())
                job = self._ready.popleft()
                running[pool.submit(job[1])] = job
            for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                self._take(*running.pop(future), _answer_of(future))
                on_progress(self.progress)

    def _is_unfinished(self, video: Video) -> bool:
        record = self._journal.read(video.path, video.stamp)
        return record.needs_plan or bool(record.missing(self._outputs))

    def _begin(self, video: Video) -> None:
        if (record := self._journal.read(video.path, video.stamp)).needs_plan:
            self._add(video, Task(Path(video.path), self._settings), 0.0)
        else:
            self._add_pieces(video, record)

    def _add_pieces(self, video: Video, record: Record) -> None:
        for piece in (pieces := record.missing(self._outputs)):
            outputs = self._outputs | record.findings.get(piece.number, Findings()).outputs  # it loses none
            self._add(video, Task(Path(video.path), self._settings, piece, outputs), 1 / len(pieces))

    def _add(self, video: Video, task: Task, share: float) -> None:
        self._ready.append((video, task, share))
        self._open_tasks[video.path] += 1

    def _take(self, video: Video, task: Task, share: float, answer: Answer) -> None:
        outcome = answer.outcome
        if outcome.trouble:  # the row names the file
            cause = outcome.trouble.cause.replace(video.path, "the file").encode(errors="replace").decode()
            outcome = outcome._replace(trouble=outcome.trouble._replace(cause=cause))
        if isinstance(outcome, Plan):
            self._journal.note_plan(video.path, video.stamp, outcome)
            self._add_pieces(video, Record(outcome, {}))
            share = 0.0 if outcome.pieces else 1.0
        elif task.piece:
            self._journal.note_findings(video.path, task.piece, outcome, answer.contents)
        self._open_tasks -= {video.path: 1}
        done, files, so_far = self.progress
        so_far += share * (video.nbytes + 1) / self._nbytes
        self.progress = Progress(done + (video.path not in self._open_tasks), files, min(so_far, 1.0))


def _answer_of(future: Future[Answer]) -> Answer:
    try:
        return future.result()
    except Exception as error:  # no file can cause one: `WorkerProcesses` turns those into answers
        raise QosError(
            f"A worker failed with {type(error).__name__}: {error}. The same command carries on."
        ) from error
