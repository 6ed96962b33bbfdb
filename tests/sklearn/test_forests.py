import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

import dtcore
from dtcore.sklearn import ForestClassifier, ForestRegressor

X, Y = make_classification(200, 6, n_informative=4, random_state=0)


@pytest.mark.compiled
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [ForestClassifier(n_trees=5), ForestRegressor(n_trees=5)], ids=str)
def test_scikit_learn_s_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert {one["check_name"]: one["exception"] for one in results if one["status"] == "failed"} == {}
    assert len(results) > 50


def test_it_holds_the_forest_of_its_parameters():
    y = pd.Categorical(np.array(["b", "a"])[Y], ["b", "never", "a"])
    model = ForestClassifier(
        n_trees=30, criterion="entropy", max_columns=3, out_of_bag=True, random_state=4
    ).fit(X, y)
    forest = dtcore.Forest(dtcore.component("entropy"), 30, max_columns=3, out_of_bag=True).fit(X, y, seed=4)
    assert (model.forest_, model.oob_score_) == (forest, forest.out_of_bag.score)
    np.testing.assert_allclose(model.oob_decision_function_, forest.out_of_bag.outputs[:, [2, 0]])
    assert model.feature_importances_.tolist() == list(forest.importances.values())
    paths, first = model.decision_path(X)
    assert paths[np.arange(200)[:, None], first[:-1] + model.apply(X)].sum() == 200 * 30
    assert not hasattr(ForestRegressor(n_trees=1).fit(X, Y), "oob_prediction_")


def test_a_search_reaches_the_default_recipe_s_parts():
    search = GridSearchCV(ForestRegressor(n_trees=3), {"stopping__n": [5, 500]}, cv=2).fit(X, X[:, 0])
    assert search.best_params_ == {"stopping__n": 5}


def test_a_recipe_for_the_other_task_is_refused():
    with pytest.raises(dtcore.RecipeError, match="Use ForestClassifier"):
        ForestRegressor("c45").fit(X, Y)
