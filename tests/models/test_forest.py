"""A forest is its trees' mean, and keeps a tree's laws."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, RandomForestRegressor

import dtcore
from dtcore import Forest
from dtcore.tuning import Tuning
from tests.builder.test_services import Effect, answering
from tests.engine.comparing import assert_same_tree
from tests.engine.problems import frame, problems, unseen_rows

RANDOM = np.random.default_rng(0)
X = RANDOM.random((300, 4))
Y = X[:, 0] + X[:, 1] + 0.2 * RANDOM.normal(size=300)
FULLY_GROWN = Forest.default_recipe("regression").replace(stopping=[])
FORESTS = {
    "classes": Forest(Forest.default_recipe(), 4),
    "numbers": Forest(Forest.default_recipe("regression"), 4),
    "extra": Forest(None, 4, random_cuts=True, bootstrap=False),
    "c45": Forest(dtcore.C45, 3, max_columns=2),
    "surrogates": Forest(dtcore.CART.replace(pruning=[]), 3, bootstrap=False, sample_share=0.6),
}
every_forest = pytest.mark.parametrize("learner", FORESTS.values(), ids=FORESTS)
briefly = hypothesis_settings(max_examples=hypothesis_settings().max_examples // 3)


def fit(learner, problem, **options):
    y, weights = [row.label for row in problem.rows], [row.weight for row in problem.rows]
    kind = "counts" if all(weight == int(weight) for weight in weights) else "relative"
    return learner.fit(frame(problem), y, sample_weight=weights, weights_are=kind, **options)


def assert_same_forest(one, other):
    for trees in zip(one.trees, other.trees, strict=True):
        assert_same_tree(*trees)


@every_forest
@briefly
@given(problems())
def test_its_answer_is_the_mean_of_its_trees(learner, problem):
    forest, rows = fit(learner, problem), frame(problem, unseen_rows(problem))
    cells = forest.encode(rows)
    mean = np.mean([tree.predict_encoded(cells) for tree in forest.trees], axis=0)
    np.testing.assert_allclose(forest.predict_encoded(cells), mean, atol=1e-12)
    expected = mean[:, 0] if forest.is_regression else np.take(forest.classes, dtcore.tree.decide(mean))
    np.testing.assert_allclose(forest.labels_encoded(cells), expected, atol=1e-12)
    assert all(type(tree) is dtcore.Tree for tree in forest.trees)


@every_forest
@briefly
@given(problems())
def test_row_order_batches_and_threads_change_nothing(learner, problem):
    order = np.random.default_rng(0).permutation(len(problem.rows))
    shuffled = problem._replace(rows=[problem.rows[at] for at in order])
    tuning = Tuning(batch_bytes=len(order) % 2 * 2**20, task_cells=50, thread_cells=0, few_values=3)
    assert_same_forest(fit(learner, shuffled, tuning=tuning, n_jobs=3), fit(learner, problem, n_jobs=1))


@every_forest
@briefly
@given(problems(weights=["whole", "heavy"], sizes=(40, 9)))
def test_counts_equal_repeated_rows(learner, problem):
    repeated = [row._replace(weight=1) for row in problem.rows for _ in range(int(row.weight))]
    assert_same_forest(fit(learner, problem), fit(learner, problem._replace(rows=repeated)))


@every_forest
@briefly
@given(problems(sizes=(40, 2)))
def test_saving_and_pickling_change_nothing(tmp_path_factory, learner, problem):
    forest, path = fit(learner, problem), tmp_path_factory.mktemp("saved") / "forest.json"
    forest.save(path)
    cells = forest.encode(frame(problem, unseen_rows(problem)))
    for again in (dtcore.load(path), pickle.loads(pickle.dumps(forest))):
        assert (type(again), again) == (Forest, forest)
        np.testing.assert_array_equal(again.predict_encoded(cells), forest.predict_encoded(cells))
        assert fit(again, problem) == forest


@pytest.mark.parametrize("recipe", [dtcore.C45, dtcore.ID3, dtcore.CART], ids=lambda recipe: recipe.name)
def test_one_tree_on_all_rows_and_columns_is_the_recipe_s_tree(recipe):
    forest = Forest(recipe, 1, max_columns=None, bootstrap=False, exact=True).fit(X, Y > 1)
    assert forest.trees[0] == recipe.fit(X, Y > 1)


def test_more_trees_leave_the_first_as_they_were_and_a_seed_changes_all():
    few, more, other = (Forest(None, n).fit(X, Y, seed=seed) for n, seed in ((2, 0), (5, 0), (5, 1)))
    assert list(few.trees) == list(more.trees[:2])
    assert len({*more.trees, *other.trees}) == 10
    assert [tree.root.weight for tree in more.trees] == [300] * 5


@pytest.mark.parametrize(
    ("ours", "theirs", "load"),
    [
        (Forest(), RandomForestClassifier(), load_breast_cancer),
        (Forest(random_cuts=True, bootstrap=False), ExtraTreesClassifier(), load_breast_cancer),
        (Forest(FULLY_GROWN), RandomForestRegressor(max_features=1 / 3), load_diabetes),
    ],
)
@pytest.mark.compiled
def test_it_predicts_as_scikit_learn_s_does(ours, theirs, load):
    cells, y = load(return_X_y=True)
    ours, theirs = ours.fit(cells[::2], y[::2]), theirs.set_params(random_state=0).fit(cells[::2], y[::2])
    expected = theirs.predict(cells[1::2]) if ours.is_regression else theirs.predict_proba(cells[1::2])[:, 1]
    assert np.corrcoef(ours.predict_outputs(cells[1::2])[:, -1], expected)[0, 1] > 0.98
    assert np.corrcoef(list(ours.importances.values()), theirs.feature_importances_)[0, 1] > 0.8
    assert ours.n_leaves == pytest.approx(sum(one.get_n_leaves() for one in theirs.estimators_), rel=0.3)


def test_a_stranger_s_criterion_or_target_makes_a_forest():
    @dtcore.impurity
    def plain_gini(p):
        return 1 - (p**2).sum(axis=-1)

    assert Forest(plain_gini, 5).fit(X, Y > 1) == Forest(None, 5).fit(X, Y > 1)

    arm, helps = np.arange(300) % 2, X[:, 2] > 0.5
    recipe = Forest.default_recipe("regression").add(answering(target=lambda self, dataset: Effect(dataset)))
    forest = Forest(recipe, 9, max_columns=None, out_of_bag=True)
    forest = forest.fit(X, (arm - 0.5) * helps * 3, extra={"arm": arm})
    assert (forest.output_names, forest.out_of_bag.score) == (Effect.outputs, None)
    assert np.mean(np.abs(forest.predict(X) - 3 * helps)) < 0.05


def test_the_options_of_a_recipe_s_fit_reach_every_tree():
    table = pd.DataFrame(X, columns=list("abcd")).assign(id=[f"row {n}" for n in range(300)], y=Y > 1.3)
    plain = Forest(None, 20).fit(table, "y", min_leaf=10)
    assert list(plain.left_out) == ["id"]
    assert min(node.weight for tree in plain.trees for node in tree.nodes()) >= 10
    assert Forest(None, 3).fit(table, "y", max_depth=2, ignore=["d"]).depth == 2
    assert [tree.n_leaves for tree in Forest(None, 3).fit(table, "y", max_leaves=6).trees] == [6] * 3
    for steering in ({"class_weight": {True: 9}}, {"costs": {True: 9}}):
        steered = Forest(None, 20).fit(table, "y", min_leaf=10, **steering)
        assert steered.predict(table).sum() > 1.3 * plain.predict(table).sum()


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        ({"n_trees": 0}, {}, "n_trees must be a whole number"),
        ({"n_trees": 10**7}, {}, "at most 1000000"),
        ({"max_columns": 1.5}, {}, "max_columns: the columns to try"),
        ({"max_columns": "half"}, {}, "max_columns: the columns to try"),
        ({"sample_share": 0}, {}, "sample_share must be above 0"),
        ({"bootstrap": False, "out_of_bag": True}, {}, "No row is out of bag"),
        ({"recipe": "c54"}, {}, "c45"),
        ({"recipe": "c45"}, {}, "continuous"),
        ({}, {"max_dept": 2}, "Did you mean 'max_depth'"),
        ({}, {"sample_weight": np.arange(300) + 100}, "weights_are"),
        ({}, {"costs": {1: 2}}, "for classification"),
        ({}, {"seed": 0.5}, "seed"),
    ],
)
def test_bad_settings_are_refused_by_name(settings, options, message):
    with pytest.raises(dtcore.DtcoreError, match=message):
        Forest(**settings).fit(X, Y, **options)


@pytest.mark.parametrize("groups", [None, np.arange(300)], ids=["rows", "groups"])
def test_class_weights_move_trees_whose_leaves_are_pure(groups):
    y, learner = np.arange(300) % 2, Forest(None, 30, out_of_bag=True)
    forest = learner.fit(X, y, class_weight={0: 1, 1: 9}, groups=groups)
    in_bag = 1 - np.exp([-0.2, -1])  # the classes are noise, so a leaf's is that of any row in the bag
    assert np.mean(forest.out_of_bag.outputs[:, 1]) == pytest.approx(in_bag[1] / in_bag.sum(), abs=0.06)
    assert forest.out_of_bag.n_trees.min() > 0
    np.testing.assert_allclose(np.mean([tree.root.counts for tree in forest.trees], axis=0), 150, rtol=0.1)


def test_a_column_of_many_idle_categories_does_not_crowd_out_the_others():
    table = pd.DataFrame(X).assign(
        postcode=[f"p{n}" for n in np.random.default_rng(1).integers(40, size=300)]
    )
    fair = Forest(None, 5, max_columns=2).fit(table, Y)
    plain = Forest(Forest.default_recipe("regression").add("random_columns(2)"), 5, max_columns=None).fit(
        table, Y
    )
    assert fair.importances["postcode"] < 0.1 < plain.importances["postcode"]
    with_ids = table.assign(postcode=[f"p{n}" for n in range(300)])
    assert "fair_cuts" not in str(Forest(None, 1, max_columns=2).fit(with_ids, Y).recipe)


def test_no_tree_is_left_without_rows_by_class_weights():
    forest = Forest(None, 30).fit(X[:3], [0, 0, 1], class_weight={0: 1e-9, 1: 1})
    assert {tree.root.label for tree in forest.trees} == {0, 1}


def test_a_forest_that_is_not_fitted_says_so(tmp_path):
    forest = Forest(None, 2)
    forest.fit(X, Y)
    for use in (forest.predict, forest.predict_proba, lambda _: forest.save(tmp_path / "forest.json")):
        with pytest.raises(dtcore.DataError, match="not fitted"):
            use(X)
