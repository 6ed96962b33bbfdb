"""Try a recipe on a few rows, as a cluster would run it, so that a part that cannot run there is refused first."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from dtcore.builder.context import TreeContext
from dtcore.builder.fit import begin
from dtcore.cluster.blocks import SORTING_BYTES, Spine, join
from dtcore.cluster.brief import without_watchers
from dtcore.cluster.fit import fit_loaded
from dtcore.cluster.loading import Loaded, load
from dtcore.cluster.partitions import Reading
from dtcore.cluster.thresholds import neighbours, told_values
from dtcore.cluster.workers import Workers
from dtcore.data.dataset import Task
from dtcore.errors import DtcoreError, RowsApartError
from dtcore.hooks.components import text_of
from dtcore.hooks.defaults import midpoints
from dtcore.hooks.fit import RecipeLike
from dtcore.hooks.nodes import Rows
from dtcore.hooks.traits import Trait, traits_of
from dtcore.kernels.layouts import Entries
from dtcore.rows.node_rows import NodeRows

N_ROWS = 300


def rehearse(recipe_for: Callable[[Task], RecipeLike], head: Any, reading: Reading) -> None:
    """`head` is the first rows. Any other fault that they show is left for the whole table to show."""
    try:
        with warnings.catch_warnings(action="ignore"):
            workers = Workers(SORTING_BYTES * len(head))
            loaded = load(workers, [head], ["the first rows"], reading)
            # Only the root is too large for a worker.
            workers.task_bytes = len(loaded.dataset) * (99 + 28 * len(loaded.dataset.table.columns))
            _try(without_watchers(recipe_for(loaded.task)), loaded)
    except RowsApartError:
        raise
    except DtcoreError:
        return


def _try(recipe: RecipeLike, loaded: Loaded) -> None:
    for one in recipe.components:
        if Trait.READS_ROWS in traits_of(one):
            raise RowsApartError.naming(text_of(one))
    dataset, blocks = loaded.dataset, loaded.dataset.blocks
    fit_loaded(recipe, loaded)
    in_memory = dataset.of_block(Spine.joined(blocks.spines), dict(enumerate(map(join, blocks.cells))))
    with begin(recipe, in_memory) as context:
        context._hooks.notify("dtcore_start", context=context)
        for one in recipe.components:
            if not (_sums_add_up(one, context) and _places_by_neighbours(one, context)):
                raise RowsApartError.naming(text_of(one))


def _sums_add_up(component: object, context: TreeContext) -> bool:
    """Whether a row's statistics are the same in a block as among all the rows of its node."""
    nodes = context.root()
    if (whole := context.ask(component, "dtcore_statistics", rows=nodes.rows)) is None:
        return True
    rows, size = nodes._rows, len(nodes._rows) // 3 + 1
    entries = Entries(np.array([0, size]), *(array[:size] for array in rows.entries[1:]))  # type: ignore[arg-type]
    block = Rows(NodeRows(rows.index, entries, rows.lists, rows.whole), nodes)
    own = context.ask(component, "dtcore_statistics", rows=block)
    return np.shape(own) == np.shape(whole[:size]) and np.allclose(own, whole[:size], 1e-9, 0)


def _places_by_neighbours(component: object, context: TreeContext) -> bool:
    """Whether its thresholds are the same if it is told only of the values that a cluster gives it."""
    values = np.arange(1.0, 40) ** 3
    low, high = values[[0, 3, 20]], values[[30, 12, 21]]
    told = told_values(low, high, neighbours(midpoints(low, high), values))
    found = (
        context.ask(component, "dtcore_threshold", low=low, high=high, values=own) for own in (values, told)
    )
    return np.array_equal(*found)
