import csv
import functools
import os

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import dtcore
from dtcore.comparing import Metric
from dtcore.sklearn import TreeClassifier

compare = functools.partial(dtcore.compare, n_jobs=1, folds=3)
X, Y = make_classification(90, 4, random_state=0)


def messy(n=40):
    """Rare values and a rare class, gaps in the features and the target, and weights that need scaling."""
    random = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "code": random.integers(0, 4, n),
            "rare": [f"v{value}" for value in random.geometric(0.3, n)],
            "size": np.where(random.random(n) < 0.2, np.nan, random.normal(size=n)),
            "w": np.r_[0, random.random(n - 1)],
            "group": random.integers(0, 2, n),
            "y": [*random.choice(["b", "c"], n - 2), "a", None],
        }
    )


@pytest.mark.parametrize(
    "recipe", [dtcore.ID3, dtcore.C45.replace(leaf="laplace"), dtcore.CART], ids=["id3", "c45", "cart"]
)
def test_each_fold_s_tree_is_that_of_its_raw_rows(recipe):
    frame = messy()
    options = {"categorical": ["code"], "sample_weight": "w", "extra": ["group"], "class_weight": "balanced"}
    result = compare({"r": recipe}, {"d": (frame, "y", options)}, repeats=2, seed=5, keep_trees=True)
    assert len(result.trees) == 6
    assert result.folds["d"][:, [0, -1]].tolist() == [[-1, -1]] * 2
    for (_, _, repeat, fold), tree in result.trees.items():
        folds = result.folds["d"][repeat]
        assert tree == recipe.fit(frame[folds != fold], "y", seed=5, **options)
        test = frame[folds == fold]
        expected = metrics.accuracy_score(test.y, tree.predict(test), sample_weight=test.w)
        assert result.scores()[0, 0, repeat, fold] == pytest.approx(expected)


def test_folds_are_stratified_seeded_and_differ_between_repeats():
    first, again, other = (compare("id3", (X, Y), repeats=2, seed=s).folds["data"] for s in (0, 0, 9))
    assert first.tolist() == again.tolist() != other.tolist()
    assert first[0].tolist() != first[1].tolist()
    assert np.ptp(pd.crosstab(Y, first[0]).to_numpy(), axis=1).max() <= 1


@pytest.mark.parametrize("n_classes", [2, 3])
def test_scores_equal_scikit_learn_s_on_the_same_folds(n_classes):
    X, codes = make_classification(120, 5, n_informative=3, n_classes=n_classes, random_state=0)
    y = pd.Series(pd.Categorical(codes, range(n_classes)[::-1]))
    names = {
        "accuracy": "accuracy",
        "balanced_accuracy": "balanced_accuracy",
        "auc": "roc_auc_ovr",
        "f1": "f1" if n_classes == 2 else "f1_macro",
        "f1_macro": "f1_macro",
        "log_loss": "neg_log_loss",
    }
    recipe = dtcore.C45.replace(leaf="laplace")
    result = compare([recipe, LogisticRegression()], (X, y), metrics=[*names, metrics.brier_score_loss])
    folds = PredefinedSplit(result.folds["data"][0])
    names["brier_score_loss"] = "neg_brier_score"
    for at, estimator in enumerate([TreeClassifier(recipe), LogisticRegression()]):
        theirs = cross_validate(estimator, X, y, cv=folds, scoring=names)
        for name in names:
            sign = 1 if result.higher_is_better[name] else -1
            np.testing.assert_allclose(sign * result.scores(name)[0, at, 0], theirs[f"test_{name}"])


def test_regression():
    y = X[:, 0] * 3 + X[:, 1]
    result = compare(["cart_regression", LinearRegression()], (X, y), metrics=["rmse", "mae", "r2"])
    folds = PredefinedSplit(result.folds["data"][0])
    theirs = cross_validate(
        dtcore.sklearn.TreeRegressor("cart_regression"), X, y, cv=folds, scoring="neg_root_mean_squared_error"
    )
    np.testing.assert_allclose(result.scores()[0, 0, 0], -theirs["test_score"])
    assert result.mean_ranks() == result.mean_ranks("r2") == {"cart_regression": 2, "LinearRegression": 1}


def test_costs_steer_the_recipes_unless_one_opts_out():
    stump = dtcore.C45.add("max_depth(0)")
    contestants = {"aware": stump, "plain": (stump, {"costs": None})}
    result = compare(contestants, "weather", folds=2, costs={"no": 5}, metrics="cost")
    np.testing.assert_allclose(result.means(), [[9 / 14, 25 / 14]])


def test_costs_steer_an_estimator_too():
    contestants = {"aware": DummyClassifier(), "plain": (DummyClassifier(), {"costs": None})}
    result = compare(contestants, "weather", folds=2, costs={"no": 5}, metrics="cost")
    np.testing.assert_allclose(result.means(), [[9 / 14, 25 / 14]])


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: model,
        lambda model: make_pipeline(StandardScaler(), model),
        lambda model: GridSearchCV(make_pipeline(model), {}, cv=2),
    ],
    ids=["plain", "pipeline", "search"],
)
@pytest.mark.filterwarnings("ignore:.*sample_weight")
def test_class_weights_reach_an_estimator_once(wrap):
    rare = X, (np.arange(len(X)) % 5 == 0).astype(int)
    plain, own = wrap(LogisticRegression()), wrap(LogisticRegression(class_weight="balanced"))
    expected = compare([own, plain], rare, metrics="log_loss").means()[0]
    contestants = [plain, own, (plain, {"class_weight": None})]
    found = compare(contestants, rare, metrics="log_loss", class_weight="balanced").means()[0]
    np.testing.assert_allclose(found, expected[[0, 0, 1]], rtol=1e-6)
    assert abs(expected[0] - expected[1]) > 0.01


def test_weights_of_rows_and_of_classes_multiply():
    options = {"sample_weight": np.where(Y == 0, 3, 1), "class_weight": {1: 6}}
    for (*_, fold), fitted in (
        result := compare(DummyClassifier(), (X, Y, options), keep_trees=True)
    ).trees.items():
        weights = np.bincount(Y[result.folds["data"][0] != fold]) * [3, 6]
        np.testing.assert_allclose(fitted.class_prior_, weights / weights.sum())


@pytest.mark.parametrize(
    ("estimator", "option"), [(KNeighborsClassifier(), "class_weight"), (SVC(), "costs")], ids=["knn", "svc"]
)
def test_an_estimator_that_cannot_be_steered_says_how_to_opt_out(estimator, option):
    [failure] = compare(
        {"a": estimator, "b": (estimator, {option: None})}, (X, Y), **{option: {0: 2}}
    ).failures
    assert failure.contestant == "a"
    assert f"(estimator, {{'{option}': None}})" in failure.message


@pytest.mark.parametrize(
    ("recipe", "metric", "higher_is_better"),
    [
        ("c45", lambda truth, predicted: np.mean(truth != predicted), False),
        ("c45", lambda truth, y_proba: np.mean((truth - y_proba) ** 2), False),
        ("c45", metrics.matthews_corrcoef, True),
        ("c45", Metric(metrics.zero_one_loss), False),
        ("cart_regression", lambda truth, predicted: np.mean((truth - predicted) ** 2), False),
        ("cart_regression", lambda truth, predicted: -metrics.max_error(truth, predicted), True),
        ("cart_regression", lambda truth, predicted: np.mean(truth - predicted), True),
    ],
)
def test_a_function_s_direction_does_not_depend_on_its_name(recipe, metric, higher_is_better):
    result = compare(recipe, (X, Y if recipe == "c45" else X[:, 0]), metrics={"mine": metric})
    assert result.higher_is_better["mine"] is higher_is_better


def test_a_metric_of_one_s_own_sees_the_labels():
    def share_of_yes(truth, predicted):
        return np.mean(truth == "yes")

    result = compare(
        "id3", "weather", folds=2, metrics={"mine": Metric(share_of_yes, higher_is_better=False)}
    )
    assert result.means("mine").item() == pytest.approx(9 / 14)
    assert "lower is better" in str(result)


def test_estimators_get_a_file_s_text_in_a_form_that_they_can_read():
    tuned = GridSearchCV(TreeClassifier("id3"), {"add": ["max_depth(9)"]}, cv=2)
    result = compare(
        ["id3", tuned, DecisionTreeClassifier(), LogisticRegression()], "lenses", keep_trees=True
    )
    assert not result.failures
    assert result.scores("leaves")[0, 0].tolist() == result.scores("leaves")[0, 1].tolist()
    assert np.isnan(result.means("leaves")).tolist() == [[False, False, False, True]]
    assert result.trees["lenses", "DecisionTreeClassifier", 0, 0].random_state == 0


def test_an_estimator_never_sees_the_target_s_column():
    frame = pd.DataFrame({"a": X[:, 0], "y": Y, "b": X[:, 1]})
    for data in ((frame, "y"), (frame.to_numpy(), 1)):
        fitted = compare(LogisticRegression(), data, keep_trees=True).trees.values()
        assert {one.n_features_in_ for one in fitted} == {2}


def test_a_grid_names_its_variants():
    result = compare(dtcore.C45.grid(leaf=["frequency", "laplace"]), ["lenses", "lenses"])
    assert result.contestants == ("leaf=frequency", "leaf=laplace")
    assert result.datasets == ("lenses", "lenses (2)")


def test_a_failing_variant_is_reported_and_the_rest_are_kept(tmp_path):
    @dtcore.criterion
    def picky(counts):
        return counts[:, 0, 2]

    contestants = {"c45": "c45", "=picky": dtcore.C45.replace(criterion=picky), "other": "cart_regression"}
    result = compare(contestants, ["lenses", "weather"])
    assert [failure[:2] for failure in result.failures] == [
        ("lenses", "other"), ("weather", "=picky"), ("weather", "other"),
    ]  # fmt: skip
    assert result.means()[:, 0].tolist() == compare("c45", ["lenses", "weather"]).means()[:, 0].tolist()
    assert "other failed on lenses, weather: It does regression" in str(result)
    assert set(result.mean_ranks()) == {"c45", "=picky"}
    result.to_csv(tmp_path / "c.csv")
    rows = list(csv.DictReader((tmp_path / "c.csv").read_text().splitlines()))
    assert list(rows[0]) == ["data", "contestant", "repeat", "fold", "accuracy", "leaves", "seconds", "error"]
    assert (len(rows), rows[12]["contestant"], rows[12]["accuracy"]) == (18, "'=picky", "")
    assert "picky" in rows[12]["error"]


def test_a_comparison_in_which_all_fail_still_prints():
    result = compare([DecisionTreeClassifier(max_depth=-1)] * 3, ["lenses", "weather"])
    assert str(result).count("failed on lenses, weather") == 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"contestants": []}, "at least one contestant"),
        ({"contestants": [DecisionTreeClassifier]}, "or a scikit-learn estimator"),
        ({"datasets": {"d": X}}, r"Data set 'd': A data set is \(X, y\)"),
        ({"datasets": {"d": (X, Y[1:])}}, "Data set 'd'.*lengths"),
        ({"folds": 1}, "at least 2"),
        ({"folds": 25}, "too few"),
        ({"repeats": 0}, "repeats"),
        ({"baseline": "c54"}, "no contestant"),
        ({"metrics": "rmse"}, "for regression"),
        ({"metrics": "cost"}, "needs costs="),
        ({"metrics": ["auc", "roc_auc"]}, "already has"),
        ({"metrics": metrics.get_scorer("f1")}, "a name or a function"),
        ({"metrics": lambda a, b: 0, "sample_weight": [2] * 24}, "needs an argument sample_weight"),
        ({"class_weights": "balanced"}, "Did you mean 'class_weight'"),
    ],
)
def test_bad_arguments_are_refused(options, cause):
    with pytest.raises(dtcore.DtcoreError, match=cause):
        compare(**{"contestants": "c45", "datasets": "lenses", **options})


def local_recipe():
    @dtcore.impurity
    def local(p, *, q=3.0):
        return 1 - (p**q).sum(axis=-1)

    return dtcore.C45.replace(criterion=local)


def scores_of(result):
    assert not result.failures
    return [row | {"seconds": 0} for row in result.rows]


@pytest.mark.compiled
@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_worker_processes_give_the_same_scores_and_survive_a_contestant_that_kills_them(backend):
    @dtcore.criterion
    def fatal(counts):
        os._exit(1)

    contestants, data = {"mine": local_recipe()}, {"made": (X, Y), "lenses": "lenses"}
    with joblib.parallel_config(backend, n_jobs=2):
        result = compare({"fatal": dtcore.C45.replace(criterion=fatal), **contestants}, data, n_jobs=None)
    assert {failure.contestant for failure in result.failures} == {"fatal"}
    assert result.scores()[:, 1].tolist() == compare(contestants, data).scores()[:, 0].tolist()


def test_a_backend_that_cannot_stream_its_results_gives_the_same_scores():
    class AllAtOnce(joblib.parallel.ThreadingBackend):
        supports_return_generator = False

    with joblib.parallel_config(AllAtOnce()):
        result = compare(["c45", "id3"], "lenses", n_jobs=2)
    assert scores_of(result) == scores_of(compare(["c45", "id3"], "lenses"))


@pytest.mark.compiled
def test_a_dask_cluster_gives_the_same_scores_and_gets_each_table_once(monkeypatch):
    distributed = pytest.importorskip("distributed")
    from dtcore.comparing.models import FoldedDataset

    contestants, data = {"c45": "c45", "mine": local_recipe()}, {"made": (X, Y), "lenses": "lenses"}
    local, sent, get_state = compare(contestants, data), [], FoldedDataset.__getstate__
    monkeypatch.setattr(FoldedDataset, "__getstate__", lambda data: sent.append(id(data)) or get_state(data))
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **loopback) as cluster:
        remote = compare(contestants, data, n_jobs=None, scheduler=cluster.scheduler_address)
        assert any("batch" in name for name in cluster.scheduler.task_prefixes)
    assert scores_of(remote) == scores_of(local)
    assert len(sent) == len(set(sent)) == 2


def test_a_variant_in_a_list_is_named_by_its_changes():
    variants = [dtcore.C45.replace(criterion="gini"), dtcore.C45.replace(pruning=[], leaf="laplace")]
    result = compare(["c45", *variants], (X, Y))
    assert result.contestants == ("c45", "criterion=gini", "pruning=[], leaf=laplace")
    assert (result.scores() == compare(dict(enumerate(["c45", *variants])), (X, Y)).scores()).all()


@pytest.mark.parametrize("given", ["gini", "gini()", dtcore.component("gini")], ids=repr)
def test_a_component_in_place_of_a_recipe_is_told_its_slot(given):
    with pytest.raises(dtcore.DtcoreError, match=r"gini is a component: .* slot 'criterion'"):
        compare(["c45", given], (X, Y))
