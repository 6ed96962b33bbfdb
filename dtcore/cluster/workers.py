"""Where tasks run. Dask schedules them, moves and spills their results, and repeats those of a worker that died."""

import functools
import itertools
import weakref
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeVar

Result = TypeVar("Result")

Held = Any
"""A task's result, which stays where it was made. A task that is given one, or a list of them, gets the results."""

TASK_SHARE = 0.22
"""Of a thread's memory. Dask keeps results in up to 70% of it, and kills a worker at 95%."""
MOST_TASK_BYTES = 2**32
"""Larger tasks would save little, and would leave workers idle."""

FAN_IN = 8


class Workers:
    """Runs each task at once, in this process. That serves a rehearsal."""

    n_threads = 1

    def __init__(self, task_bytes: int) -> None:
        self.task_bytes = task_bytes
        """What one task may use, with its inputs."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        return

    def map(self, function: Callable[..., Any], *arguments: Sequence[Held]) -> list[Held]:
        return list(map(function, *arguments))

    def read(self, function: Callable[..., Any], names: Sequence[str], tables: Sequence[Any]) -> list[Held]:
        """`function(name, table)` of each. On a cluster, the tables are Dask's `Delayed` objects."""
        return self.map(function, names, tables)

    def gather(self, held: Sequence[Held]) -> list[Any]:
        return list(held)

    def when_done(self, held: Held, call: Callable[[], None]) -> None:
        call()

    def submit(self, function: Callable[..., Any], *arguments: Held) -> Held:
        return self.map(function, *([one] for one in arguments))[0]

    def share(self, value: Any) -> Held:
        """Send a value once, for many tasks. As the result of a task, it outlives a worker."""
        return self.submit(functools.partial(_first, value), None)

    def reduce(self, merge: Callable[[list[Result]], Result], held: Sequence[Held]) -> Result:
        """Merge some results, a few at a time, and fetch what is left."""
        return self.gather([self.merged(merge, held)])[0]  # type: ignore[no-any-return]

    def merged(self, merge: Callable[[list[Any]], Any], held: Sequence[Held]) -> Held:
        while len(held) > 1:
            held = self.map(merge, [list(held[at : at + FAN_IN]) for at in range(0, len(held), FAN_IN)])
        return held[0]


def _first(value: Any, _: None) -> Any:
    return value


class DaskWorkers(Workers):
    """Leaving it cancels the tasks that are left, and frees all that the workers hold."""

    def __init__(self, client: Any, task_bytes: int | None) -> None:
        client.wait_for_workers(1)
        workers = client.run_on_scheduler(_sizes)
        shares = (TASK_SHARE * memory / threads for memory, threads in workers if memory)
        super().__init__(task_bytes or int(min([MOST_TASK_BYTES, *shares])))
        self.n_threads = sum(threads for _, threads in workers)
        self._client, self._turns, self._is_open = client, itertools.count(), True
        self._futures: list[weakref.ref[Any]] = []

    def __exit__(self, *_: object) -> None:
        self._is_open = False
        self._client.cancel([future for ref in self._futures if (future := ref()) is not None])

    def map(self, function: Callable[..., Any], *arguments: Sequence[Held]) -> list[Held]:
        if not len(arguments[0]):
            return []
        # Earlier tasks go first, so that one column's sorted values are used up before the next one's are made.
        return self._watched(self._client.map(function, *arguments, pure=False, priority=-next(self._turns)))

    def read(self, function: Callable[..., Any], names: Sequence[str], tables: Sequence[Any]) -> list[Held]:
        from dask import delayed

        # The tables' own results may be the user's too, so only these new tasks are ever cancelled.
        return self._watched(self._client.compute(list(map(delayed(function, pure=False), names, tables))))

    def gather(self, held: Sequence[Held]) -> list[Any]:
        return self._client.gather(list(held))  # type: ignore[no-any-return]

    def when_done(self, held: Held, call: Callable[[], None]) -> None:
        held.add_done_callback(lambda _: call())

    def _watched(self, futures: list[Any]) -> list[Any]:
        self._futures += map(weakref.ref, futures)
        if not self._is_open:  # another thread has ended the fit
            self._client.cancel(futures)
        return futures


def _sizes(dask_scheduler: Any) -> list[tuple[int, int]]:
    return [(worker.memory_limit, worker.nthreads) for worker in dask_scheduler.workers.values()]
