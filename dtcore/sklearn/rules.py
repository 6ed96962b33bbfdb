"""`RulesClassifier`."""

from typing import Any, NoReturn

from dtcore.models.rules import Rules
from dtcore.models.rules.fitting import check_recipe
from dtcore.recipes import Recipe
from dtcore.sklearn.classifier import TreeClassifier


class RulesClassifier(TreeClassifier):
    """A short set of rules. Frames with text and missing values go straight in.

    recipe, max_rules, n_trees: as in `dtcore.Rules`. The rest are `TreeClassifier`'s, and apply to the trees.

    After a fit, `rules_` is the dtcore.Rules.
    """

    _holder = "rules_"
    rules_: Rules

    def __init__(
        self,
        recipe: Any = None,
        *,
        max_rules: int | None = None,
        n_trees: int | None = None,
        criterion: Any = None,
        numeric_split: Any = None,
        categorical_split: Any = None,
        missing: Any = None,
        stopping: Any = None,
        pruning: Any = None,
        leaf: Any = None,
        extras: Any = None,
        add: Any = None,
        max_depth: int | None = None,
        max_leaves: int | None = None,
        min_leaf: float | None = None,
        class_weight: Any = None,
        costs: Any = None,
        weights_are: str | None = None,
        categorical: Any = None,
        ordinal: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    @property
    def _of_a_tree(self) -> NoReturn:
        """A property, so that `hasattr` is false."""
        raise AttributeError("A rule set has no nodes. See rules_, and rules_.explain_each(X).")

    apply = decision_path = get_depth = get_n_leaves = _of_a_tree

    def _base_recipe(self) -> Recipe:
        return Rules.default_recipe() if self.recipe is None else super()._base_recipe()

    def _check_task(self, recipe: Recipe) -> None:
        check_recipe(recipe)

    def _learner(self, recipe: Recipe) -> Rules:
        return Rules(recipe, max_rules=self.max_rules, n_trees=self.n_trees)
