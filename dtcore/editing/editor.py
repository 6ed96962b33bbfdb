"""`dtcore.edit`, and the editor that it gives."""

import contextlib
import numbers
import os
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import attrs
import numpy as np

from dtcore.builder.context import TreeContext
from dtcore.builder.fit import UNSETTLED_WEIGHTS, begin, target_for
from dtcore.comparing.entries import checked_options
from dtcore.comparing.problem import COLUMN_OPTIONS, FIT_OPTIONS
from dtcore.data import Dataset, prepare
from dtcore.editing import adopting
from dtcore.editing.counting import finished, recounted
from dtcore.editing.grafting import grafted, within_leaves
from dtcore.editing.reading import EXAMPLES, Reader
from dtcore.editing.rivals import Rival, Rivals, rank_rivals
from dtcore.editing.subtrees import Subtrees
from dtcore.editing.typed import typed_test
from dtcore.errors import DataError, DataTypeError, RecipeError
from dtcore.hooks.components import hooks_of
from dtcore.hooks.fit import Fit
from dtcore.hooks.traits import Trait
from dtcore.kernels.records import LINK, NO_TEST
from dtcore.recipes import Recipe, resolve_recipe
from dtcore.recipes.limits import LIMITS, with_limits
from dtcore.threads import ThreadPool
from dtcore.tree import Model, Node, Structure, Tree

MOST_UNDONE = 100
"""Steps that are remembered. Each holds a whole tree."""

_OF_DATA = tuple(name for name in COLUMN_OPTIONS if name != "time")
_EDITED = ", edited"


def edit(start: Any, X: Any, y: Any = None, *, recipe: Any = None, **options: Any) -> "Editor":
    """An editor for a tree of these rows.

    start: a recipe or its name, to start from one leaf; or a tree, whose tests are kept and counted afresh.
    recipe: with a tree, one to use in place of the recipe that grew it.
    options: those of `Recipe.fit`. A tree brings its own target's name, class weights and costs.
    """
    options = checked_options(options, (*_OF_DATA, *FIT_OPTIONS, *LIMITS, "n_jobs"))
    of_data, limits = (
        {name: options.pop(name) for name in names if name in options} for names in (_OF_DATA, LIMITS)
    )
    if isinstance(start, Tree):
        start.validate()
        own = adopting.recipe_of(start) if recipe is None else resolve_recipe(recipe)
        dataset, options = adopting.rows_for(start, X, y, **of_data), adopting.steering_of(start, options)
        return Editor(with_limits(own, **limits), dataset, options, start)
    if isinstance(start, Model):
        raise DataTypeError(f"Only a single tree can be edited, not a model of the kind {start.kind!r}.")
    if recipe is not None:
        raise RecipeError("recipe= is for starting from a tree. Here the first argument is the recipe.")
    own = with_limits(resolve_recipe(start), **limits)
    own.check()
    return Editor(own, prepare(X, y, task=own.task, **of_data), options, None)


class _State(NamedTuple):
    structure: Structure
    """With class weights and costs in its counts and shares, as while a tree grows."""
    tree: Tree
    proportional: bool
    """Whether any recipe that it was grown with shares out missing rows by weight."""


class Editor:
    """A tree and its rows. Each step counts the rows afresh, and returns the editor. One that fails changes nothing.

    A `node` is a number that the editor shows, or a node of `editor.tree`. Numbers may change with each step.
    """

    def __init__(self, recipe: Recipe, dataset: Dataset, options: dict[str, Any], start: Tree | None) -> None:
        _check_suits(recipe, dataset)
        if dataset.weights_are is None:
            raise DataError(UNSETTLED_WEIGHTS)
        self.recipe = recipe
        """It scores the rivals, places missing values, makes the leaves, and is the default of `grow`."""
        with begin(recipe, dataset, **options) as context:
            if start is not None and context.columns != dataset.table.columns:
                raise RecipeError(
                    "This recipe leaves out some of the tree's columns. Give another as recipe=."
                )
            self._dataset, self._target, self._sample = context.dataset, context.target, context.sample
            self._seed, self._tuning, self._n_threads = context.seed, context._fit.tuning, context.n_threads
            self._steering = options.get("class_weight"), options.get("costs")
            proportional = recipe.has(Trait.PROPORTIONAL)
            context.notes |= {} if start is None else start.notes
            context._hooks.notify("dtcore_start", context=context)
            structure = recounted(
                _shaped_for(None if start is None else start.structure, context),
                context,
                new_shares=proportional,
            )
            state = self._state(structure, context, proportional)
            if start is not None and not start.notes and recipe.pruning and not _alike(state.tree, start):
                # A file lacks what the pruners tuned for the leaves. On the same rows, a fit tunes the same again.
                trial = context._inner(None, context.sample)
                trial._build(recipe.pruning)
                retuned = self._state(structure, trial, proportional)
                state = state if _alike(retuned.tree, state.tree) else retuned
            self._states = deque([state], MOST_UNDONE + 1)

    @property
    def tree(self) -> Tree:
        """The tree as it stands. Later steps do not change it."""
        return self._states[-1].tree

    def rivals(self, node: int | Node = 0, n: int | None = 10) -> Rivals:
        """The tests of the `n` best columns at a node, or with None of all. The recipe's choice is first."""
        if n is not None and not (isinstance(n, numbers.Integral) and n >= 1):
            raise DataError(f"n is a whole number of at least 1, or None, not {n!r}.")
        with self._working(self.recipe) as whole:
            return rank_rivals(Subtrees(whole, self._structure).at(self._index(node)), n)

    def split(self, node: int | Node, test: str | Sequence[str] | Rival) -> Self:
        """Give a node this test, in place of all that was beneath it. The stopping rules have no say.

        `test` is text such as "age <= 40", a list of a test's branches, a rival, or a column's name for its best.
        """
        index, reader = self._index(node), Reader(self._dataset)
        texts = [test.test] if isinstance(test, Rival) else [test] if isinstance(test, str) else test
        if not (isinstance(texts, list | tuple) and texts and all(isinstance(text, str) for text in texts)):
            raise DataTypeError(f"A test is text like {EXAMPLES}; got {test!r}.")
        position = reader.column(test) if isinstance(test, str) else None
        branches = [one for text in texts for one in reader.branches(text)] if position is None else []
        with self._working(self.recipe) as whole:
            context = Subtrees(whole, self._structure).at(index)
            if position is None:
                stump = context.split_by(
                    typed_test(branches, context.cells(context.sample.rows), context.columns)
                )
            elif (rivals := context.rivals()).n_branches[0, position]:
                stump = context.stump(rivals.take(np.zeros(1, np.int64), np.array([position])))
            else:
                raise DataError(
                    f"The recipe finds no test of {test!r} at node {index}. Type one, like {EXAMPLES}."
                )
            return self._step(grafted(self._structure, {index: stump})[0], whole)

    def grow(
        self,
        node: Any = 0,
        recipe: Any = None,
        *,
        max_depth: int | None = None,
        max_leaves: int | None = None,
        min_leaf: float | None = None,
    ) -> Self:
        """Grow and prune a subtree at each leaf beneath a node. The tests that are there all stay.

        `recipe` is by default the editor's, and may be given alone. Depth and leaves count in the whole tree.
        """
        if recipe is None and isinstance(node, Recipe | str | os.PathLike):
            node, recipe = 0, node
        limits = {"max_depth": max_depth, "max_leaves": max_leaves, "min_leaf": min_leaf}
        recipe = with_limits(self.recipe if recipe is None else resolve_recipe(recipe), **limits)
        _check_suits(recipe, self._dataset)
        leaves = [one.index for one in self.tree.node(self._index(node)).walk() if one.is_leaf and one.weight]
        with self._working(recipe) as growing:
            subtrees, order = Subtrees(growing, self._structure), recipe.hooks.order(growing)
            grown = {leaf: subtrees.at(leaf).grown() for leaf in leaves}
            structure, is_new = grafted(self._structure, {leaf: own.structure for leaf, own in grown.items()})
            whole = self._context(self.recipe, growing._fit.pool, growing._fit)
            # A leaf may read what a pruner tuned. That stays as it is while any earlier leaf does.
            noted = max(grown.values(), key=lambda own: own.root.weight).notes if grown else {}
            whole.notes = noted | whole.notes if self.tree.n_nodes > 1 else whole.notes | noted
            if order is not None and np.count_nonzero(structure.is_leaf) > order.most_leaves:
                structure = within_leaves(
                    recounted(structure, whole), is_new, order.most_leaves, self._target
                )
            return self._step(structure, whole, recipe.has(Trait.PROPORTIONAL))

    def cut(self, node: int | Node) -> Self:
        """Make a node a leaf."""
        is_cut = np.arange(self.tree.n_nodes) == self._index(node)
        with self._working(self.recipe) as whole:
            return self._step(self._structure.compact(is_cut)[0], whole)

    def undo(self) -> Self:
        """Take back the last split, growth or cut."""
        if len(self._states) == 1:
            raise DataError("There is no step to undo.")
        self._states.pop()
        return self

    def __repr__(self) -> str:
        return self.tree.to_text(numbers=True)

    def _repr_html_(self) -> str:
        from dtcore.pictures import notebook_html

        return notebook_html(self.tree, numbers=True)

    @property
    def _structure(self) -> Structure:
        return self._states[-1].structure

    def _index(self, node: Any) -> int:
        if isinstance(node, Node):
            if node.tree is not self.tree:
                raise DataError(
                    "That node is of another tree, or of an earlier step. Take it from editor.tree."
                )
            return node.index
        if isinstance(node, bool) or not isinstance(node, numbers.Integral):
            raise DataTypeError(f"A node is its number, such as 0 for the root; got {node!r}.")
        if not 0 <= int(node) < self.tree.n_nodes:
            raise DataError(f"There is no node {node}: the tree has {self.tree.n_nodes}, counted from 0.")
        return int(node)

    @contextlib.contextmanager
    def _working(self, recipe: Recipe) -> Iterator[TreeContext]:
        """The context of all the rows. No thread outlives a step."""
        with ThreadPool(self._n_threads) as pool:
            yield self._context(recipe, pool)

    def _context(self, recipe: Recipe, pool: ThreadPool, fit: Fit | None = None) -> TreeContext:
        """It shares the column index of `fit`, if that has the same target."""
        is_other = _target_makers(recipe) != _target_makers(self.recipe)
        target = target_for(recipe, self._dataset, *self._steering) if is_other else self._target
        if fit is None or fit.target is not target:
            fit = Fit(self._dataset, target, self._seed, self._tuning, pool)
        context = TreeContext(fit, recipe, self._sample, seed=self._seed, nested=True, kept=True)
        context.notes |= self.tree.notes
        return context

    def _step(self, structure: Structure, whole: TreeContext, proportional: bool = False) -> Self:
        whole._hooks.notify("dtcore_start", context=whole)
        proportional |= self._states[-1].proportional
        self._states.append(self._state(recounted(structure, whole), whole, proportional))
        return self

    def _state(self, structure: Structure, whole: TreeContext, proportional: bool) -> _State:
        tree, name = finished(structure, whole, proportional=proportional), self.recipe.name or "custom"
        recipe = tree.recipe | {"name": name.removesuffix(_EDITED) + _EDITED}
        return _State(structure, attrs.evolve(tree, recipe=recipe), proportional)


def _alike(one: Tree, other: Tree) -> bool:
    return one.values.shape == other.values.shape and np.allclose(one.values, other.values, 1e-9, 0)


def _target_makers(recipe: Recipe) -> list[object]:
    return [one for one in recipe.components if "dtcore_target" in hooks_of(one)]


def _check_suits(recipe: Recipe, dataset: Dataset) -> None:
    recipe.check(len(dataset.target.categories))
    task = "classification" if dataset.target.categories else "regression"
    if recipe.task not in (None, task):
        raise RecipeError(f"That recipe is for {recipe.task}, and this tree is for {task}.")


def _shaped_for(start: Structure | None, context: TreeContext) -> Structure:
    """The tests to start from, with room for this target's sums. Only their old weights are kept."""
    if start is None:
        no_groups, weight = np.empty((0, 2), np.int32), np.ones((1, 1))
        start = Structure(
            NO_TEST, np.zeros(1, LINK), NO_TEST[:0], no_groups, weight[0], weight, weight[:, :0]
        )
    counts = np.zeros((start.n_nodes, context.target.n_labels))
    counts[:, 0] = start.counts.sum(axis=1)
    return attrs.evolve(
        start, counts=counts, moments=np.zeros((start.n_nodes, 2 * len(context.target.quantities)))
    )
