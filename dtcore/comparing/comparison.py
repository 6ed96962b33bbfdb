"""`compare`: contestants by data sets, on the same folds."""

import contextlib
import functools
import itertools
import numbers
import os
from collections.abc import Generator, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from dtcore.arrays import Floats, Ints
from dtcore.comparing import entries
from dtcore.comparing.learners import Learner, predicted_in_place_of_y
from dtcore.comparing.metrics import BUILT_IN, Fold, check_takes_weights, choose_metrics, is_higher_better
from dtcore.comparing.models import FoldedDataset, Model, Outcome, describe
from dtcore.comparing.problem import COLUMN_OPTIONS, FIT_OPTIONS
from dtcore.comparing.progress import counting
from dtcore.comparing.result import SIZE_AND_TIME, Comparison
from dtcore.comparing.time_folds import TimeFolds
from dtcore.errors import DataError, DataTypeError, import_extra, suggest
from dtcore.targets.weighting import weigh_classes
from dtcore.threads import count_threads

if TYPE_CHECKING:
    from dtcore.comparing.running import Finished, FoldJob

_TRIAL_ROWS = 500
"""About this many rows are enough to see whether a metric rises or falls with errors."""


def compare(
    contestants: Any,
    datasets: Any,
    *,
    folds: int = 10,
    repeats: int = 1,
    metrics: Any = None,
    baseline: str | None = None,
    alpha: float = 0.05,
    seed: int = 0,
    n_jobs: int | None = None,
    scheduler: Any = None,
    cache: str | os.PathLike[str] | None = None,
    keep_trees: bool = False,
    progress: bool = True,
    **options: Any,
) -> Comparison:
    """Cross-validate each contestant on each data set, with the same seeded, stratified folds.

    contestants: by name or in a list: recipes, their names, forests, rule sets, scikit-learn estimators, or
    (any of those, options).
    datasets: by name or in a list: (X, y), (X, y, options), or a Table or path whose last column is y.
    metrics: names or functions(y_true, y_pred). The first is the main one. By default accuracy, or RMSE.
    baseline: the contestant that the others are tested against at level `alpha`. By default the first.
    n_jobs: worker processes; by default one for each core. scheduler: a Dask address or client.
    cache: a folder that keeps each finished fold, so that a run resumes.
    options: those of `Recipe.fit`, such as `costs`, for every data set. With `groups`, a group's rows stay in one
    fold. With `time`, each fold is tested on later rows than it learnt from.
    """
    import_extra("sklearn", "sklearn")
    models = entries.name_models(contestants)
    baseline = next(iter(models)) if baseline is None else baseline
    _check_settings(list(models), baseline, repeats, seed, alpha)
    count_threads(n_jobs, is_large=False)  # refuses a bad one
    task = entries.task_of_most(models)
    chosen = choose_metrics(metrics, task) if task else {}
    build = functools.partial(
        entries.build_dataset,
        options=entries.checked_options(options, COLUMN_OPTIONS + FIT_OPTIONS) | {"seed": seed},
        folds=folds,
        seeds=[seed + repeat for repeat in range(repeats)],
        for_estimators=not all(isinstance(model.learner, Learner) for model in models.values()),
    )
    folded, costs = {}, []
    for name, given in entries.name_datasets(datasets).items():
        with _naming(name):
            folded[name] = build(given, task)
            if task is None:  # the first data set decides
                task = "classification" if folded[name].problem.classes else "regression"
                chosen = choose_metrics(metrics, task)
            if metrics is None:
                _check_predict_y(models, folded[name])
            costs.append(_costs(folded[name], needed=BUILT_IN["cost"] in chosen.values()))
            if folded[name].problem.weights is not None:
                check_takes_weights(chosen)
    right = _all_right(next(iter(folded.values())))

    shape = len(folded), len(models), repeats, folds
    result = Comparison(
        datasets=tuple(folded),
        contestants=tuple(models),
        metrics=tuple(chosen),
        higher_is_better={name: is_higher_better(metric, right) for name, metric in chosen.items()}
        | dict.fromkeys(SIZE_AND_TIME, False),
        values={name: np.full(shape, np.nan) for name in (*chosen, *SIZE_AND_TIME)},
        baseline=baseline,
        alpha=alpha,
        folds={name: _folds_as_given(data) for name, data in folded.items()},
        held_out_ratios={
            name: data.folds[0].held_out_ratio
            for name, data in folded.items()
            if isinstance(data.folds[0], TimeFolds)
        },
    )
    outcomes = _outcomes(
        list(folded.values()), list(models.values()), shape, cache, n_jobs=n_jobs, scheduler=scheduler,
        probabilities=any(metric.probabilities for metric in chosen.values()), keep=keep_trees,
    )  # fmt: skip
    with (
        counting("Comparing", np.prod(shape).item(), shown=progress) as advance,
        contextlib.closing(outcomes),
    ):
        for job, outcome in outcomes:
            _record(result, job, outcome, folded[result.datasets[job.data]], costs[job.data], chosen)
            advance()
    return result


def _check_settings(names: list[str], baseline: str, repeats: int, seed: int, alpha: float) -> None:
    if baseline not in names:
        raise DataError(f"The baseline {baseline!r} is no contestant. {suggest(str(baseline), names)}")
    if not isinstance(repeats, numbers.Integral) or repeats < 1:
        raise DataError(f"The number of repeats must be a whole number of at least 1, not {repeats!r}.")
    if not isinstance(seed, numbers.Integral):
        raise DataTypeError(f"seed must be a whole number; got {seed!r}.")
    if not 0 < alpha < 1:
        raise DataError(f"alpha must be between 0 and 1, not {alpha!r}.")


@contextlib.contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except (DataError, DataTypeError) as error:
        raise type(error)(f"Data set {name!r}: {error}") from error.__cause__


def _costs(data: FoldedDataset, *, needed: bool) -> Floats | None:
    costs = weigh_classes(data.problem.dataset, None, data.problem.options.get("costs")).costs
    if needed and costs is None:
        raise DataError("The metric cost needs costs= (--costs).")
    return costs


def _all_right(data: FoldedDataset) -> Fold:
    """A sample of the rows, with every class in it, as if each had been predicted right."""
    problem, y = data.problem, data.problem.dataset.y
    rows = np.arange(0, len(y), 1 + len(y) // _TRIAL_ROWS)
    if problem.classes:
        rows = np.union1d(rows, np.unique(y, return_index=True)[1])
    weights = None if problem.weights is None else problem.weights[rows]
    return Fold(y[rows], y[rows], np.empty(0), weights, problem.classes, None)


def _folds_as_given(data: FoldedDataset) -> Ints:
    folds = np.full((len(data.folds), data.problem.n_given), -1, np.int32)
    folds[:, data.problem.positions] = [one.of_row for one in data.folds]
    return folds


def _outcomes(
    folded: Sequence[FoldedDataset],
    models: Sequence[Model],
    shape: tuple[int, ...],
    folder: Any,
    *,
    probabilities: bool,
    keep: bool,
    **pool: Any,
) -> "Generator[Finished, None, None]":
    """Each job's outcome, from the cache in `folder` or from a worker."""
    from dtcore.comparing.cache import Cache
    from dtcore.comparing.running import FoldJob, Workers

    def is_enough(kept: Outcome) -> bool:
        return not keep and (kept.probabilities.size > 0 or not probabilities)

    jobs = list(itertools.starmap(FoldJob, np.ndindex(shape)))
    with Workers(folded, models, probabilities=probabilities, keep=keep, **pool) as workers:
        if folder is None:
            yield from workers.run(jobs)
        else:
            yield from Cache(folder, folded, models).outcomes(jobs, workers.run, is_enough)


def _check_predict_y(models: dict[str, Model], data: FoldedDataset) -> None:
    for name, model in models.items():
        if output := predicted_in_place_of_y(model.learner, data.problem.dataset):
            raise DataError(
                f"{name} predicts {output!r} and not the target itself, so the usual metric would misjudge it. "
                "Give a metric that suits it, or judge it by its own loss with dtcore fit --folds."
            )


def _record(
    result: Comparison,
    job: "FoldJob",
    outcome: Outcome | str,
    data: FoldedDataset,
    costs: Any,
    metrics: dict[str, Any],
) -> None:
    if isinstance(outcome, str):
        result.errors[job] = outcome
        return
    problem, held_out = data.problem, data.folds[job.repeat].split(job.fold)[1]
    truth, weights = problem.dataset.y[held_out.rows], held_out.weights
    fold = Fold(truth, outcome.predicted, outcome.probabilities, weights, problem.classes, costs)
    result.values["leaves"][job], result.values["seconds"][job] = outcome.leaves, outcome.seconds
    if outcome.fitted is not None:
        names = result.datasets[job.data], result.contestants[job.model]
        result.trees[*names, job.repeat, job.fold] = outcome.fitted
    for name, metric in metrics.items():
        try:
            result.values[name][job] = metric.score(fold)
        except Exception as error:
            result.errors[job] = f"The metric {name} failed. {describe(error)}"
