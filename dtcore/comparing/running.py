"""Hands the fold jobs to joblib's workers, local or on a Dask cluster. Each worker gets a table once."""

import contextlib
import functools
import itertools
import pickle
import tempfile
import uuid
import warnings
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import joblib

from dtcore.comparing.imports import Imports
from dtcore.comparing.models import FoldedDataset, Model, Outcome, describe
from dtcore.errors import DataError, import_extra


class FoldJob(NamedTuple):
    """One model on one fold of one data set, each by its position. It also indexes a result's arrays."""

    data: int
    model: int
    repeat: int
    fold: int


Finished = tuple[FoldJob, Outcome | str]
"""A job with its outcome, or with the message of its failure."""


class Workers(contextlib.ExitStack):
    """Runs fold jobs. Leaving its `with` block closes the connection and removes the tables that it sent."""

    def __init__(
        self,
        folded: Sequence[FoldedDataset],
        models: Sequence[Model],
        *,
        n_jobs: int | None,
        scheduler: Any,
        **options: bool,
    ) -> None:
        super().__init__()
        self._folded, self._models, self._options = folded, models, options
        self._n_jobs, self._scheduler = n_jobs, scheduler
        self._sent: dict[int, Any] = {}
        self._token = uuid.uuid4().hex

    def run(self, jobs: Sequence[FoldJob]) -> Generator[Finished, None, None]:
        """Each job's outcome, as they finish."""
        left = list(jobs)
        if jobs and joblib.effective_n_jobs(self._pool[1]) > 1:
            left = []
            for job, outcome in self._run_on_workers(jobs):
                if outcome is None:
                    left.append(job)
                else:
                    yield job, outcome
            if left:
                warnings.warn(
                    "Some folds run in this process, one at a time, because the workers' copy of a module of "
                    "yours differs from the one here. Was it edited, or assigned to, after it was imported?",
                    stacklevel=2,
                )
        for job in sorted(left):
            yield (
                job,
                self._models[job.model].run(self._folded[job.data], job.repeat, job.fold, **self._options),
            )

    @functools.cached_property
    def _pool(self) -> tuple[Any, int]:
        """joblib's backend, and its `n_jobs`."""
        if self._scheduler is not None:
            client = self._connect(self._scheduler)
            self.enter_context(joblib.parallel_config(backend="dask", client=client))
        backend, configured = joblib.parallel.get_active_backend()
        n_jobs = (configured or -1) if self._n_jobs is None else self._n_jobs
        if type(backend) is joblib.parallel.MultiprocessingBackend:
            # Its pool cannot send a notebook's code, and waits for ever if a worker dies. loky's processes do neither.
            self.enter_context(joblib.parallel_config(backend="loky"))
            backend, _ = joblib.parallel.get_active_backend()
        return backend, n_jobs

    @functools.cached_property
    def _imports(self) -> tuple[Imports, ...] | None:
        """What each model must find in a worker process. Threads need no check."""
        uses_threads = getattr(self._pool[0], "supports_sharedmem", False)
        return None if uses_threads else tuple(map(Imports.of, self._models))

    def _run_on_workers(self, jobs: Sequence[FoldJob]) -> Iterator[tuple[FoldJob, Outcome | str | None]]:
        backend, n_jobs = self._pool
        self._send(sorted({job.data for job in jobs} - self._sent.keys()))
        # Other backends give nothing until a whole group is done, so their groups are small from the start.
        streams = backend.supports_return_generator
        groups, waiting = [list(jobs)] if streams else _by_data_and_model(jobs), set(jobs)
        check = self._token, self._imports
        while groups:
            group = groups.pop(0)
            calls = (
                joblib.delayed(_run)(job, self._sent[job.data], self._models[job.model], check, self._options)
                for job in group
            )
            parallel = joblib.Parallel(
                n_jobs, return_as="generator_unordered" if streams else "list", max_nbytes=None
            )
            try:
                for job, outcome in parallel(calls):
                    waiting.remove(job)
                    yield job, outcome
            except Exception as error:
                # A model that cannot be pickled, or that kills its worker, stops its whole group. The rest of
                # the group is then run one model and data set at a time, so that only the cause fails.
                left = [job for job in group if job in waiting]
                if len(smaller := _by_data_and_model(left)) > 1:
                    groups += smaller
                else:
                    yield from ((job, describe(error)) for job in left)

    def _connect(self, scheduler: Any) -> Any:
        distributed = import_extra("distributed", "dask")
        if isinstance(scheduler, distributed.Client):
            return scheduler
        try:
            return self.enter_context(distributed.Client(scheduler, set_as_default=False))
        except (OSError, ValueError) as error:
            raise DataError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from error

    def _send(self, positions: list[int]) -> None:
        """Put these data sets where workers can fetch them, so that a job carries only a future or a path."""
        backend, handles = self._pool[0], list[Any](self._folded[position] for position in positions)
        if handles and hasattr(backend, "client"):
            handles = backend.client.scatter(handles, hash=False)
        elif handles and isinstance(backend, joblib.parallel.LokyBackend):
            folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="dtcore-")))
            handles = [_store(data, folder / str(number)) for number, data in enumerate(handles)]
        self._sent.update(zip(positions, handles, strict=True))


def _by_data_and_model(jobs: Sequence[FoldJob]) -> list[list[FoldJob]]:
    return [list(group) for _, group in itertools.groupby(jobs, lambda job: job[:2])]


def _store(data: FoldedDataset, path: Path) -> Path:
    with path.open("wb") as file:
        pickle.dump(joblib.wrap_non_picklable_objects(data, keep_wrapper=False), file)
    return path


@functools.lru_cache(maxsize=1)  # jobs come in the order of their data sets
def _fetch(path: Path) -> FoldedDataset:
    with path.open("rb") as file:
        return pickle.load(file)  # type: ignore[no-any-return]


@functools.lru_cache(maxsize=1)
def _check(token: str, imports: tuple[Imports, ...]) -> list[bool]:
    """Once for each comparison's token, before any of its fits can change a module."""
    return [one.are_the_same_here() for one in imports]


def _run(
    job: FoldJob,
    data: FoldedDataset | Path,
    model: Model,
    check: tuple[str, tuple[Imports, ...] | None],
    options: dict[str, bool],
) -> tuple[FoldJob, Outcome | str | None]:
    """In a worker. None hands the job back, since this process holds other code than the caller."""
    token, imports = check
    if imports is not None and not _check(token, imports)[job.model]:
        return job, None
    data = _fetch(data) if isinstance(data, Path) else data
    return job, model.run(data, job.repeat, job.fold, **options)
