"""What any hook can ask of the fit in progress. Its public members are exactly those that docs/hooks.md lists."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Floats, Ints, Records, Seeds, frozen, lazy, sum_by
from dtcore.data import Column, Dataset, Sample, deal_folds, hold_out
from dtcore.data.precision import clear_of_both_readings
from dtcore.hooks.candidates import Candidates, by_branch
from dtcore.hooks.fit import Fit, RecipeLike
from dtcore.hooks.nodes import OpenNodes
from dtcore.hooks.splits import Rivals
from dtcore.hooks.traits import Trait, traits_of
from dtcore.index.columns import ColumnIndex
from dtcore.index.ranked import RankedTests, rank_tests
from dtcore.kernels.records import Routes
from dtcore.kernels.route import Codes
from dtcore.kernels.values import refuse_light
from dtcore.rows.node_rows import summarise
from dtcore.rows.recount import FreshRecount, OwnRecount
from dtcore.rows.weighing import weighted
from dtcore.seeds import as_seeds, child_seeds
from dtcore.targets import Classes, Recount, Summary
from dtcore.tree import Structure, Tree
from dtcore.tree.grafting import has_branch_per_value

Item = TypeVar("Item")
Result = TypeVar("Result")


class CodedTree(NamedTuple):
    """A tree's tests and its training rows as arrays of ranks, for a pruner that compiles."""

    routes: Routes
    """A copy, which may be changed."""
    table: Codes
    """The cells, which those tests route."""
    labels: NDArray[np.uint16]
    """`[row of the data set]`"""
    sample: Sample
    """Its weights have the factors of `class_weight=` and `costs=`."""
    adds_leaves: Bools
    """`[node]`: whether a category that is new to its test should get a leaf, and not join the heaviest branch."""


class Context(ABC):
    """One tree's growth and pruning."""

    _root_depth = 0
    """It is more where the tree will be put beneath the tests of another."""

    rows_at_hand = True
    """False on a cluster, where the rows are too many for one worker. What reads them is then refused."""

    def __init__(
        self, fit: Fit, recipe: RecipeLike, sample: Sample, *, seed: int, nested: bool, kept: bool
    ) -> None:
        self._fit, self._hooks, self._tree_seed = fit, recipe.hooks, seed
        self._restricted: list[Seeds] = []
        self.recipe = recipe
        """The recipe that is being run."""
        self.dataset = fit.dataset
        """All the rows of the fit. A tree that a pruner asked for learns only from `sample`."""
        self.columns: tuple[Column, ...] = fit.dataset.table.columns
        """The columns that may be tested."""
        self.seed = fit.seed
        """The fit's own."""
        self.sample = sample
        """The rows of `dataset` that this tree learns from, with the weights that the user gave."""
        self.target = fit.target
        """What is being predicted."""
        self.is_regression = not fit.dataset.target.categories
        """Whether the target is anything but classes."""
        self.n_classes: int = fit.target.n_labels
        """The number of the target's labels. Regression has one."""
        self.nested = nested
        """Whether a component asked for this tree."""
        self.kept = kept
        """Whether this tree may be the result of the fit. If not, it will see only the fit's own rows."""
        self.n_threads = fit.pool.n_threads
        """How many threads `map` has."""
        self.notes: dict[str, Any] = {}
        """What is put here ends up in `tree.notes`."""
        self.cache: dict[Any, Any] = {}
        """A place for what a component works out once for this tree."""

    # The rows.

    @lazy
    def validation(self) -> tuple[Floats, NDArray[Any]] | None:
        """The rows of `validation=` as `(cells, y)`, encoded like `cells()` and `dataset.y`."""
        rows = self.dataset.validation
        return None if rows is None else (frozen(rows.cells()), rows.y)

    @lazy
    def root_counts(self) -> Floats:
        """`[class]`: the weights of all the training rows."""
        labels, weights = self.target.labels.take(self._weighted.rows), self._weighted.weights
        return frozen(sum_by(labels, weights, self.n_classes))

    @lazy
    def weight(self) -> float:
        """The sum of `root_counts`."""
        return float(np.add.reduce(self.root_counts))

    @lazy
    def ordered(self) -> Bools:
        """`[column]`: whether it is numeric or ordinal, and so is cut."""
        return self._index.ordered

    @lazy
    def has_missing(self) -> bool:
        """Whether any row of `dataset` lacks a value."""
        return bool(len(self._index.incomplete))

    @lazy
    def incomplete(self) -> Bools:
        """`[column]`: whether any row of the whole fit lacks a value, those of `validation=` included."""
        lacking = self._index.slots < len(self._index.incomplete)
        return frozen(
            lacking if self.validation is None else lacking | np.isnan(self.validation[0]).any(axis=0)
        )

    def cells(self, rows: Ints | Bools | slice = slice(None)) -> Floats:
        """`[row, column]`: rows of `dataset` as `tree.route` and `tree.predict_encoded` take them."""
        return self.dataset.cells(rows)

    def extra(self, name: str) -> NDArray[Any]:
        """`[row]`: a column of `extra=`."""
        return self.dataset.extra_column(name)

    def folds(self, n_folds: int) -> list[tuple[Sample, Sample]]:
        """For each of up to this many folds of `sample`, the rows to learn from and the rows held out."""
        folds = deal_folds(self._own_rows, n_folds, self.seed)
        return [self._in_dataset(*folds.split(fold)) for fold in range(len(folds) if len(folds) > 1 else 0)]

    def hold_out(self, share: float) -> tuple[Sample, Sample]:
        """The rows of `sample` to learn from, and about this share held out."""
        return self._in_dataset(*hold_out(self._own_rows, share, self.seed))

    # Scores.

    def score(self, candidates: Candidates, with_missing: bool = False) -> Floats:
        """`[candidate]`: the criterion's scores of these tables, or the missing-value policy's."""
        return self._hooks.score(candidates, self, with_missing and candidates.nodes._has_missing)

    def assess(self, candidates: Candidates) -> Floats:
        """`[candidate]`: the scores with which these tests would compete; -inf where any rule refuses."""
        nodes, scores = candidates.nodes, self.score(candidates, with_missing=True).copy()
        if (allowed := self._hooks.allow(candidates, self)) is not None:
            scores[~allowed] = -np.inf
        tables, least = by_branch(candidates.statistics), candidates.spread(nodes.least_weight)
        if tables.shape[1:] != (nodes._tally.missing.shape[1], len(least)):
            raise ValueError(
                f"tables of shape {candidates.statistics.shape} do not fit their nodes and columns"
            )
        refuse_light(tables, self.n_classes, least, scores, np.empty((2, len(scores))))
        return scores

    def scores_are(self, trait: str, with_missing: bool = False) -> bool:
        """Whether the criterion and all that wraps it declare a trait, and, if asked, the policy too.

        One that reads rows never counts as `additive`, whose shortcuts score tables that have no rows.
        """
        if trait == Trait.ADDITIVE and self.recipe.has(Trait.READS_ROWS):
            return False
        return self._hooks.all_declare(Trait(trait), with_missing)

    @abstractmethod
    def search(
        self, nodes: OpenNodes, recipe: RecipeLike, labels: Ints, n_labels: int, columns: Bools
    ) -> Rivals:
        """The tests that another recipe would find at these nodes if `labels[row]` were the classes.

        Only the pairs in `columns[node, column]` are tried.
        """

    @abstractmethod
    def root(self) -> OpenNodes:
        """The root with all its rows, at which any tables can be scored once the tree is grown."""

    # More trees.

    @abstractmethod
    def grow(
        self,
        rows: Sample | Ints | Bools | None = None,
        recipe: RecipeLike | None = None,
        seed: int | None = None,
    ) -> Tree:
        """Another tree, unpruned, from some rows of `dataset`. Its nodes have this tree's seeds, unless given one."""

    @abstractmethod
    def regrow(
        self,
        samples: Sequence[Sample],
        visit: Callable[[int, Tree, Context], Result],
        *,
        recipe: RecipeLike | None = None,
        kept: bool = False,
    ) -> list[Result]:
        """For each sample, grow what the pruner that is running would have been handed had those been the rows.

        Gives what `visit` makes of each sample's position, tree and context. With `kept`, such a tree may become
        the result of the fit.
        """

    @abstractmethod
    def refit(self, tree: Tree, rows: Sample | None = None) -> Tree:
        """The tree with the same tests, and the counts and leaves of these rows, or of `sample`.

        A new category gets a branch. A test with a branch that no row takes becomes a leaf.
        """

    @abstractmethod
    def map_subtrees(self, tree: Tree, change: Callable[[Tree, Context], Tree]) -> Tree:
        """The tree with what `change` makes of each subtree beneath its root, given the context of that one's rows.

        On a cluster, it runs on a worker if they fit there. So a pruner can descend until it has `rows_at_hand`.
        """

    @abstractmethod
    def finish(self, structure: Structure, *, steered: bool = False, check: bool = True) -> Tree:
        """The tree of a structure, with the recipe's leaves. `steered` says that its counts are steered."""

    # A finished tree.

    def recount(self, tree: Tree, rows: Sample | Dataset | None = None) -> Recount:
        """A sample, or `dataset.validation`, counted at each node. By default, the rows that the tree has counted."""
        if not tree._sound:
            tree.validate()
        if tree.columns != self.columns:
            raise ValueError("the tree has other columns than this fit")
        if rows is None:
            return OwnRecount(tree.structure, self.target, self._weighted)
        target = self.target if isinstance(rows, Sample) else self.target.of(rows)
        return FreshRecount(
            tree.structure, target, weighted(rows if isinstance(rows, Sample) else rows.sample(), target)
        )

    def steered(self, structure: Structure) -> Floats:
        """`[node, class]`: the counts times the factors of `class_weight=` and `costs=`. A pruner weighs these."""
        factors = self.target.label_weights
        return structure.counts if factors is None else structure.counts * factors

    def seeds(self, structure: Structure) -> Seeds:
        """`[node]`: what `nodes.seed` is at each node's path."""
        seeds, first_child = (
            as_seeds(self._tree_seed).repeat(structure.n_nodes),
            structure.links["first_child"],
        )
        edges = np.diff(structure.depths, append=-1).nonzero()[0] + 1
        for level in map(np.arange, edges[:-1], edges[1:]):
            parents = structure.parents[level]
            seeds[level] = child_seeds(seeds[parents], level - first_child[parents])
        return seeds

    def restricted(self, structure: Structure) -> Bools:
        """`[node]`: whether a rule kept any column from being tried there. No other test may take its test's place."""
        if not self._restricted:
            return np.zeros(structure.n_nodes, np.bool_)
        return np.isin(self.seeds(structure), np.concatenate(self._restricted))

    def coded(self, structure: Structure) -> CodedTree:
        """The tests and the training rows in the form that `dtcore.plugin.compiled` routes."""
        lists = structure.groups, structure.bounds, structure.terms
        tests, surrogates = (
            rank_tests(own, *lists, self._index) for own in (structure.tests, structure.surrogates)
        )
        routes = tests.routes(structure.links.copy())._replace(surrogates=surrogates.records)
        adds_leaves = np.zeros(structure.n_nodes, np.bool_)
        if len(structure.groups) and self._gives_values_leaves:
            adds_leaves = has_branch_per_value(structure)
        return CodedTree(routes, tests.codes_of(self._index), self.target.labels, self._weighted, adds_leaves)

    # Other components, and threads.

    def ask(self, component: object, hook: str, **arguments: Any) -> Any:
        """What one component alone answers to a hook, or None. It may be a parameter of another."""
        return self._hooks.ask_alone(component, hook, {**arguments, "context": self})

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """`function` of each item, on the fit's threads."""
        return self._fit.pool.map(function, items)

    def check(self) -> None:
        """Raise another thread's error here. Long work calls this now and then, so that it ends promptly."""
        self._fit.pool.check()

    def _aim_at(self, classes: Classes) -> None:
        self.target, self.n_classes, self.is_regression = classes, classes.n_labels, False

    @lazy
    def _index(self) -> ColumnIndex:
        return self._fit.index(self._hooks.gap())

    @lazy
    def _weighted(self) -> Sample:
        return weighted(self.sample, self.target)

    @property
    def _gives_values_leaves(self) -> bool:
        is_multiway = Trait.MANY_BRANCHES in traits_of(self.recipe.categorical_split)
        return is_multiway and not self.recipe.has(Trait.POOLS_VALUES)

    @property
    def _own_rows(self) -> Dataset:
        is_whole = len(self.sample) == len(self.dataset) and self.sample.weights is self.dataset.weights
        return self.dataset if is_whole else self.dataset.take(self.sample)

    def _in_dataset(self, one: Sample, other: Sample) -> tuple[Sample, Sample]:
        rows = self.sample.rows
        return Sample(rows[one.rows], one.weights), Sample(rows[other.rows], other.weights)

    def _placed(self, tests: RankedTests) -> Records:
        """The records of these tests, with the thresholds that `dtcore_threshold` gives their cuts."""

        def place(column: int, below: Ints, above: Ints) -> Floats:
            levels, own = self._index.levels(column), self._index.levels_in(column, self._weighted)
            return self._thresholds(column, levels[below], levels[above], own)

        return tests.placed(lambda cuts: self.map(lambda own: place(*own), cuts))

    def _thresholds(self, column: int, low: Floats, high: Floats, values: Floats) -> Floats:
        placed = self._hooks.threshold(frozen(low), frozen(high), frozen(values), self)
        if self.columns[column].kind != "numeric":
            return np.floor(placed)
        return clear_of_both_readings(placed, self.columns[column].bits)

    def _summarise(self) -> Summary:
        """Its root."""
        return summarise(self.target, [self._weighted])
