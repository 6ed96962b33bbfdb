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
from dtcore.builder.steering import steering
from dtcore.comparing import entries
from dtcore.comparing.contestants import Arena, Contestant, Outcome, describe
from dtcore.comparing.metrics import BUILT_IN, Fold, choose_metrics
from dtcore.comparing.problem import COLUMN_OPTIONS, FIT_OPTIONS
from dtcore.comparing.progress import counting
from dtcore.comparing.result import SIZE_AND_TIME, Comparison
from dtcore.errors import DataError, DataTypeError, import_extra, suggest
from dtcore.recipes.recipe import Recipe
from dtcore.threads import count_threads

if TYPE_CHECKING:
    from dtcore.comparing.running import Turn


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

    contestants: by name or in a list: recipes, their names, (recipe, options) or scikit-learn estimators.
    datasets: by name or in a list: (X, y), (X, y, options), or a Table or path whose last column is y.
    metrics: names or functions(y_true, y_pred). The first leads. By default accuracy, or RMSE.
    baseline: the contestant that the others are tested against at level `alpha`. By default the first.
    n_jobs: worker processes; by default one for each core. scheduler: a Dask address or client.
    cache: a folder that keeps each finished fold, so that a run resumes.
    options: those of `Recipe.fit`, such as `costs`, for every data set.
    """
    import_extra("sklearn", "sklearn")
    players = entries.name_contestants(contestants)
    baseline = next(iter(players)) if baseline is None else baseline
    _check_settings(list(players), baseline, repeats, seed, alpha)
    count_threads(n_jobs)  # refuses a bad one
    task = entries.task_of_most(players)
    chosen = choose_metrics(metrics, task)
    build = functools.partial(
        entries.build_arena,
        task=task,
        options=entries.checked_options(options, COLUMN_OPTIONS + FIT_OPTIONS) | {"seed": seed},
        folds=folds,
        seeds=[seed + repeat for repeat in range(repeats)],
        for_estimators=not all(isinstance(player.learner, Recipe) for player in players.values()),
    )
    arenas, costs = {}, []
    for name, given in entries.name_datasets(datasets).items():
        with _naming(name):
            arenas[name] = build(given)
            costs.append(_costs(arenas[name], needed=BUILT_IN["cost"] in chosen.values()))

    shape = len(arenas), len(players), repeats, folds
    result = Comparison(
        datasets=tuple(arenas),
        contestants=tuple(players),
        metrics=tuple(chosen),
        higher_is_better={n: m.higher_is_better for n, m in chosen.items()}
        | dict.fromkeys(SIZE_AND_TIME, False),
        values={name: np.full(shape, np.nan) for name in (*chosen, *SIZE_AND_TIME)},
        baseline=baseline,
        alpha=alpha,
        folds={name: _folds_as_given(arena) for name, arena in arenas.items()},
    )
    outcomes = _outcomes(
        list(arenas.values()), list(players.values()), shape, cache, n_jobs=n_jobs, scheduler=scheduler,
        probabilities=any(metric.probabilities for metric in chosen.values()), keep=keep_trees,
    )  # fmt: skip
    with (
        counting("Comparing", np.prod(shape).item(), shown=progress) as advance,
        contextlib.closing(outcomes),
    ):
        for turn, outcome in outcomes:
            _record(result, turn, outcome, arenas[result.datasets[turn.data]], costs[turn.data], chosen)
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


def _costs(arena: Arena, *, needed: bool) -> Floats | None:
    costs = steering(arena.problem.dataset, None, arena.problem.options.get("costs")).costs
    if needed and costs is None:
        raise DataError("The metric cost needs costs= (--costs).")
    return costs


def _folds_as_given(arena: Arena) -> Ints:
    folds = np.full((len(arena.folds), arena.problem.n_given), -1, np.int32)
    folds[:, arena.problem.positions] = arena.folds
    return folds


def _outcomes(
    arenas: Sequence[Arena],
    players: Sequence[Contestant],
    shape: tuple[int, ...],
    folder: Any,
    **options: Any,
) -> "Generator[tuple[Turn, Outcome | str], None, None]":
    """Those in the cache, and then the rest as they finish."""
    from dtcore.comparing.cache import Cache, fingerprint
    from dtcore.comparing.running import Turn, play_all

    turns = list(itertools.starmap(Turn, np.ndindex(shape)))
    if folder is None:
        yield from play_all(turns, arenas, players, **options)
        return
    cache, waiting = Cache(folder), []
    data_keys = [[fingerprint((a.problem, a.given is None, folds)) for folds in a.folds] for a in arenas]
    player_keys = [fingerprint(player) for player in players]

    def key(turn: Turn) -> str:
        return f"{data_keys[turn.data][turn.repeat]}-{player_keys[turn.contestant]}-{turn.fold}"

    for turn in turns:
        kept = None if options["keep"] else cache.get(key(turn))
        if kept is None or (options["probabilities"] and not kept.probabilities.size):
            waiting.append(turn)
        else:
            yield turn, kept
    for turn, outcome in play_all(waiting, arenas, players, **options):
        if not isinstance(outcome, str):
            cache.put(key(turn), outcome)
        yield turn, outcome


def _record(
    result: Comparison,
    turn: "Turn",
    outcome: Outcome | str,
    arena: Arena,
    costs: Any,
    metrics: dict[str, Any],
) -> None:
    if isinstance(outcome, str):
        result.errors[turn] = outcome
        return
    problem, held_out = arena.problem, arena.folds[turn.repeat] == turn.fold
    weights = None if problem.weights is None else problem.weights[held_out]
    truth = problem.dataset.y[held_out]
    fold = Fold(truth, outcome.predicted, outcome.probabilities, weights, problem.classes, costs)
    result.values["leaves"][turn], result.values["seconds"][turn] = outcome.leaves, outcome.seconds
    if outcome.fitted is not None:
        names = result.datasets[turn.data], result.contestants[turn.contestant]
        result.trees[*names, turn.repeat, turn.fold] = outcome.fitted
    for name, metric in metrics.items():
        try:
            result.values[name][turn] = metric.score(fold)
        except Exception as error:
            result.errors[turn] = f"The metric {name} failed. {describe(error)}"
