"""Hands the folds to joblib's workers, local or on a Dask cluster. Each gets a table once."""

import contextlib
import functools
import itertools
import pickle
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import joblib

from dtcore.comparing.models import FoldedDataset, Model, Outcome, describe
from dtcore.errors import DataError, import_extra


class FoldJob(NamedTuple):
    """One model on one fold of one data set, each by its position. It also indexes a result's arrays."""

    data: int
    model: int
    repeat: int
    fold: int


def run_jobs(
    jobs: Sequence[FoldJob],
    folded: Sequence[FoldedDataset],
    models: Sequence[Model],
    *,
    n_jobs: int | None,
    scheduler: Any,
    **options: bool,
) -> Iterator[tuple[FoldJob, Outcome | str]]:
    """Each job with its outcome or its error, as they finish."""
    if not jobs:
        return
    with contextlib.ExitStack() as stack:
        if scheduler is not None:
            _connect(scheduler, stack)
        backend, configured = joblib.parallel.get_active_backend()
        n_jobs = (configured or -1) if n_jobs is None else n_jobs
        needed = {job.data: folded[job.data] for job in jobs}
        sent = needed if joblib.effective_n_jobs(n_jobs) == 1 else _send(needed, backend, stack)
        # A model that cannot be pickled, or that kills its worker, stops a whole run. So after that
        # each model gets a run of its own on each data set, and only the culprit fails.
        groups, waiting = [list(jobs)], set(jobs)
        while groups:
            group = groups.pop()
            calls = (joblib.delayed(_run)(t, sent[t.data], models[t.model], options) for t in group)
            parallel = joblib.Parallel(n_jobs, return_as="generator_unordered", max_nbytes=None)
            try:
                for job, outcome in parallel(calls):
                    waiting.remove(job)
                    yield job, outcome
            except Exception as error:
                left = [job for job in group if job in waiting]
                suspects = [list(own) for _, own in itertools.groupby(left, lambda job: job[:2])]
                if len(suspects) > 1:
                    groups += reversed(suspects)
                else:
                    yield from ((job, describe(error)) for job in left)


def _connect(scheduler: Any, stack: contextlib.ExitStack) -> None:
    distributed = import_extra("distributed", "dask")
    if not isinstance(scheduler, distributed.Client):
        try:
            scheduler = stack.enter_context(distributed.Client(scheduler, set_as_default=False))
        except (OSError, ValueError) as error:
            raise DataError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from error
    stack.enter_context(joblib.parallel_config(backend="dask", client=scheduler))


def _send(folded: dict[int, FoldedDataset], backend: Any, stack: contextlib.ExitStack) -> dict[int, Any]:
    """For each data set, something small that a worker can find it by."""
    if hasattr(backend, "client"):
        futures = backend.client.scatter(list(folded.values()), hash=False)
        return dict(zip(folded, futures, strict=True))
    if not isinstance(backend, joblib.parallel.LokyBackend):
        return folded
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="dtcore-")))
    paths = {index: folder / str(index) for index in folded}
    for index, path in paths.items():
        with path.open("wb") as file:
            pickle.dump(joblib.wrap_non_picklable_objects(folded[index], keep_wrapper=False), file)
    return paths


@functools.lru_cache(maxsize=1)  # jobs come in the order of their data sets
def _fetch(path: Path) -> FoldedDataset:
    with path.open("rb") as file:
        return pickle.load(file)  # type: ignore[no-any-return]


def _run(
    job: FoldJob, data: FoldedDataset | Path, model: Model, options: dict[str, bool]
) -> tuple[FoldJob, Outcome | str]:
    data = _fetch(data) if isinstance(data, Path) else data
    return job, model.run(data, job.repeat, job.fold, **options)
