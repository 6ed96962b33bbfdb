"""What the classifier and the regressor share."""

import numbers
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import attrs
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_is_fitted, check_random_state, column_or_1d

from dtcore.arrays import Floats, Ints
from dtcore.data import Table
from dtcore.data.dataset import Task
from dtcore.data.libraries import library_of
from dtcore.data.sources import is_single, is_sparse, open_source
from dtcore.errors import DataError, RecipeError
from dtcore.recipes import SLOTS, Recipe, resolve_recipe
from dtcore.recipes.limits import LIMITS
from dtcore.sklearn.parameters import build_recipe, held_by, nested_parameters, with_parameter
from dtcore.sklearn.paths import decision_path
from dtcore.tree import Tree

_SLOTS = (*SLOTS, "add")


class TreeEstimator(BaseEstimator):  # type: ignore[misc]
    """A recipe behind scikit-learn's interface. The recipe does the work, and most of the checking."""

    _task: ClassVar[Task]
    _holder: ClassVar[str] = "tree_"
    """The attribute that holds the fitted model."""
    tree_: Tree

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """With `deep`, also the parameters of the components given as objects, such as `criterion__q`."""
        parameters: dict[str, Any] = super().get_params(deep=False)
        for slot in _SLOTS if deep else ():
            parameters.update(nested_parameters(slot, parameters[slot]))
        return parameters

    def set_params(self, **parameters: Any) -> Self:
        """Also takes `slot__parameter`, whether the component is an object, text or the recipe's own."""
        nested = [key for key in parameters if "__" in key and key.partition("__")[0] in _SLOTS]
        super().set_params(**{key: value for key, value in parameters.items() if key not in nested})
        for key in sorted(nested):  # a component before its own parameters
            slot, _, path = key.partition("__")
            given = getattr(self, slot)
            given = getattr(self._base_recipe(), slot, ()) if given is None else given
            is_object = attrs.has(type(given))  # which stays one, as `get_params` listed it
            held = given if is_object else held_by(slot, given)
            setattr(self, slot, with_parameter(held, path, parameters[key]))
        return self

    @property
    def feature_importances_(self) -> Floats:
        """[column of X]: its part of the tree's fall in Gini impurity, or in variance."""
        importances = self._fitted().importances
        return np.array([importances.get(name, 0.0) for name in self._names])

    def apply(self, X: Any) -> Ints:
        """[row]: the index in `tree_` of the node where it ends."""
        return self._fitted().apply(self._rows(X), n_jobs=self.n_jobs)

    def decision_path(self, X: Any) -> Any:
        """A sparse [row, node of `tree_`], with 1 at each node that the row, or any part of it, passes through."""
        return decision_path(self._fitted(), self._rows(X))

    def get_depth(self) -> int:
        return self._fitted().depth

    def get_n_leaves(self) -> int:
        return self._fitted().n_leaves

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's arguments untouched, as `clone` requires."""
        self.__dict__.update((name, value) for name, value in arguments.items() if name != "self")

    def _recipe(self) -> Recipe:
        slots = {slot: given for slot in _SLOTS if (given := getattr(self, slot)) is not None}
        return build_recipe(self._base_recipe(), slots)

    def _base_recipe(self) -> Recipe:
        return resolve_recipe(self.recipe)

    def _learner(self, recipe: Recipe) -> Any:
        return recipe

    def _fit(self, X: Any, y: Any, **options: Any) -> None:
        recipe = self._recipe()
        self._check_task(recipe)
        X = _as_rows(X, least=1)
        options |= {
            name: getattr(self, name) for name in (*LIMITS, "weights_are", "categorical", "ordinal", "n_jobs")
        }
        model = self._learner(recipe).fit(X, y, task=self._task, seed=_seed(self.random_state), **options)
        # Some columns of X may be no features: identifiers, weights, or the target itself.
        source = open_source(X)
        self._names = source.names()
        self.recipe_, self.n_features_in_ = recipe, len(self._names)
        setattr(self, self._holder, model)
        self.__dict__.pop("feature_names_in_", None)
        if source.named and all(isinstance(name, str) for name in _labels(X)):
            self.feature_names_in_ = np.array(self._names, object)

    def _check_task(self, recipe: Recipe) -> None:
        if recipe.task not in (None, self._task):
            other = self._holder[:-1].title() + ("Regressor" if recipe.task == "regression" else "Classifier")
            raise RecipeError(
                f"The criterion {recipe.criterion} is for {recipe.task}. Use {other}, or another recipe."
            )

    def _fitted(self) -> Tree:
        if self._holder not in vars(self):
            check_is_fitted(self, self._holder)
        return vars(self)[self._holder]  # type: ignore[no-any-return]

    def _rows(self, X: Any) -> Any:
        X = _as_rows(X, least=0)
        if (type(X) is np.ndarray or is_sparse(X)) and X.shape[1] != self.n_features_in_:
            raise DataError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return X


def as_target(y: Any) -> Any:
    """y as it is, unless it is a column vector, which scikit-learn takes with a warning."""
    if y is None or isinstance(y, str):
        raise DataError("A fit requires y to be passed, but the target y is None, or only a name.")
    return column_or_1d(y, warn=True) if isinstance(y, np.ndarray) and y.ndim != 1 else y


def _as_rows(X: Any, *, least: int) -> Any:
    """Frames and lists stay as they are, since an array would give all their columns one type."""
    if type(X) is np.ndarray:
        if X.ndim == 2 and X.dtype.kind != "c" and X.size >= least:
            return X
    elif (
        library_of(X)
        or isinstance(X, Table | Mapping)
        or (isinstance(X, list | tuple) and X and not is_single(X[0]))
    ):
        return X
    return check_array(X, accept_sparse=["csr", "csc"], dtype=None, ensure_all_finite=False)


def _labels(X: Any) -> Any:
    return X.columns.tolist() if library_of(X) == "pandas" and X.ndim == 2 else ()


def _seed(random_state: Any) -> int:
    if random_state is None or isinstance(random_state, numbers.Integral):
        return int(random_state or 0)
    return int(check_random_state(random_state).randint(2**31 - 1))
