"""The rule set that users hold."""

import inspect
import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import attrs
import numpy as np

from dtcore.arrays import Floats
from dtcore.data import Column, Dataset, prepare
from dtcore.data.phrases import count_text
from dtcore.data.targets import TargetKindError
from dtcore.errors import DataError, DataTypeError, RecipeError, suggest
from dtcore.models.rules.prediction import RulePredictor
from dtcore.models.rules.rule import Clause, Rule
from dtcore.recipes import Recipe, resolve_recipe
from dtcore.tree import Model

if TYPE_CHECKING:
    from dtcore.models.rules.explanation import Explanation

_NO_TARGET = Column("y", "categorical")
_OPTIONS = tuple(inspect.signature(Recipe.fit).parameters)[3:]
_OF_DATA = _OPTIONS[: _OPTIONS.index("class_weight")]


def _count(name: str, given: Any) -> int | None:
    is_whole = isinstance(given, int | np.integer) and not isinstance(given, bool)
    if given is not None and not (is_whole and given > 0):
        raise RecipeError(f"{name} must be a whole number of at least 1, or None; got {given!r}.")
    return None if given is None else int(given)


@attrs.frozen(eq=False, repr=False, init=False)
class Rules(Model):
    """A short set of rules for classes, generalised from a recipe's tree.

    Each class starts with its `base_points`, and each rule that fires adds its points to its class. The class with
    the most is predicted, and every 20 points double a class's odds. The order of the rules does not matter.

    recipe: a Recipe, its name or a TOML file; or None, for `Rules.default_recipe()`.
    max_rules: the most rules to keep, not counting the default.
    n_trees: how many trees offer rules. The first is the recipe's own, and the others try random columns.
        None gives up to 16 for a small table, and 1 for a large one.

    As with a recipe, `fit` changes nothing: it returns the fitted rule set, which is a sequence of its rules.
    """

    kind: ClassVar[str] = "rules"

    rules: tuple[Rule, ...] = attrs.field(default=(), kw_only=True)
    """By class, and then by falling support."""
    _default: Rule | None = attrs.field(default=None, kw_only=True)
    base_points: tuple[int, ...] = attrs.field(default=(), kw_only=True)
    """[class]: its points before any rule fires."""
    floor: float = attrs.field(default=0.0, kw_only=True)
    """The least probability of any class. The odds share out the rest."""
    counts: tuple[float, ...] = attrs.field(default=(), kw_only=True)
    """[class]: its training weight, before class weights and costs."""
    refuses_missing: bool = attrs.field(default=False, kw_only=True)
    """As its recipe asked, a row is refused if it lacks a value that some rule reads."""
    max_rules: int | None = attrs.field(default=None, kw_only=True)
    n_trees: int | None = attrs.field(default=None, kw_only=True)
    _given: Recipe | None = attrs.field(default=None, kw_only=True)

    def __init__(
        self, recipe: Any = None, *, max_rules: int | None = None, n_trees: int | None = None
    ) -> None:
        from dtcore.models.rules.fitting import check_recipe

        given = self.default_recipe() if recipe is None else resolve_recipe(recipe)
        check_recipe(given)
        max_rules, n_trees = _count("max_rules", max_rules), _count("n_trees", n_trees)
        self.__attrs_init__(
            (), _NO_TARGET, recipe=given.to_dict(), max_rules=max_rules, n_trees=n_trees, given=given
        )

    @classmethod
    def _of(cls, **fields: Any) -> "Rules":
        rules = object.__new__(cls)
        rules.__attrs_init__(**fields)
        return rules

    @staticmethod
    def default_recipe() -> Recipe:
        """The recipe that `Rules()` grows its tree by, to make variants of."""
        from dtcore.models.rules.fitting import default_recipe

        return default_recipe()

    def fit(self, X: Any, y: Any, **options: Any) -> "Rules":
        """A fitted rule set. The arguments are those of `Recipe.fit`, whose limits apply to the tree."""
        from dtcore.models.rules.fitting import FOR_CLASSES

        for name in options.keys() - set(_OPTIONS):
            raise DataTypeError(f"fit has no option {name!r}. {suggest(name, _OPTIONS)}")
        of_data = {name: options.pop(name) for name in _OF_DATA if name in options}
        try:
            dataset = prepare(X, y, task=of_data.pop("task", None) or "classification", **of_data)
        except TargetKindError as error:
            if not error.is_quantity:
                raise
            advice = "If its values are classes, make the target categorical."
            raise DataError(f"The target {error.name!r} {error.fault}. {FOR_CLASSES} {advice}") from None
        return self._fit(dataset, **options)

    def _fit(self, dataset: Dataset, **options: Any) -> "Rules":
        """`fit`, on a prepared data set, with the options that are not about its columns."""
        from dtcore.models.rules.fitting import fit_rules

        if self._given is None:
            raise DataError("A loaded rule set only records its recipe. Fit dtcore.Rules(recipe) instead.")
        fields = fit_rules(self._given, self.max_rules, self.n_trees, dataset, **options)
        return self._of(**fields, max_rules=self.max_rules, n_trees=self.n_trees, given=self._given)

    @property
    def default(self) -> Rule:
        """What applies where no rule fires. It has no clauses, and its figures are of those rows."""
        if self._default is None:
            raise DataError(
                "This rule set is not fitted. Use the one that fit returns: rules = rules.fit(X, y)."
            )
        return self._default

    def __len__(self) -> int:
        """The number of rules, not counting the default."""
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __getitem__(self, index: int) -> Rule:
        return self.rules[index]

    @property
    def importances(self) -> dict[str, float]:
        """Each column's part of the rules' points times their support. A rule's columns share its part equally."""
        parts = np.zeros(len(self.columns))
        for rule in self:
            read = list({position for clause in rule.clauses for position in clause.positions})
            parts[read] += rule.points * rule.support / len(read)
        shares = (parts / (parts.sum() or 1)).tolist()
        return {column.name: share for column, share in zip(self.columns, shares, strict=True)}

    def explain(self, row: Any, *, full: bool = False) -> "Explanation":
        """The rules that fire for one row, and the points that they lead to. `full` keeps long lists whole."""
        found = list(itertools.islice(self.explain_each(row, full=full), 2))
        if len(found) != 1:
            raise DataError("explain takes one row. For a table, use explain_each.")
        return found[0]

    def explain_each(self, X: Any, *, full: bool = False) -> Iterator["Explanation"]:
        """`explain` for each row in turn."""
        from dtcore.models.rules.explanation import explain_each

        return explain_each(self, X, full=full)

    def to_text(self, *, full: bool = False) -> str:
        """What `print` shows: a line for each rule, and the default. `full` keeps long lists and sums whole."""
        from dtcore.models.rules.text import to_text

        return to_text(self, full=full)

    def to_sql(
        self,
        table: str | Sequence[str] = "data",
        dialect: str = "sqlite",
        *,
        name: str = "prediction",
        outputs: Sequence[str] = ("prediction",),
    ) -> str:
        """As `Tree.to_sql`. The `outputs` are "prediction" and "probabilities"."""
        from dtcore.models.rules.sql import to_sql

        return to_sql(self, table, dialect, name, outputs)

    def to_python(self) -> str:
        """The source of a module with no dependencies, whose `predict(row)` takes a dict."""
        from dtcore.models.rules.python import to_python

        return to_python(self)

    def validate(self) -> None:
        """Raise a DataError, naming the fault, unless its rules and their figures are well formed."""
        from dtcore.models.rules.validation import check_rules

        check_rules(self)

    def _saved_parts(self) -> dict[str, Any]:
        from dtcore.models.rules.saved import dump_rules

        return dump_rules(self)

    @cached_property
    def _predictor(self) -> RulePredictor:
        self.validate()
        return RulePredictor(self)

    @property
    def _clauses(self) -> Sequence[Clause]:
        return [clause for rule in self.rules for clause in rule.clauses]

    @cached_property
    def _thresholds(self) -> list[Floats]:
        bounds: list[list[float]] = [[] for _ in self.columns]
        for clause in self._clauses:
            if not (own := clause.condition).terms:
                bounds[clause.position] += [bound for bound in (own.above, own.at_most) if bound is not None]
        return [np.array(own, np.float64) for own in bounds]

    @cached_property
    def _columns_in_terms(self) -> set[int]:
        """The positions of those that linear tests read."""
        return {term.position for clause in self._clauses for term in clause.condition.terms}

    def __str__(self) -> str:
        return repr(self) if self._default is None else self.to_text()

    def __repr__(self) -> str:
        if self._default is None:
            return "<Rules, not fitted>"
        return f"<Rules for {self.target.name!r}: {count_text(len(self), 'rule')} and a default>"

    def __eq__(self, other: object) -> bool:
        """The same columns, rules and points, whatever recipes gave them. Before a fit, the same arguments."""
        return self._contents() == other._contents() if isinstance(other, Rules) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.target.name, len(self)))

    def _contents(self) -> tuple[Any, ...]:
        if self._default is None:
            return self._given, self.max_rules, self.n_trees
        costs = None if self.costs is None else self.costs.tolist()
        return (
            self.columns,
            self.rules,
            self._default,
            self.base_points,
            self.floor,
            self.refuses_missing,
            costs,
        )
