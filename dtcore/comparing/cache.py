"""Keeps each fold's outcome in a folder, under a key that changes when its data, options or code do."""

import contextlib
import functools
import os
import sys
import zipfile
from collections.abc import Callable, Generator, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dtcore.atomic import atomic_write
from dtcore.comparing import sources
from dtcore.comparing.fingerprint import Fingerprint
from dtcore.comparing.learners import Learner
from dtcore.comparing.models import FoldedDataset, Model, Outcome
from dtcore.comparing.running import Finished, FoldJob
from dtcore.errors import DtcoreError
from dtcore.recipes import Recipe
from dtcore.sklearn.base import TreeEstimator

_ROUNDING = 1e-9
"""An estimator that adds on several threads gives the same numbers only to about this relative error."""


class Cache:
    """A folder of plain arrays. Reading it runs no code."""

    def __init__(
        self, folder: str | os.PathLike[str], folded: Sequence[FoldedDataset], models: Sequence[Model]
    ) -> None:
        self._folder = Path(folder).expanduser()
        self._folder.mkdir(parents=True, exist_ok=True)
        self._models, self._hash_sources = models, functools.cache(sources.hash_sources)
        self._model_keys = [self._key((model, _named_recipes(model.learner))) for model in models]
        self._data_keys = [self._key(data.problem) for data in folded]
        self._given_keys = [self._key(data.given) for data in folded]
        self._fold_keys = [[Fingerprint(folds).digest for folds in data.folds] for data in folded]

    def outcomes(
        self,
        jobs: Sequence[FoldJob],
        run: Callable[[list[FoldJob]], Iterable[Finished]],
        is_enough: Callable[[Outcome], bool],
    ) -> Generator[Finished, None, None]:
        """Each job's outcome: the one kept, if it `is_enough`, or else from `run`.

        No key can cover everything, such as a file that a model reads. So first one kept fold of each model on
        each data set is fitted again. If it comes out differently, all of that model's entries are deleted.
        """
        checks = {job[:2]: job for job in reversed(jobs) if self._get(job) is not None}
        unchecked = set()
        for job, outcome in run(sorted(checks.values())):
            if isinstance(outcome, str):  # the failure may pass, so the entries are only set aside
                unchecked.add(job[:2])
            yield self._keep(job, outcome)
        waiting = []
        for job in jobs:
            if job != checks.get(job[:2]):
                kept = None if job[:2] in unchecked else self._get(job)
                if kept is not None and is_enough(kept):
                    yield job, kept
                else:
                    waiting.append(job)
        for job, outcome in run(waiting):
            yield self._keep(job, outcome)

    def _key(self, item: Any) -> str:
        found = Fingerprint(item)
        packages = sources.with_their_imports({*found.packages, *sources.DTCORE})
        files = {name: self._hash_sources(name) for name in packages if sources.places(name)}
        return Fingerprint((found.digest, files, sys.version_info[:2], np.__version__)).digest

    def _path(self, job: FoldJob) -> Path:
        given = None if isinstance(self._models[job.model].learner, Learner) else self._given_keys[job.data]
        data = Fingerprint((self._data_keys[job.data], given, self._fold_keys[job.data][job.repeat])).digest
        return self._folder / f"{self._model_keys[job.model]}-{data}-{job.fold}.npz"

    def _get(self, job: FoldJob) -> Outcome | None:
        try:
            with self._path(job).open("rb") as file, np.load(file) as kept:
                return Outcome(kept["predicted"], kept["probabilities"], *kept["size_and_time"].tolist())
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return None  # absent or damaged, so the fold is run again

    def _keep(self, job: FoldJob, outcome: Outcome | str) -> Finished:
        if isinstance(outcome, str):
            return job, outcome
        kept = self._get(job)
        if kept is not None and not _agree(kept, outcome):
            for entry in self._folder.glob(f"{self._model_keys[job.model]}-*.npz"):
                entry.unlink(missing_ok=True)
        elif kept is not None and kept.probabilities.size >= outcome.probabilities.size:
            return job, outcome
        with atomic_write(self._path(job)) as file:
            predicted, probabilities, *size_and_time, _ = outcome
            np.savez(file, predicted=predicted, probabilities=probabilities, size_and_time=size_and_time)
        return job, outcome


def _named_recipes(learner: Any) -> list[Recipe]:
    """A dtcore estimator may hold only the name of its recipe's file, or of a plugin's component."""
    recipes = []
    for part in () if isinstance(learner, Learner) else (learner, *learner.get_params().values()):
        if isinstance(part, TreeEstimator):
            with contextlib.suppress(DtcoreError):  # its fits will say what is wrong
                recipes.append(part._recipe())
    return recipes


def _agree(kept: Outcome, fresh: Outcome) -> bool:
    pairs: list[tuple[Any, Any]] = [(kept.predicted, fresh.predicted), (kept.leaves, fresh.leaves)]
    if kept.probabilities.size and fresh.probabilities.size:
        pairs.append((kept.probabilities, fresh.probabilities))
    return all(np.allclose(old, new, rtol=_ROUNDING, atol=0, equal_nan=True) for old, new in pairs)
