"""Forests and rule sets as contestants."""

import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_iris
from sklearn.metrics import accuracy_score, mean_absolute_error

import dtcore

IRIS = load_iris(return_X_y=True)


@pytest.mark.parametrize(
    ("learner", "data", "metric", "score"),
    [
        (dtcore.Forest(n_trees=4), IRIS, "accuracy", accuracy_score),
        (dtcore.Forest(n_trees=4), load_diabetes(return_X_y=True), "mae", mean_absolute_error),
        (dtcore.Rules(), IRIS, "accuracy", accuracy_score),
    ],
)
def test_each_fold_s_model_is_that_of_its_rows(learner, data, metric, score, tmp_path):
    (X, y), options = data, {"folds": 2, "metrics": metric, "n_jobs": 1, "cache": tmp_path}
    result = dtcore.compare([learner], data, **options)
    held = result.folds["data"][0] == 1
    fitted = learner.fit(X[~held], y[~held])
    assert result.contestants == (learner.kind,) and not result.failures
    assert result.scores()[0, 0, 0, 1] == pytest.approx(score(y[held], fitted.predict(X[held])))
    assert result.scores("leaves")[0, 0, 0, 1] == (
        fitted.n_leaves if learner.kind == "forest" else len(fitted) + 1
    )
    np.testing.assert_array_equal(dtcore.compare([learner], data, **options).scores(), result.scores())


def test_a_forest_s_settings_are_part_of_its_key_and_it_runs_on_workers(tmp_path):
    forests = {"small": dtcore.Forest(n_trees=2), "large": dtcore.Forest(n_trees=6)}
    result = dtcore.compare(forests, IRIS, folds=2, metrics="auc", n_jobs=2, cache=tmp_path)
    assert not result.failures and len(list(tmp_path.iterdir())) == 4
