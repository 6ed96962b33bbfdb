"""`ForestClassifier` and `ForestRegressor`."""

from typing import Any

import attrs
import numpy as np
from scipy import sparse

from dtcore.arrays import Floats, Ints
from dtcore.models.forest import Forest, OutOfBag
from dtcore.models.forest.settings import Settings
from dtcore.recipes import Recipe
from dtcore.sklearn.base import TreeEstimator
from dtcore.sklearn.classifier import TreeClassifier
from dtcore.sklearn.paths import decision_path
from dtcore.sklearn.regressor import TreeRegressor


class ForestEstimator(TreeEstimator):
    """A tree's estimator whose recipe is grown as a forest."""

    _holder = "forest_"
    forest_: Forest

    def apply(self, X: Any) -> Ints:
        """[row, tree]: the index in that tree of the node where it ends."""
        return super().apply(X)

    def decision_path(self, X: Any) -> Any:
        """A sparse [row, node] over all the trees' nodes end to end, and where each tree's start."""
        self._fitted()
        paths = [decision_path(tree, self._rows(X)) for tree in self.forest_.trees]
        return sparse.hstack(paths).tocsr(), np.cumsum([0, *(path.shape[1] for path in paths)])

    @property
    def oob_score_(self) -> float | None:
        """Accuracy, or R squared, out of bag."""
        return self._out_of_bag.score

    @property
    def _out_of_bag(self) -> OutOfBag:
        self._fitted()
        if self.forest_.out_of_bag is None:
            raise AttributeError("Nothing is judged out of bag unless the fit has out_of_bag=True.")
        return self.forest_.out_of_bag

    def _base_recipe(self) -> Recipe:
        return Settings.checked(recipe=self.recipe, max_columns=None).recipe_for(self._task)

    def _learner(self, recipe: Recipe) -> Forest:
        return Forest(recipe, **{own.name: getattr(self, own.name) for own in attrs.fields(Settings)[1:]})


class ForestClassifier(ForestEstimator, TreeClassifier):
    """A forest that classifies. Frames with text and missing values go straight in.

    recipe ... out_of_bag: as in `dtcore.Forest`. The rest are `TreeClassifier`'s, and apply to every tree.
    random_state: the seed of every draw. None is 0.

    After a fit, `forest_` is the dtcore.Forest.
    """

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
    def oob_decision_function_(self) -> Floats:
        """[training row, class]: its probabilities by the trees that did not draw it; NaN if all did."""
        return self._by_sorted_class(self._out_of_bag.outputs)


class ForestRegressor(ForestEstimator, TreeRegressor):
    """A forest for numbers. The parameters are those of `ForestClassifier`, without `class_weight` and `costs`."""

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
        weights_are: str | None = None,
        categorical: Any = None,
        ordinal: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    @property
    def oob_prediction_(self) -> Floats:
        """[training row]: its prediction by the trees that did not draw it; NaN if all did."""
        outputs = self._out_of_bag.outputs
        return outputs[:, 0] if self.n_outputs_ == 1 else outputs[:, : self.n_outputs_]
