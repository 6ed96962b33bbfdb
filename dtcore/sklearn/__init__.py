"""Recipes as scikit-learn estimators."""

from dtcore.errors import import_extra

import_extra("sklearn", "sklearn")

from dtcore.sklearn.classifier import TreeClassifier  # noqa: E402
from dtcore.sklearn.forest import ForestClassifier, ForestRegressor  # noqa: E402
from dtcore.sklearn.regressor import TreeRegressor  # noqa: E402
from dtcore.sklearn.rules import RulesClassifier  # noqa: E402

__all__ = ["ForestClassifier", "ForestRegressor", "RulesClassifier", "TreeClassifier", "TreeRegressor"]
