"""The forest that users hold."""

import inspect
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar

import attrs
import numpy as np

from dtcore.arrays import Floats, Ints
from dtcore.data import Column, Dataset
from dtcore.data.dataset import Task
from dtcore.data.phrases import count_text
from dtcore.errors import DataError, DataTypeError, suggest
from dtcore.export.wording import percent_text, value_text
from dtcore.limits import MAX_TREES
from dtcore.models.forest.packing import PackedTrees, count_slots, pack
from dtcore.models.forest.prediction import ForestPredictor
from dtcore.models.forest.scoring import OutOfBag
from dtcore.models.forest.settings import Settings, default_recipe
from dtcore.recipes import Recipe
from dtcore.tree import Model, Tree
from dtcore.tree.json_values import field
from dtcore.tree.saved_trees import dump_tree, read_tree

_COLUMNS_LISTED = 20
_NO_TARGET = Column("y", "numeric")
_SAVED_SETTINGS = ("bootstrap", "sample_share", "exact")
_OPTIONS = tuple(inspect.signature(Recipe.fit).parameters)[3:]


@attrs.frozen(eq=False, repr=False, init=False)
class Forest(Model):
    """Many trees of one recipe, each grown on a random sample of the rows.

    Its answer for a row is the plain mean of its trees' answers: `predict_outputs` is the mean of each tree's
    `predict_outputs`, every tree weighing the same. For classes those are probabilities, not votes, and the class
    is `dtcore.tree.decide(mean, costs)`: the most probable, or the one of least expected cost, and the first of any
    that tie. For numbers the prediction is the mean's first `n_predicted` outputs. Every tree has the forest's
    columns, target, outputs and costs, so rows that `encode` gives serve them all.

    recipe: a Recipe, its name or a TOML file; a criterion, for the default recipe; or None, for Breiman's trees.
    max_columns: how many columns a node tries: a number, a share as a float, "sqrt", "log2", or "auto", which
        is the square root for classes and a third for numbers. None leaves the recipe as it is, which is bagging.
    random_cuts: each column offers one random cut. With `bootstrap=False` that gives extra trees.
    bootstrap, sample_share: whether rows are drawn with replacement, and how many for each that there is.
    exact: try every cut of every column, however large the table.
    out_of_bag: True to fill `forest.out_of_bag`, or "importances" for its permutation importances too.

    As with a recipe, `fit` changes nothing: it returns the fitted forest.
    """

    kind: ClassVar[str] = "forest"

    settings: Settings = attrs.field(kw_only=True)
    """The arguments that it was made with."""
    trees: Sequence[Tree] = attrs.field(kw_only=True)
    """Its trees, in order; none before a fit. They are kept packed, and each is made anew when it is asked for."""
    out_of_bag: OutOfBag | None = attrs.field(default=None, kw_only=True)
    """Its score on the rows that each tree did not draw, if that was asked for. It is not saved."""

    def __init__(
        self,
        recipe: Any = None,
        n_trees: int = 100,
        *,
        max_columns: float | str | None = "auto",
        random_cuts: bool = False,
        bootstrap: bool = True,
        sample_share: float = 1.0,
        exact: bool = False,
        out_of_bag: bool | str = False,
    ) -> None:
        settings = Settings.checked(
            recipe=recipe,
            n_trees=n_trees,
            max_columns=max_columns,
            random_cuts=random_cuts,
            bootstrap=bootstrap,
            sample_share=sample_share,
            exact=exact,
            out_of_bag=out_of_bag,
        )
        self.__attrs_init__((), _NO_TARGET, recipe={}, settings=settings, trees=())

    @staticmethod
    def default_recipe(task: Task = "classification") -> Recipe:
        """The recipe of Breiman's trees, for "classification" or "regression", to make variants of."""
        if task not in ("classification", "regression"):
            raise DataError(f"The task must be 'classification' or 'regression', not {task!r}.")
        return default_recipe(task)

    def fit(self, X: Any, y: Any, **options: Any) -> "Forest":
        """A fitted forest. The arguments are those of `Recipe.fit`. Without a recipe, the target decides the task."""
        from dtcore.models.forest.fitting import prepare_rows

        for name in options.keys() - set(_OPTIONS):
            raise DataTypeError(f"fit has no option {name!r}. {suggest(name, _OPTIONS)}")
        of_data = {
            name: options.pop(name) for name in _OPTIONS[: _OPTIONS.index("class_weight")] if name in options
        }
        return self._fit(*prepare_rows(self.settings, X, y, **of_data), **options)

    def _fit(self, dataset: Dataset, places: Ints | None = None, **options: Any) -> "Forest":
        """`fit`, on a prepared data set, with the options that are not about its columns."""
        from dtcore.models.forest.fitting import fit_trees

        trees, out_of_bag = fit_trees(self.settings, dataset, places, **options)
        return _fitted(self.settings, trees, out_of_bag)

    @property
    def n_trees(self) -> int:
        return self.settings.n_trees

    @property
    def n_nodes(self) -> int:
        """In all its trees."""
        return sum(len(rest.n_children) for rest in self._trees.rests)

    @property
    def n_leaves(self) -> int:
        """In all its trees."""
        return sum(int(np.count_nonzero(rest.n_children == 0)) for rest in self._trees.rests)

    @property
    def depth(self) -> int:
        """That of its deepest tree."""
        return max(tree.depth for tree in self._trees)

    @property
    def is_regression(self) -> bool:
        return self._trees is not None and self.target.kind == "numeric"

    @property
    def importances(self) -> dict[str, float]:
        """The mean of the importances of the trees that have a test. They sum to 1."""
        return dict(zip((column.name for column in self.columns), self._importances.tolist(), strict=True))

    def permutation_importances(
        self,
        X: Any,
        y: Any,
        *,
        sample_weight: Any = None,
        n_repeats: int = 5,
        score: Callable[[Floats], float] | None = None,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> dict[str, float]:
        """By column: how far the score on these rows falls when the column is shuffled among them.

        The score is accuracy or R squared. `score` may give another, from the `predict_outputs` of X's rows.
        """
        from dtcore.models.forest.shuffling import permutation_importances

        return permutation_importances(self, X, y, sample_weight, n_repeats, score, seed, n_jobs)

    def apply(self, X: Any, *, n_jobs: int | None = None) -> Ints:
        """[row, tree]: the index of the node where it ends; of the heaviest, where it is shared among several."""
        return np.column_stack([tree.apply(X, n_jobs=n_jobs) for tree in self._trees])

    def validate(self) -> None:
        """Raise a DataError, naming the fault, unless each of its trees is well formed."""
        for position, tree in enumerate(self._trees):
            try:
                tree.validate()
            except DataError as error:
                raise DataError(f"Tree {position}: {error}") from None

    @property
    def _trees(self) -> PackedTrees:
        if not isinstance(self.trees, PackedTrees):
            raise DataError(
                "This forest is not fitted. Use the one that fit returns: forest = forest.fit(X, y)."
            )
        return self.trees

    @cached_property
    def _importances(self) -> Floats:
        parts: Floats = np.sum([list(tree.importances.values()) for tree in self._trees], axis=0)
        return parts / float(parts.sum() or 1)

    @cached_property
    def _predictor(self) -> ForestPredictor:
        return ForestPredictor(self._trees)

    @cached_property
    def _thresholds(self) -> list[Floats]:
        by_tree = [tree.structure.thresholds_by_column(len(self.columns)) for tree in self._trees]
        return [np.unique(np.concatenate(own)) for own in zip(*by_tree, strict=True)]

    def _saved_parts(self) -> dict[str, Any]:
        settings = self.settings
        drawn = (bool(settings.bootstrap), float(settings.sample_share), bool(settings.exact))
        return {**dict(zip(_SAVED_SETTINGS, drawn, strict=True)), "trees": list(map(dump_tree, self._trees))}

    def __str__(self) -> str:
        """Its size, any score out of bag, and the columns that matter most."""
        if not self.trees:
            return repr(self)
        size = f"{count_text(self.n_nodes, 'node')}, {count_text(self.n_leaves, 'leaf', 'leaves')}"
        lines = [
            f"A forest of {count_text(self.n_trees, 'tree')} for {value_text(self.target.name)}, with {size}."
        ]
        if self.out_of_bag and (score := self.out_of_bag.score) is not None:
            lines.append(
                f"Out of bag: {f'accuracy {percent_text(score)}' if self.classes else f'R squared {score:.3f}'}."
            )
        ranked = sorted((pair for pair in self.importances.items() if pair[1] > 0), key=lambda pair: -pair[1])
        listed = [f"{percent_text(part):>7}  {value_text(name)}" for name, part in ranked[:_COLUMNS_LISTED]]
        more = [f"and {len(ranked) - len(listed):,} more"] * (len(ranked) > len(listed))
        return "\n".join([*lines, *["Importances:"] * bool(ranked), *listed, *more])

    def __repr__(self) -> str:
        trees = count_text(self.n_trees, "tree")
        if not self.trees:
            return f"<Forest of {trees}, not fitted>"
        return f"<Forest for {self.target.name!r}: {trees}, {self.n_nodes:,} nodes, {self.n_leaves:,} leaves>"

    def __eq__(self, other: object) -> bool:
        """The same trees in the same order or, before a fit, the same settings."""
        if not isinstance(other, Forest):
            return NotImplemented
        if len(self.trees) != len(other.trees):
            return False
        pairs = zip(self.trees, other.trees, strict=True)
        return (
            all(mine == theirs for mine, theirs in pairs) if self.trees else self.settings == other.settings
        )

    def __hash__(self) -> int:
        return hash((self.target.name, self.n_trees))


def _fitted(settings: Settings, trees: PackedTrees, out_of_bag: OutOfBag | None = None) -> Forest:
    forest, left_out = object.__new__(Forest), trees.shared["left_out"]
    shared: dict[str, Any] = trees.shared | {"notes": {"left_out": dict(left_out)} if left_out else {}}
    forest.__attrs_init__(**shared, settings=settings, trees=trees, out_of_bag=out_of_bag)
    return forest


def read_forest(document: dict[str, Any], shared: dict[str, Any]) -> Forest:
    """The forest in a file, given the fields of `Model`."""
    records, trees, n_slots = field(document, "trees", list), [], count_slots(shared["columns"])
    if not 0 < len(records) <= MAX_TREES:
        raise ValueError(f"'trees' has {len(records)} entries where 1 to {MAX_TREES:,} are needed")
    for position, record in enumerate(records):
        try:
            (tree := read_tree(record, shared)).validate()
            trees.append(pack(tree, n_slots))
        except ValueError as error:
            raise ValueError(f"Tree {position}: {error}") from None
    drawn = {name: field(document, name, bool, int, float) for name in _SAVED_SETTINGS}
    return _fitted(
        Settings.checked(recipe=shared["recipe"], n_trees=len(trees), max_columns=None, **drawn),
        PackedTrees(trees),
    )
