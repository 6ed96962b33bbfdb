import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

import dtcore
from dtcore.sklearn import RulesClassifier
from tests.models.test_rules_fit import messy


@pytest.mark.compiled
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learn_s_checks():
    results = check_estimator(RulesClassifier(), on_fail=None)
    assert {one["check_name"]: one["exception"] for one in results if one["status"] == "failed"} == {}
    assert len(results) > 50


def test_it_holds_the_rules_of_its_parameters():
    X, y, _ = messy(400)
    y = pd.Categorical(y, ["yes", "never", "no"])
    model = RulesClassifier(criterion="gini", max_rules=3, n_trees=2, random_state=4).fit(X, y)
    recipe = dtcore.Rules.default_recipe().replace(criterion="gini")
    rules = dtcore.Rules(recipe, max_rules=3, n_trees=2).fit(X, y, seed=4)
    assert model.rules_ == rules and model.classes_.tolist() == ["no", "yes"]
    chances = rules.predict_proba(X)[:, [2, 0]]
    np.testing.assert_allclose(model.predict_proba(X), chances / chances.sum(axis=1, keepdims=True))
    assert model.feature_importances_.tolist() == [*rules.importances.values(), 0]
    assert not hasattr(model, "apply")


def test_a_search_reaches_the_default_recipe_s_parts():
    X, y, _ = messy(400)
    search = GridSearchCV(RulesClassifier(n_trees=1), {"pruning__price": [5000, 5]}, cv=2).fit(X, y)
    assert search.best_params_ == {"pruning__price": 5}


def test_a_recipe_for_numbers_is_refused():
    with pytest.raises(dtcore.RecipeError, match="predicts classes"):
        RulesClassifier("cart_regression").fit(*messy(50)[:2])
