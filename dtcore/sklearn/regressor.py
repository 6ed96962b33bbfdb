"""`TreeRegressor`."""

import contextlib
from typing import Any, Self

from sklearn.base import RegressorMixin

from dtcore.arrays import Floats
from dtcore.errors import DtcoreError
from dtcore.hooks.traits import Trait
from dtcore.sklearn.base import TreeEstimator, as_target


class TreeRegressor(RegressorMixin, TreeEstimator):  # type: ignore[misc]
    """A regression tree. The parameters are those of `TreeClassifier`, without `class_weight` and `costs`."""

    _task = "regression"

    def __init__(
        self,
        recipe: Any = "auto_regression",
        *,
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

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        extra: Any = None,
        validation: Any = None,
    ) -> Self:
        """Learn `tree_`. The arguments are those of `Recipe.fit`."""
        is_table = len(getattr(y, "shape", ())) == 2 and y.shape[1] > 1
        self._fit(
            X,
            y if is_table else as_target(y),
            sample_weight=sample_weight,
            groups=groups,
            extra=extra,
            validation=validation,
        )
        return self

    @property
    def n_outputs_(self) -> int:
        """How many numbers `predict` gives for a row."""
        return self._fitted().n_predicted

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        with contextlib.suppress(DtcoreError):  # `fit` will say what is wrong with the recipe
            tags.target_tags.multi_output = self._recipe().has(Trait.SEVERAL_TARGETS)
        return tags

    def predict(self, X: Any) -> Floats:
        return self._fitted().predict(self._rows(X), n_jobs=self.n_jobs)
