"""What any hook can ask of the fit in progress."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Floats, Ints, Records, Seeds, frozen
from dtcore.builder.grid import Grid
from dtcore.builder.grow import grow
from dtcore.builder.search import search
from dtcore.builder.steering import Steering
from dtcore.builder.thresholds import to_ranks, to_thresholds
from dtcore.builder.tuning import Tuning
from dtcore.data import Column, Dataset
from dtcore.errors import DataError, suggest
from dtcore.hooks.candidates import Candidates
from dtcore.hooks.nodes import OpenNodes, child_seeds, lazy
from dtcore.hooks.splits import Rivals
from dtcore.kernels.values import refuse_light
from dtcore.kernels.weights import round_weights
from dtcore.threads import Crew
from dtcore.tree import Structure, Tree, decide

if TYPE_CHECKING:
    from dtcore.recipes.recipe import Recipe

Item = TypeVar("Item")
Result = TypeVar("Result")


@attrs.define(eq=False, slots=False, repr=False)
class Context:
    """One tree's growth and pruning."""

    recipe: Recipe
    dataset: Dataset
    """The training rows, with the weights that the user gave."""
    steering: Steering
    validation: tuple[Floats, NDArray[Any]] | None
    """The rows of `validation=` as `(cells, y)`, encoded like `cells()` and `dataset.y`."""
    seed: int
    tuning: Tuning
    crew: Crew
    outer: Context | None = None
    """The context in which a pruner asked for this tree."""
    kept: bool = True
    """Whether this tree may be the result of the fit. If not, it will see only the fit's own rows."""
    notes: dict[str, Any] = attrs.field(factory=dict)
    """What is put here ends up in `tree.notes`."""
    cache: dict[Any, Any] = attrs.field(factory=dict)
    """A place for what a component works out once in a fit."""

    def __attrs_post_init__(self) -> None:
        dataset, factors = self.dataset, self.steering.factors
        self.hooks = self.recipe.hooks
        self.columns: tuple[Column, ...] = dataset.table.columns
        self.is_regression = dataset.target.kind == "numeric"
        self.n_classes: int = 1 if self.is_regression else len(dataset.target.categories)
        classes = np.zeros(len(dataset.y), np.uint16) if self.is_regression else dataset.y.astype(np.uint16)
        self.classes = frozen(classes)
        self.row_weights: Floats | None = None
        """`[row]`, with class weights and costs; None where all are 1."""
        if dataset.weights is not None or factors is not None:
            weights = np.ones(len(dataset.y)) if factors is None else factors[dataset.y]
            weights = weights if dataset.weights is None else weights * dataset.weights
            round_weights(weights, float(weights.sum()))
            self.row_weights = frozen(weights)
        self.root_counts: Floats = frozen(
            np.bincount(self.classes, self.row_weights, self.n_classes).astype(np.float64)
        )
        """`[class]`: the weights of all the training rows."""
        self.weight = float(np.add.reduce(self.root_counts))

    @property
    def nested(self) -> bool:
        """Whether a pruner asked for this tree."""
        return self.outer is not None

    @lazy
    def incomplete(self) -> Bools:
        """`[column]`: whether any row of the whole fit lacks a value, those of `validation=` included."""
        if self.outer is not None:
            return self.outer.incomplete
        lacking = self.grid.missing_slot < self.grid.n_incomplete
        return frozen(
            lacking if self.validation is None else lacking | np.isnan(self.validation[0]).any(axis=0)
        )

    @lazy
    def grid(self) -> Grid:
        return Grid(self.dataset.table, self.n_classes, self.hooks.gap(), self.tuning, self.crew)

    @lazy
    def ordered(self) -> Bools:
        """`[column]`: whether it is numeric or ordinal, and so is cut."""
        return frozen(self.grid.ordered)

    @lazy
    def has_missing(self) -> bool:
        """Whether any training row lacks a value."""
        return bool(self.grid.n_incomplete)

    @lazy
    def targets(self) -> Floats:
        return frozen(np.ascontiguousarray(self.dataset.y, np.float64))

    @property
    def root_seed(self) -> Seeds:
        return np.array([self.seed % 2**64], np.uint64)

    def extra(self, name: str) -> NDArray[Any]:
        """`[row]`: a column of `extra=`."""
        if name not in self.dataset.extra:
            hint = (
                suggest(name, self.dataset.extra) if self.dataset.extra else f"Pass extra={{{name!r}: ...}}."
            )
            raise DataError(f"The recipe needs the extra column {name!r}. {hint}")
        return frozen(self.dataset.extra[name])

    def score(self, candidates: Candidates) -> Floats:
        """`[candidate]`: the criterion's scores of these tables as they stand."""
        return self.hooks.score(candidates, self)

    def score_allowed(self, candidates: Candidates) -> Floats:
        """`[candidate]`: scores that take the missing rows into account; -inf where `dtcore_allow` refuses."""
        scores = self.hooks.score(candidates, self, candidates.nodes._batch.has_missing)
        allowed = self.hooks.allow(candidates, self)
        return scores if allowed is None else np.where(allowed, scores, -np.inf)

    def assess(self, candidates: Candidates) -> Floats:
        """`[candidate]`: the scores with which these tests would compete; -inf where any rule refuses."""
        scores = self.score_allowed(candidates).copy()
        tables = frozen(np.ascontiguousarray(candidates.statistics.transpose(1, 2, 0), np.float64))
        least = candidates.spread(candidates.nodes._batch.least)
        if tables.shape[1:] != (candidates.nodes._batch.missing.shape[1], len(least)):
            raise ValueError(
                f"tables of shape {candidates.statistics.shape} do not fit their nodes and columns"
            )
        refuse_light(tables, self.n_classes, least, scores, np.empty((2, len(scores))))
        return scores

    def search(self, nodes: OpenNodes, recipe: Recipe, labels: Ints, n_labels: int, columns: Bools) -> Rivals:
        """The tests that another recipe would find at these nodes if `labels[row]` were the classes.

        Only the pairs in `columns[node, column]` are tried.
        """
        batch, other = copy.copy(nodes._batch), copy.copy(self)
        labels, columns = np.asarray(labels), np.array(columns, np.bool_, order="C")
        if labels.shape != batch.rows.shape or columns.shape != batch.least.shape:
            raise ValueError("search() takes a label for each row, and a flag for each node and column")
        if not 0 <= labels.min() <= labels.max() < n_labels <= 2**16:
            raise ValueError("labels must be at least 0 and below n_labels, which is at most 65,536")
        other.recipe, other.hooks, other.n_classes, other.is_regression = (
            recipe,
            recipe.hooks,
            n_labels,
            False,
        )
        batch.context, batch.classes = other, labels.astype(np.uint16)
        batch.counts, batch.moments = np.zeros((len(nodes), n_labels)), np.empty((len(nodes), 0))
        return search(batch, columns, recount=True)

    def ask(self, component: object, hook: str, **arguments: Any) -> Any:
        """What one of the recipe's components alone answers to a hook, or None."""
        return self.hooks.ask_alone(component, hook, {**arguments, "context": self})

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """`function` of each item, on the fit's threads."""
        return self.crew.map(function, items)

    def grow(self, rows: Ints | Bools | None = None, recipe: Recipe | None = None) -> Tree:
        """Another tree, unpruned, from some of the training rows."""
        return self.on_rows(rows, recipe, self.kept).grow_tree()

    def on_rows(self, rows: Ints | Bools | None, recipe: Recipe | None = None, kept: bool = False) -> Context:
        """The context of another tree, from some of the training rows."""
        dataset = self.dataset if rows is None else self.dataset.take(rows)
        return Context(
            recipe or self.recipe,
            dataset,
            self.steering,
            self.validation,
            self.seed,
            self.tuning,
            self.crew,
            self,
            kept,
        )

    def cells(self, rows: Ints | Bools | slice = slice(None)) -> Floats:
        """`[row, column]`: training rows as `tree.route` and `tree.predict_encoded` take them."""
        picked = [column[rows] for column in self.dataset.table.cells]
        cells = np.array(picked, np.float64)
        for position, column in enumerate(self.columns):
            if column.kind != "numeric":
                cells[position, picked[position] < 0] = np.nan
        return cells.T

    def steered(self, structure: Structure) -> Floats:
        """`[node, class]`: the counts with class weights and costs, which is what a pruner should weigh."""
        factors = self.steering.factors
        return structure.counts if factors is None else structure.counts * factors

    def seeds(self, structure: Structure) -> Seeds:
        """`[node]`: what `nodes.seed` is at each node's path."""
        seeds, first_child = self.root_seed.repeat(structure.n_nodes), structure.links["first_child"]
        edges = np.diff(structure.depths, append=-1).nonzero()[0] + 1
        for level in map(np.arange, edges[:-1], edges[1:]):
            parents = structure.parents[level]
            seeds[level] = child_seeds(seeds[parents], level - first_child[parents])
        return seeds

    def grow_tree(self) -> Tree:
        """Grow this context's tree, unpruned."""
        self.hooks.notify("dtcore_start", context=self)
        self.grid  # noqa: B018  # made before any thread can race to make it
        ranked = grow(self)
        tests, surrogates = to_thresholds(ranked.tests, self), to_thresholds(ranked.surrogates, self)
        tree = self.finish(attrs.evolve(ranked, tests=tests, surrogates=surrogates), sound=True)
        self.hooks.notify("dtcore_grown", tree=tree, context=self)
        return tree

    def finish(self, structure: Structure, *, sound: bool = False) -> Tree:
        """The tree of a structure whose counts are steered: it gets raw counts, predictions and labels.

        With `sound`, the caller vouches that the structure is well formed, which saves checking it.
        """
        priors, factors, costs = self.steering
        if factors is not None:
            raw = structure.counts / factors
            structure = attrs.evolve(
                structure, counts=np.where(np.isclose(raw, raw.round(), 1e-9, 0), raw.round(), raw)
            )
        counts = frozen(structure.counts if priors is None else structure.counts * priors)
        values = self.hooks.leaf(structure, counts, self)
        recipe = self.recipe.to_dict()
        tree = Tree(
            self.columns,
            self.dataset.target,
            structure,
            values,
            decide(values, costs),
            recipe,
            costs,
            self.notes,
        )
        return tree._vouched_for() if sound else tree

    def ranked(self, tests: Records) -> Records:
        """Tests that route `grid.codes` as these route the training rows' values."""
        return to_ranks(tests, self)
