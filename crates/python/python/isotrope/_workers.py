"""Takes the errands of one job to an executor.

The state of a job stays with its caller, and an errand is a pure function of its bytes, so an executor may repeat one
anywhere. A worker sets up once from the job's brief, which is sent only where it turns out to be missing.
"""

import os
import threading
import uuid
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager
from typing import Any, TypeAlias

from . import _native
from .errors import InputError

Parcel: TypeAlias = tuple[bytes, list[_native.Oracle]]

KEPT_WORKERS = 2
WAIT_SECONDS = 0.05

_workers: dict[str, _native.Worker] = {}
_locks: dict[int, threading.Lock] = {}


def serve(job: str, parcel: Parcel | None, errand: bytes) -> bytes | None:
    """Runs on the executor. None asks for the parcel."""
    # A forked process must not wait for a lock that its parent held.
    with _locks.setdefault(os.getpid(), threading.Lock()):
        worker = _workers.get(job)
        if worker is None and parcel is not None:
            for old in list(_workers)[: 1 - KEPT_WORKERS]:
                _workers.pop(old, None)
            worker = _workers[job] = _native.Worker(*parcel)
    return None if worker is None else worker.serve(errand)


def as_executor(executor: Any) -> Executor:
    """Any `concurrent.futures.Executor`, or that of a Dask client."""
    if hasattr(executor, "get_executor"):
        executor = executor.get_executor(pure=False)
    if not isinstance(executor, Executor):
        raise InputError(f"`executor` must be a concurrent.futures.Executor or a Dask client, not {executor!r}")
    return executor


class Courier:
    """The native module calls `brief` once, and for each round `send` and then `collect` until that has replies."""

    def __init__(self, executor: Executor, oracles: list[_native.Oracle]) -> None:
        self.executor, self.job, self.parcel = executor, uuid.uuid4().hex, (b"", oracles)
        self.errands: list[bytes] = []
        self.replies: dict[int, bytes] = {}
        self.pending: dict[Future[bytes | None], int] = {}

    def brief(self, brief: bytes) -> None:
        self.parcel = (brief, self.parcel[1])

    def submit(self, index: int, parcel: Parcel | None) -> None:
        self.pending[self.executor.submit(serve, self.job, parcel, self.errands[index])] = index

    def send(self, errands: list[bytes]) -> None:
        self.errands, self.replies = errands, {}
        for index in range(len(errands)):
            self.submit(index, None)

    def collect(self) -> list[bytes] | None:
        for future in wait(self.pending, WAIT_SECONDS, FIRST_COMPLETED).done:
            index, reply = self.pending.pop(future), future.result()
            if reply is None:
                self.submit(index, self.parcel)
            else:
                self.replies[index] = reply
        return None if self.pending else [self.replies[index] for index in range(len(self.errands))]


@contextmanager
def courier(executor: Any, problem: _native.Problem) -> Iterator[Courier | None]:
    """One for the executor, if there is one."""
    if executor is None:
        yield None
        return
    own = Courier(as_executor(executor), problem.oracles)
    try:
        yield own
    finally:
        _workers.pop(own.job, None)
        for future in own.pending:
            future.cancel()
