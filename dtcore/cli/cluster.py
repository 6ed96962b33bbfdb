"""`dtcore fit --scheduler` and `--memory`: the files are read, and the tree is grown, by Dask's workers."""

import argparse
import contextlib
import logging
from collections.abc import Iterator
from typing import Any

import attrs

from dtcore.cli import recipes, summary, tables
from dtcore.cli.evaluation import Evaluation
from dtcore.cli.terminal import say
from dtcore.cluster.frames import first_rows, fit_partitions
from dtcore.cluster.loading import Loaded
from dtcore.cluster.partitions import Reading
from dtcore.cluster.workers import DaskWorkers
from dtcore.data import Table
from dtcore.data.dataset import Task
from dtcore.data.phrases import count_text
from dtcore.errors import DataError, import_extra
from dtcore.files.options import Options
from dtcore.files.parts import list_parts
from dtcore.recipes import Recipe, resolve_recipe
from dtcore.recipes.default import default_recipe
from dtcore.threads import count_threads
from dtcore.tree import Tree

LEAST_WORKER_BYTES = 10**9
"""Python and the libraries take a third of this."""

_IN_MEMORY_ONLY = ("folds", "validation", "groups", "trace", "forest", "rules")


@contextlib.contextmanager
def connected(options: argparse.Namespace) -> Iterator["Cluster"]:
    if options.scheduler and options.memory:
        raise DataError("--scheduler uses a cluster, and --memory starts one. Give only one of them.")
    for flag in _IN_MEMORY_ONLY:
        if getattr(options, flag):
            raise DataError(f"--{flag} is only for a fit in memory, without --scheduler or --memory.")
    dask, distributed = import_extra("dask", "dask"), import_extra("distributed", "dask")
    with contextlib.ExitStack() as stack:
        if not (address := options.scheduler):
            address = stack.enter_context(distributed.LocalCluster(**_local_workers(dask, options)))
        yield Cluster(stack.enter_context(distributed.Client(address)), options)


def _local_workers(dask: Any, options: argparse.Namespace) -> dict[str, Any]:
    try:
        total = dask.utils.parse_bytes(options.memory)
    except ValueError:
        raise DataError(f"--memory needs a size such as 4GB, not {options.memory!r}.") from None
    if total < LEAST_WORKER_BYTES:
        raise DataError(f"--memory needs at least 1GB, and {options.memory} is less.")
    n_workers = min(count_threads(options.jobs), total // LEAST_WORKER_BYTES)
    sizes = {"n_workers": n_workers, "threads_per_worker": 1, "memory_limit": total // n_workers}
    return sizes | {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.ERROR}


@attrs.frozen
class Cluster:
    client: Any
    options: argparse.Namespace

    def fit(self) -> Tree:
        options, given = self.options, recipes.fit_options(self.options)
        named = resolve_recipe(options.recipe) if options.recipe else None

        def recipe_for(task: Task) -> Recipe:
            return recipes.adjusted(named or default_recipe(task), options)

        def say_loaded(loaded: Loaded) -> None:
            dataset, recipe = loaded.dataset, recipe_for(loaded.task)
            size = f"{count_text(len(dataset), 'row')} in {count_text(len(parts), 'part')}"
            say(f"{options.data}: {size}, target {dataset.target.name!r}")
            for note in loaded.notes:
                say(f"  {note}")
            summary.say_target(training)
            summary.say_columns(dataset, loaded.n_missing)
            base = named or default_recipe(loaded.task)
            summary.say_recipe(recipe.to_dict() | {"name": recipe.name or f"{base.name}, changed"})

        task = recipe_for("classification").task if named else recipes.task_of_flags(options)
        parts, head = self._parts(
            options.data, tables.training_options(options, regression=task == "regression")
        )
        training = tables.as_training(options.data, head, options)
        columns = {name: value for name, value in training.options.items() if name != "groups"}
        reading = Reading(y=training.target, task=task, **columns)
        given |= {"seed": options.seed, "progress": True}
        tree = fit_partitions(recipe_for, self.client, parts, reading, say_loaded, **given)
        summary.say_left_out(tree.left_out)
        return tree

    def evaluate(self, tree: Tree, pattern: str) -> Evaluation:
        from dtcore.judging.answers import target_names
        from dtcore.judging.partitions import sums_of_partitions

        options, targets = self.options, [attrs.evolve(tree.target, name=name) for name in target_names(tree)]
        like = {"like": (*tree.columns, *targets), "unused": options.ignore, "weight": options.weight}
        parts, _ = self._parts(pattern, tables.reader_options(options, **like))
        sums = sums_of_partitions(tree, list(parts.values()), None, options.weight, options.weights_are)
        sums.check_has_rows(tree)
        return Evaluation(tree, [] if sums.scores is None else [(sums.scores, sums.baseline)], [])

    def _parts(self, pattern: str, options: Options) -> tuple[dict[str, Any], Table]:
        """Each part's `Delayed` table by its name, and the first rows."""
        from dask import delayed

        with DaskWorkers(self.client, None) as workers:
            readers = list_parts(pattern, workers.task_bytes // 2)
            head = first_rows(workers, [delayed(read)(options) for read in readers.values()])
        # Only the first file's row numbers start at the top, and so are known for what they are.
        options = attrs.evolve(options, row_numbers=head.left_out is not None)
        return {name: delayed(read)(options) for name, read in readers.items()}, head
