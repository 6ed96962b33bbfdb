import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import dtcore
from dtcore.sklearn import TreeClassifier, TreeRegressor

X, Y = make_classification(300, 6, n_informative=4, random_state=0)
DAYS = dtcore.read_table("weather").to_dict()
PLAY = DAYS.pop("play")


@dtcore.impurity
def tsallis(p, *, q=2.0):
    return (1 - (p**q).sum(axis=-1)) / (q - 1)


@pytest.mark.compiled
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    ("estimator", "allowed"),
    [
        (TreeClassifier(), set()),
        (TreeRegressor(pruning=[]), set()),
        # Its pruner deals a weighted row whole to one fold, and repeated rows to several.
        (TreeRegressor(), {"check_sample_weight_equivalence_on_dense_data"}),
    ],
    ids=str,
)
def test_scikit_learn_s_checks(estimator, allowed):
    results = check_estimator(estimator, on_fail=None)
    failed = {one["check_name"]: one["exception"] for one in results if one["status"] == "failed"}
    assert {name: error for name, error in failed.items() if name not in allowed} == {}
    assert len(results) > 50


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_with_text_and_gaps_gives_the_recipe_s_tree(frame):
    days = frame(DAYS | {"outlook": [None, *DAYS["outlook"][1:]], "size": [1.5, None] * 7})
    model = TreeClassifier("id3", leaf="laplace", add="max_depth(2)", class_weight="balanced").fit(days, PLAY)
    tree = dtcore.ID3.replace(leaf="laplace").add("max_depth(2)").fit(days, PLAY, class_weight="balanced")
    assert model.tree_ == tree
    assert model.feature_names_in_.tolist() == [*DAYS, "size"]
    assert model.feature_importances_.tolist() == list(tree.importances.values())
    assert model.apply(days).tolist() == tree.apply(days).tolist()
    assert model.predict(days[["size", *DAYS]]).tolist() == tree.predict(days).tolist()
    assert (model.get_depth(), model.get_n_leaves()) == (tree.depth, tree.n_leaves)


def test_a_list_of_mixed_rows_keeps_each_column_s_kind():
    model = TreeClassifier("id3").fit([["a", 1.0], ["a", 3.0], ["b", None]], [0, 1, 1])
    assert [column.kind for column in model.tree_.columns] == ["categorical", "numeric"]


def test_an_extra_column_is_an_input_of_no_importance():
    model = TreeClassifier().fit(pd.DataFrame(DAYS), PLAY, extra=["outlook"])
    assert model.n_features_in_ == 4
    assert model.feature_importances_[0] == 0


@pytest.mark.parametrize("declared", [["yes", "no"], ["yes", "never", "no"]])
def test_scorers_are_right_when_classes_were_declared_unsorted(declared):
    y = pd.Series(pd.Categorical(np.where(Y, "yes", "no"), declared))
    model = TreeClassifier(leaf="laplace", add="max_depth(1)").fit(X, y)
    assert model.tree_.classes == tuple(declared)
    assert model.classes_.tolist() == ["no", "yes"]
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    auc = get_scorer("roc_auc")(model, X, y)
    assert auc == roc_auc_score(Y, model.tree_.predict_proba(X)[:, 0]) > 0.6


def test_a_cost_matrix_follows_classes_():
    y = pd.Categorical(np.where(Y, "yes", "no"), ["yes", "no"])
    model = TreeClassifier(costs=[[0, 9], [1, 0]]).fit(X, y)
    assert model.tree_ == dtcore.fit(X, y, costs={("no", "yes"): 9})


def test_a_class_of_zero_weight_keeps_its_column():
    model = TreeClassifier("id3").fit([[0], [1], [2]], ["a", "b", "c"], sample_weight=[0, 1, 1])
    assert model.predict_proba([[1]]).tolist() == [[0, 1, 0]]


@pytest.mark.parametrize(
    ("given", "parameters", "slot", "expected"),
    [
        ({"criterion": tsallis}, {"criterion__q": 3}, "criterion", "tsallis(q=3)"),
        ({}, {"criterion__q": 3, "criterion": tsallis}, "criterion", "tsallis(q=3)"),
        (
            {},
            {"criterion__impurity__q": 3, "criterion__impurity": tsallis},
            "criterion",
            "gain_ratio(impurity=tsallis(q=3))",
        ),
        ({"stopping": "max_depth(1)"}, {"stopping__max_depth__depth": 2}, "stopping", ["max_depth(depth=2)"]),
        ({}, {"pruning__confidence": 0.1}, "pruning", ["collapse", "error_based(confidence=0.1)"]),
    ],
)
def test_a_component_s_parameters_can_be_set(given, parameters, slot, expected):
    model = clone(TreeClassifier("c45", **given).set_params(**parameters))
    assert model.fit(X, Y).tree_.recipe[slot] == expected


def test_a_component_s_parameters_are_listed():
    assert TreeClassifier(criterion=tsallis).get_params()["criterion__q"] == 2


@pytest.mark.parametrize("name", ["criterion__cut_charg", "pruning__confidense", "criterio"])
def test_a_misspelt_parameter_is_refused(name):
    with pytest.raises(ValueError, match=r"Did you mean|Invalid parameter"):
        TreeClassifier("c45").set_params(**{name: 1})


def test_the_wrong_task_is_refused():
    with pytest.raises(dtcore.RecipeError, match="Use TreeClassifier"):
        TreeRegressor("c45").fit(X, Y)
    with pytest.raises(NotFittedError):
        TreeRegressor().predict(X)


def test_equal_parameters_share_a_recipe_and_others_do_not():
    recipes = [TreeClassifier(add=[f"max_depth({depth})"]).fit(X, Y).recipe_ for depth in (1, 1, 2)]
    assert recipes[0] is recipes[1]
    assert recipes[0] != recipes[2]


def test_a_fitted_model_with_a_recipe_object_clones_and_pickles():
    model = TreeClassifier(dtcore.C45.replace(criterion=tsallis)).fit(X, Y)
    assert clone(model).fit(X, Y).tree_ == pickle.loads(pickle.dumps(model)).tree_ == model.tree_


@pytest.mark.compiled
def test_a_pipeline_in_a_grid_on_two_jobs():
    @dtcore.impurity
    def local(p, *, q=2.0):
        return 1 - (p**q).sum(axis=-1)

    pipeline = make_pipeline(StandardScaler(), TreeClassifier(criterion=local))
    grid = {"treeclassifier__criterion__q": [1.5, 4], "treeclassifier__add": ["max_depth(1)", "max_depth(4)"]}
    scores = [
        GridSearchCV(pipeline, grid, cv=3, n_jobs=n_jobs, error_score="raise")
        .fit(X, Y)
        .cv_results_["mean_test_score"]
        for n_jobs in (2, 1)
    ]
    assert scores[0].tolist() == scores[1].tolist()
    assert scores[0][2] != scores[0][3]


@pytest.mark.compiled
def test_boosting_and_bagging_beat_a_stump():
    stump = TreeClassifier("id3", add="max_depth(1)")
    models = (
        stump,
        AdaBoostClassifier(stump, n_estimators=30),
        BaggingClassifier(TreeClassifier(), random_state=0),
    )
    alone, boosted, bagged = (cross_val_score(model, X, Y, cv=3).mean() for model in models)
    assert min(boosted, bagged) > alone + 0.03


@pytest.mark.parametrize("ensemble", [AdaBoostClassifier, BaggingClassifier])
def test_ensembles_take_a_frame_with_text(ensemble):
    days = pd.DataFrame(DAYS | {"size": [1.5, 2.5] * 7})
    model = ensemble(TreeClassifier("id3"), n_estimators=9, random_state=0).fit(days, PLAY)
    assert [column.kind for column in model.estimators_[0].tree_.columns][-2:] == ["categorical", "numeric"]
    assert model.score(days, PLAY) > 0.9


def test_a_key_that_skips_the_impurity_is_told_the_way():
    model = TreeClassifier(criterion=dtcore.C45.criterion.replace(impurity=tsallis))
    with pytest.raises(dtcore.RecipeError, match="End the key with __impurity__q"):
        model.set_params(criterion__q=3)
