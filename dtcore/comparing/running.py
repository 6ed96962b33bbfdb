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

from dtcore.comparing.contestants import Arena, Contestant, Outcome, describe
from dtcore.errors import DataError, import_extra


class Turn(NamedTuple):
    data: int
    contestant: int
    repeat: int
    fold: int


def play_all(
    turns: Sequence[Turn],
    arenas: Sequence[Arena],
    contestants: Sequence[Contestant],
    *,
    n_jobs: int | None,
    scheduler: Any,
    **options: bool,
) -> Iterator[tuple[Turn, Outcome | str]]:
    """Each turn with its outcome or its error, as they finish."""
    if not turns:
        return
    with contextlib.ExitStack() as stack:
        if scheduler is not None:
            _connect(scheduler, stack)
        backend, configured = joblib.parallel.get_active_backend()
        n_jobs = (configured or -1) if n_jobs is None else n_jobs
        needed = {turn.data: arenas[turn.data] for turn in turns}
        sent = needed if joblib.effective_n_jobs(n_jobs) == 1 else _send(needed, backend, stack)
        # A contestant that cannot be pickled, or that kills its worker, stops a whole run. So after that
        # each contestant gets a run of its own on each data set, and only the culprit fails.
        groups, waiting = [list(turns)], set(turns)
        while groups:
            group = groups.pop()
            calls = (
                joblib.delayed(_play)(t, sent[t.data], contestants[t.contestant], options) for t in group
            )
            parallel = joblib.Parallel(n_jobs, return_as="generator_unordered", max_nbytes=None)
            try:
                for turn, outcome in parallel(calls):
                    waiting.remove(turn)
                    yield turn, outcome
            except Exception as error:
                left = [turn for turn in group if turn in waiting]
                suspects = [list(own) for _, own in itertools.groupby(left, lambda turn: turn[:2])]
                if len(suspects) > 1:
                    groups += reversed(suspects)
                else:
                    yield from ((turn, describe(error)) for turn in left)


def _connect(scheduler: Any, stack: contextlib.ExitStack) -> None:
    distributed = import_extra("distributed", "dask")
    if not isinstance(scheduler, distributed.Client):
        try:
            scheduler = stack.enter_context(distributed.Client(scheduler, set_as_default=False))
        except (OSError, ValueError) as error:
            raise DataError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from error
    stack.enter_context(joblib.parallel_config(backend="dask", client=scheduler))


def _send(arenas: dict[int, Arena], backend: Any, stack: contextlib.ExitStack) -> dict[int, Any]:
    """For each arena, something small that a worker can find it by."""
    if hasattr(backend, "client"):
        futures = backend.client.scatter(list(arenas.values()), hash=False)
        return dict(zip(arenas, futures, strict=True))
    if not isinstance(backend, joblib.parallel.LokyBackend):
        return arenas
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="dtcore-")))
    paths = {index: folder / str(index) for index in arenas}
    for index, path in paths.items():
        with path.open("wb") as file:
            pickle.dump(joblib.wrap_non_picklable_objects(arenas[index], keep_wrapper=False), file)
    return paths


@functools.lru_cache(maxsize=1)  # turns come in the order of their data sets
def _fetch(path: Path) -> Arena:
    with path.open("rb") as file:
        return pickle.load(file)  # type: ignore[no-any-return]


def _play(
    turn: Turn, arena: Arena | Path, contestant: Contestant, options: dict[str, bool]
) -> tuple[Turn, Outcome | str]:
    arena = _fetch(arena) if isinstance(arena, Path) else arena
    return turn, contestant.play(arena, turn.repeat, turn.fold, **options)
