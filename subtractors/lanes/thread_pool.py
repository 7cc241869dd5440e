"""Running a kernel on several threads.

Every thread calls the same serial kernel, whose `for y in rows(share)` claims bands of rows from a shared
counter. The caller starts at once and a helper joins when it wakes, so a busy core delays nobody. Unlike
numba's own threading layers this needs no system library, is safe from any thread, and leaves the cores to
the decoder between frames.
"""

import os
import threading
import time
from collections.abc import Sequence
from queue import SimpleQueue
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import intrinsic, lower_builtin, models, register_model

from subtractors.container import usable_cores
from subtractors.lanes.jit import kernel, step

Share = np.ndarray  # four int64 counters, named below
_Job = list[Any]  # a kernel and its arguments; emptied once it is done
_CLAIMED, _FINISHED, _TOTAL, _BAND = range(4)
_WORTH_SHARING = 120e-6  # seconds; waking a helper takes about half of this
_BANDS_PER_THREAD = 12
_SPINS = 400_000
_NAP = 20e-6  # seconds; when a helper has lost its core, this one is offered


class _RowIterator(types.SimpleIteratorType):
    def __init__(self) -> None:
        super().__init__("claimed_rows", types.int64)


@register_model(_RowIterator)
class _RowIteratorModel(models.StructModel):
    def __init__(self, manager: Any, iterator: _RowIterator) -> None:
        cells = [(name, types.EphemeralPointer(types.int64)) for name in ("first", "row", "end")]
        super().__init__(manager, iterator, [("share", types.CPointer(types.int64)), *cells])


@intrinsic
def rows(typing: Any, share: Any) -> Any:
    """Iterate over the rows that this thread claims. The loop must run to its end."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        state = context.make_helper(builder, signature.return_type)
        state.share = context.make_array(share)(context, builder, values[0]).data
        zero = context.get_constant(types.int64, 0)
        state.first, state.row, state.end = (cgutils.alloca_once_value(builder, zero) for _ in range(3))
        return state._getvalue()

    return _RowIterator()(share), emit


@lower_builtin("iternext", _RowIterator)
@iternext_impl(RefType.UNTRACKED)
def _next_row(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    state = context.make_helper(builder, signature.args[0], values[0])
    claimed, finished, total, band = (cgutils.gep(builder, state.share, index) for index in range(4))
    with builder.if_then(builder.icmp_signed("==", builder.load(state.row), builder.load(state.end))):
        builder.atomic_rmw(
            "add", finished, builder.sub(builder.load(state.end), builder.load(state.first)), "release"
        )
        first = builder.atomic_rmw("add", claimed, builder.load(band), "monotonic")
        end, last = builder.add(first, builder.load(band)), builder.load(total)
        builder.store(first, state.first)
        builder.store(first, state.row)
        builder.store(builder.select(builder.icmp_signed("<", end, last), end, last), state.end)
    row = builder.load(state.row)
    result.set_valid(builder.icmp_signed("<", row, builder.load(state.end)))
    result.yield_(row)
    builder.store(builder.add(row, row.type(1)), state.row)


@intrinsic
def _finished_rows(typing: Any, share: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        counters = context.make_array(share)(context, builder, values[0]).data
        return builder.load_atomic(cgutils.gep(builder, counters, _FINISHED), "acquire", 8)

    return types.int64(share), emit


@step
def is_finished(share: Share) -> bool:
    """Spin a little for the last bands, which is quicker than being woken."""
    spins = 0
    while spins < _SPINS and _finished_rows(share) < share[_TOTAL]:
        spins += 1
    return spins < _SPINS


@kernel
def _await_rows(share: Share) -> bool:
    return is_finished(share)


_inboxes: list[SimpleQueue[_Job]] = []  # one for each helper thread of the process
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_inboxes.clear)


def _help(inbox: SimpleQueue[_Job]) -> None:
    while True:
        if job := inbox.get().copy():
            job[0](*job[1:])
        del job  # or a discarded model would stay in memory


def _helpers(count: int) -> list[SimpleQueue[_Job]]:
    while len(_inboxes) < count:
        inbox: SimpleQueue[_Job] = SimpleQueue()
        threading.Thread(target=_help, args=(inbox,), name="qos-lanes", daemon=True).start()
        _inboxes.append(inbox)
    return _inboxes[:count]


class ThreadPool:
    """Runs kernels on up to `threads` threads; 0 means one for each core."""

    def __init__(self, threads: int = 0) -> None:
        self._seconds: dict[Any, float] = {}  # the work that each kernel took last time
        self.resize(threads)

    def __reduce__(self) -> tuple[Any, ...]:
        return ThreadPool, (self._asked,)  # the cores and the timings are this machine's

    def resize(self, threads: int) -> None:
        self._asked, self.threads = threads, threads or usable_cores()

    def run(self, work: Any, height: int, *arguments: Any) -> None:
        """Have `work(share, *arguments)` do rows 0 to `height`, and wait until all are done."""
        threads = self._threads_for(work)
        share = np.array(_share(height, threads), np.int64)
        job, started = _offer(threads, work, share, *arguments), time.perf_counter()
        work(share, *arguments)
        # Asked even when alone, so that it is compiled with the first kernel and not amid a stream.
        while not _await_rows(share):
            time.sleep(_NAP)
        self._end(job, (time.perf_counter() - started) * threads)

    def run_stages(self, work: Any, heights: Sequence[int], *arguments: Any) -> None:
        """Like `run` for several passes in one kernel, which wakes each helper only once.

        `work(shares, *arguments)` does the rows of each share in turn. It returns False as soon as
        `is_finished` does, and True at the end. Called again, it finds no rows left in the earlier passes.
        """
        threads = self._threads_for(work)
        shares = np.array([_share(height, threads) for height in heights], np.int64)
        job, started = _offer(threads, work, shares, *arguments), time.perf_counter()
        while not work(shares, *arguments):
            time.sleep(_NAP)
        self._end(job, (time.perf_counter() - started) * threads)

    def _threads_for(self, work: Any) -> int:
        return min(self.threads, 1 + int(self._seconds.get(work, 0) / _WORTH_SHARING))

    def _end(self, job: _Job, seconds: float) -> None:
        self._seconds[job[0]] = seconds
        job.clear()  # on a busy machine a helper falls far behind, and its inbox would keep every frame


def _offer(threads: int, *call: Any) -> _Job:
    job = list(call)
    for inbox in _helpers(threads - 1):
        inbox.put(job)
    return job


def _share(height: int, threads: int) -> tuple[int, int, int, int]:
    return 0, 0, height, height if threads == 1 else -(-height // (threads * _BANDS_PER_THREAD))
