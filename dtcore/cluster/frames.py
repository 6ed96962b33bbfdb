"""Dask data frames, as what a fit is given."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import dask

from dtcore.cluster.fit import fit_loaded
from dtcore.cluster.loading import Loaded, load
from dtcore.cluster.partitions import Reading
from dtcore.cluster.rehearsal import N_ROWS, rehearse
from dtcore.cluster.workers import DaskWorkers, Workers
from dtcore.data import Table
from dtcore.data.dataset import Task
from dtcore.errors import DataError
from dtcore.hooks.fit import RecipeLike
from dtcore.tree import Tree

_IN_MEMORY_ONLY = ("groups", "validation", "feature_names")


def fit_frame(recipe_for: Callable[[Task], RecipeLike], client: Any, X: Any, y: Any, **options: Any) -> Tree:
    """The options are those of `Recipe.fit`, but for the limits."""
    for name in _IN_MEMORY_ONLY:
        if options.pop(name, None) is not None:
            raise DataError(f"A fit on a cluster does not take {name}=. To fit in memory, give X.compute().")
    options.pop("n_jobs", None)
    X, y = with_column(X, y, "y")
    X, options["sample_weight"] = with_column(X, options.get("sample_weight"), "sample_weight")
    if isinstance(options.get("extra"), Mapping):
        raise DataError("On a cluster, extra= is a list of the frame's columns.")
    reading = Reading(
        y=y, **{name: options.pop(name) for name in attrs.fields_dict(Reading) if name in options}
    )
    partitions = {f"partition {at}": one for at, one in enumerate(X.to_delayed())}
    return fit_partitions(recipe_for, client, partitions, reading, **options)


def with_column(X: Any, given: Any, role: str) -> tuple[Any, Any]:
    """The frame, and the name or names that stand for `given` in it. A Dask series becomes one of its columns."""
    if hasattr(given, "to_delayed") and hasattr(given, "name"):
        name = role if given.name is None else given.name
        if name in X.columns and X[name].expr._name != given.expr._name:
            raise DataError(f"{role} is named {name!r}, like another column of X. Rename one of them.")
        return X.assign(**{str(name): given}), str(name)
    names = given if isinstance(given, list | tuple) and role == "y" else [given]
    if given is not None and not (isinstance(given, int) or all(isinstance(name, str) for name in names)):
        raise DataError(f"With a Dask frame, {role} is the name of one of its columns, or a Dask series.")
    return X, given


def fit_partitions(
    recipe_for: Callable[[Task], RecipeLike],
    client: Any,
    partitions: Mapping[str, Any],
    reading: Reading,
    when_loaded: Callable[[Loaded], None] = lambda loaded: None,
    **options: Any,
) -> Tree:
    """`partitions` are Dask's `Delayed` tables, by the names that errors call them."""
    tuning, delayed = options.get("tuning"), list(partitions.values())
    # Pruning sends the workers whole trees, on purpose.
    quiet = dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
    with quiet, DaskWorkers(client, tuning and tuning.worker_bytes) as workers:
        rehearse(recipe_for, first_rows(workers, delayed), reading)
        loaded = load(workers, delayed, list(partitions), reading)
        when_loaded(loaded)
        return fit_loaded(recipe_for(loaded.task), loaded, **options)


def first_rows(workers: Workers, partitions: Sequence[Any]) -> Any:
    """A few, from the first partition that has any."""
    for partition in partitions:
        if len(head := workers.gather(workers.read(_head, [""], [partition]))[0]):
            return head
    raise DataError("The table is empty: it has no rows to learn from.")


def _head(name: str, frame: Any) -> Any:
    return frame.take(slice(N_ROWS)) if isinstance(frame, Table) else frame.head(N_ROWS)
