"""How many threads to use, and a pool that shares work among them."""

import os
import threading
from collections.abc import Callable, Sequence
from typing import Any, Generic, Self, TypeVar

from dtcore.errors import DataError

Item = TypeVar("Item")
Result = TypeVar("Result")


def count_threads(n_jobs: int | None, *, is_large: bool = True) -> int:
    """The threads that `n_jobs` asks for: -1 is every core, and None is this process's fair share.

    Work that is not large gets one thread. `n_jobs` is then only checked, which spares it importing joblib.
    """
    if n_jobs is not None and (n_jobs == 0 or not hasattr(n_jobs, "__index__")):
        raise DataError(f"n_jobs must be a whole number other than 0, or None; got {n_jobs!r}.")
    if not is_large:
        return 1
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    import joblib

    cores: int = joblib.cpu_count()  # it heeds a container's CPU quota, and this process's affinity
    if n_jobs is not None:
        return max(1, cores + 1 + n_jobs)
    allowance = os.environ.get("OMP_NUM_THREADS", "")  # loky and Dask set it in their worker processes
    if allowance.isdigit():
        return max(1, min(cores, int(allowance)))
    # joblib's other workers get no allowance. Its nesting level is the only sign of being in one.
    return 1 if joblib.parallel.get_active_backend()[0].nesting_level else cores


class _Abandoned(BaseException):
    """Unwinds a thread whose work is no longer wanted."""


class _Job(Generic[Item, Result]):
    def __init__(self, function: Callable[[Item], Result], items: Sequence[Item]) -> None:
        self.function, self.items = function, items
        self.results: list[Any] = [None] * len(items)
        self.started = self.finished = 0


class ThreadPool:
    """Threads that start when first needed. One that waits for others takes on their work meanwhile.

    So calls of `map` may nest, on which `concurrent.futures` would deadlock.
    """

    def __init__(self, n_threads: int) -> None:
        self.n_threads = n_threads
        self.idle = n_threads - 1
        self._threads: list[threading.Thread] = []
        self._open: list[_Job[Any, Any]] = []
        self._failure: BaseException | None = None
        # The lock is entered directly. Ctrl-C could land in the condition's own Python, and leave it held.
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._threads:
            self._fail(_Abandoned())
            for thread in self._threads:
                thread.join()

    def check(self) -> None:
        """Raise another thread's error here. Long work calls this now and then, so that it ends promptly."""
        if self._failure is not None:
            raise self._failure

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """`function` of each item, in order. Calls may nest."""
        if self.n_threads == 1 or len(items) < 2:
            return [function(item) for item in items]
        job = _Job(function, items)
        with self._lock:
            self._open.append(job)
            self._changed.notify_all()
            while len(self._threads) < self.n_threads - 1:
                thread = threading.Thread(target=self._serve, daemon=True)
                thread.start()  # it waits for the lock, so it cannot start threads in turn
                self._threads.append(thread)
        self._work(job)
        return job.results

    def _serve(self) -> None:
        with self._lock:
            self.idle -= 1
        try:
            self._work(None)
        except BaseException as failure:
            self._fail(failure)

    def _work(self, awaited: _Job[Any, Any] | None) -> None:
        while True:
            with self._lock:
                while True:
                    self.check()
                    if awaited is not None and awaited.finished == len(awaited.items):
                        return
                    if self._open:
                        break
                    self.idle += 1
                    self._changed.wait()
                    self.idle -= 1
                job = awaited if awaited in self._open else self._open[0]
                index = job.started
                job.started += 1
                if job.started == len(job.items):
                    self._open.remove(job)
            job.results[index] = job.function(job.items[index])
            with self._lock:
                job.finished += 1
                if job.finished == len(job.items):
                    self._changed.notify_all()
            del job  # an idle thread must not keep its arrays alive

    def _fail(self, failure: BaseException) -> None:
        with self._lock:
            self._failure = self._failure or failure
            self._changed.notify_all()


def run_all(tasks: Sequence[Callable[[], Result]], n_threads: int) -> list[Result]:
    """Call every task, on up to `n_threads` threads."""
    with ThreadPool(max(1, min(n_threads, len(tasks)))) as pool:
        return pool.map(lambda task: task(), tasks)
