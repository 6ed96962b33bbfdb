import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from scipy import stats
from sklearn.datasets import load_diabetes, load_wine
from sklearn.tree import DecisionTreeRegressor

import dtcore
from dtcore.authoring import falls
from dtcore.plugin import number
from dtcore.testing import check_component, count_tables, data_tables, scores
from dtcore.tuning import Tuning

LENSES = dtcore.read_table("lenses")
TARGET = LENSES.names[-1]


@dtcore.impurity
def tsallis(p, *, q=2.0):
    """Tsallis entropy."""
    return (1 - (p**q).sum(axis=-1)) / (q - 1)


@dtcore.impurity
def by_hand(p):
    assert np.allclose(p.sum(axis=-1), 1)
    return -dtcore.xlogx(p).sum(axis=-1)


@dtcore.impurity
def from_counts(counts):
    assert (counts.sum(axis=-1) > 0).all()
    return stats.entropy(counts, base=2, axis=-1)


@dtcore.impurity
def from_both(p, weight, depth):
    assert weight.shape == depth.shape == p.shape[:1]
    return by_hand(p)


@dtcore.impurity(traits="regression")
def variance(means):
    return means[:, 1] - means[:, 0] ** 2


@pytest.mark.parametrize("impurity", [by_hand, from_counts, from_both])
@given(counts=count_tables(candidates=1))
def test_score_is_the_fall_in_impurity(impurity, counts):
    branches = counts[0][counts[0].any(axis=1)]
    after = np.average(stats.entropy(branches, base=2, axis=1), weights=branches.sum(axis=1))
    assert scores(impurity, counts) == pytest.approx(
        [stats.entropy(branches.sum(axis=0), base=2) - after], abs=1e-12
    )


@pytest.mark.parametrize("merge_parents", [True, False])
def test_runs_of_parents_across_blocks_and_empty_branches(merge_parents):
    random = np.random.default_rng(0)
    totals = random.integers(1, 4, (40, 3)).repeat(random.integers(1, falls.BLOCK // 4, 40), axis=0)
    counts = random.multinomial(totals, [0.6, 0.3, 0.1]).transpose(0, 2, 1).astype(float)
    candidates = type("Tables", (), {"statistics": counts, "counts": counts})
    cells = falls.lay_out(candidates, True, merge_parents)
    assert len(counts) > 2 * falls.BLOCK
    assert (len(cells.starts) < 50) == merge_parents
    weights = counts.sum(axis=2)
    after = (np.nan_to_num(stats.entropy(counts, axis=2)) * weights).sum(axis=1) / weights.sum(axis=1)
    assert cells.falls(stats.entropy(cells.statistics, axis=1)) == pytest.approx(
        stats.entropy(totals, axis=1) - after
    )


@given(data_tables())
def test_entropy_by_hand_reproduces_c45(sample):
    variant = dtcore.C45.replace(criterion=dtcore.C45.criterion.replace(impurity=by_hand))
    assert sample.fit(variant) == sample.fit(dtcore.C45)


@pytest.mark.compiled
@pytest.mark.parametrize("name", ["anneal", "credit-g", "hypothyroid", "soybean", "spambase"])
def test_entropy_by_hand_reproduces_c45_on_public_data(reference, name):
    table = dtcore.read_table(reference / "data/classification" / f"{name}.arff")
    variant = dtcore.C45.replace(criterion=dtcore.C45.criterion.replace(impurity=by_hand))
    assert variant.fit(table, table.names[-1]) == dtcore.C45.fit(table, table.names[-1])


@pytest.mark.compiled
def test_regression_impurity_agrees_with_scikit_learn():
    X, y = load_diabetes(return_X_y=True)
    recipe = dtcore.ID3.replace(criterion=variance, leaf="mean", stopping=["max_depth(3)"])
    expected = DecisionTreeRegressor(max_depth=3).fit(X, y).predict(X)
    assert recipe.fit(X, y + 1e9).predict(X) - 1e9 == pytest.approx(expected)


@pytest.mark.compiled
@pytest.mark.parametrize("component", [tsallis(q=1.5), variance])
def test_decorated_functions_keep_the_laws(component):
    check_component(component, max_examples=15)


def test_it_is_still_the_plain_function():
    p = np.array([0.5, 0.5])
    assert tsallis(p) == tsallis(p=p) == 0.5
    assert tsallis(p, q=3) == tsallis.replace(q=3)(p) == 0.375
    assert tsallis.__doc__ == "Tsallis entropy."


def test_parameters():
    assert tsallis(q=1.5) == tsallis.replace(q=1.5) != tsallis
    assert (str(tsallis), str(tsallis(q=1.5))) == ("tsallis", "tsallis(q=1.5)")
    with pytest.raises(dtcore.RecipeError, match=r"no parameter 'Q'\. Did you mean 'q'"):
        tsallis.replace(Q=1)


def test_parameter_may_be_a_checked_field_or_an_array():
    @dtcore.impurity
    def costly(p, *, power=number(2, least=1), costs=np.ones(3)):  # noqa: B008
        return (costs * p * (1 - p ** (power - 1))).sum(axis=-1)

    with pytest.raises(dtcore.RecipeError, match="power must be a number at least 1"):
        costly(power=0)
    other = costly(costs=np.array([1.0, 2, 3]))
    assert len({costly, other, costly(costs=[1, 2, 3])}) == 2
    assert dtcore.ID3.replace(criterion=other).add("trace").fit(LENSES, TARGET).n_leaves == 9


def test_arguments_by_name():
    seen = []

    @dtcore.criterion
    def curious(root, column_name, counts, missing, column, depth, n_classes, context, candidates):
        assert context.n_classes == n_classes == 2 and len(candidates) == len(counts)
        assert root.tolist() == [3, 2]
        seen.extend(zip(column_name, column.tolist(), depth.tolist(), missing.tolist(), strict=True))
        return -column

    X = {"a": ["p", "p", "p", "q", "q"], "b": ["r", "s", None, "r", "r"]}
    dtcore.ID3.replace(criterion=curious, missing="fractional", stopping=[]).fit(X, [0, 1, 1, 0, 0])
    assert seen == [("a", 0, 0, [0, 0]), ("b", 1, 0, [0, 1]), ("b", 1, 1, [0, 1])]


def test_statistics_from_an_extra_column_share_the_parameters():
    def amount(extra, y, *, of="money"):
        return extra[of] * y

    @dtcore.criterion(statistics=amount)
    def richest(sums):
        return sums[:, :, 0].max(axis=1)

    X = {"a": list("ppqq"), "b": list("pqpq"), "cash": [5, 1, 7, 2]}
    found = dtcore.gains(
        X, [1, 1, 1, 0], criterion=richest(of="cash"), extra=["cash"], sample_weight=[2, 1, 1, 1]
    )
    assert {name: row.score for name, row in found.items()} == {"a": 11, "b": 17}
    with pytest.raises(dtcore.DataError, match="extra column 'money'"):
        dtcore.gains(X, [1, 1, 1, 0], criterion=richest)


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (lambda count: 0, {}, "asks for 'count'.*Did you mean 'counts'"),
        (lambda counts, q=2: 0, {}, "put it after a star"),
        (lambda counts, *, q: 0, {}, "give the parameter 'q' a default"),
        (lambda counts, **more: 0, {}, "must name each argument"),
        (lambda counts, *, name=1: 0, {}, "cannot have a parameter called 'name'"),
        (lambda sums: 0, {}, "needs statistics="),
        (lambda sums: 0, {"statistics": lambda extras: 0}, "Did you mean 'extra'"),
        (lambda counts: 0, {"traits": ["concav"]}, "Did you mean 'concave'"),
        (lambda counts: 0, {"traits": ["sweeps"]}, "cannot declare 'sweeps'"),
        (lambda counts: 0, {"trait": ["concave"]}, "Did you mean 'traits'"),
        (lambda counts: 0, {"name": "my gini"}, "cannot name a component"),
        ("concave", {}, "Give options by name"),
    ],
)
@pytest.mark.parametrize("decorator", [dtcore.criterion, dtcore.impurity])
def test_slips_are_named_at_once(decorator, function, options, message):
    with pytest.raises(dtcore.DtcoreError, match=message):
        decorator(function, **{"name": "mine"} | options)


@pytest.mark.parametrize(
    "function", [lambda p: p, lambda p: p.sum(), lambda p: p.sum(axis=0), lambda p: None]
)
def test_impurity_of_the_wrong_shape(function):
    with pytest.raises(dtcore.PluginError, match="impurity mine must give one number for each"):
        dtcore.ID3.replace(criterion=dtcore.impurity(function, name="mine")).fit(LENSES, TARGET)


@pytest.mark.parametrize(
    ("trait", "message"),
    [
        ("two_branches", "multiway makes more"),
        ("two_classes", "target has 3"),
        ("regression", "frequency is for"),
    ],
)
def test_traits_refuse_a_recipe_before_any_work(trait, message):
    limited = dtcore.criterion(lambda counts: 1 / 0, name="limited", traits=[trait])
    with pytest.raises(dtcore.RecipeError, match=message):
        dtcore.ID3.replace(criterion=limited).fit(LENSES, TARGET)


@pytest.mark.compiled
def test_shortcut_applies_only_where_declared():
    def n_scored(traits):
        sizes = []

        @dtcore.impurity(traits=traits)
        def counting(p):
            sizes.append(len(p))
            return tsallis(p)

        tree = dtcore.ID3.replace(criterion=counting).fit(
            *load_wine(return_X_y=True), tuning=Tuning(few_values=0)
        )
        return sum(sizes), tree

    (plain, tree), (declared, same) = n_scored([]), n_scored(["concave"])
    assert declared < plain
    assert tree == same


def test_pickle_and_copy():
    local = dtcore.impurity(lambda p, *, k=1: k * tsallis(p), name="local")
    for component in (tsallis(q=3), local(k=2)):
        assert pickle.loads(pickle.dumps(component)) == copy.deepcopy(component) == component


SCRIPT = """
import pickle, sys
import attrs, dtcore, joblib, numpy as np

POWER = 2

@dtcore.impurity
def scripted(p, *, k=1.0):
    return k * (1 - np.sum(p**POWER, axis=-1))

@attrs.frozen
class Shallow:
    @dtcore.hookimpl
    def dtcore_stop(self, nodes):
        return nodes.depth >= POWER

table = dtcore.read_table("lenses")
recipe = dtcore.ID3.replace(criterion=scripted(k=2)).add(Shallow)
here = recipe.fit(table, -1)
[there] = joblib.Parallel(2)([joblib.delayed(recipe.fit)(table, -1)])
assert here == there and here.depth == 2
sys.stdout.buffer.write(pickle.dumps(recipe.criterion))
"""


@pytest.mark.compiled
def test_components_of_a_script_work_in_other_processes():
    scripted = pickle.loads(
        subprocess.run([sys.executable, "-c", SCRIPT], stdout=subprocess.PIPE, check=True).stdout
    )
    assert str(scripted) == "scripted(k=2)"
    assert scores(scripted, [[[1, 0], [0, 1]]]) == [1]


@dtcore.impurity(traits=["regression"])
def deviation(means):
    return np.sqrt(means[:, 1] - means[:, 0] ** 2)


@pytest.mark.compiled
def test_the_root_of_a_variance_keeps_the_laws():
    check_component(deviation, max_examples=30)


@pytest.mark.parametrize("unit", [1e-9, 1e5, 1e9])
def test_the_targets_unit_changes_no_test(unit):
    X, y = load_diabetes(return_X_y=True)
    stopping = ["min_gain", "max_depth(3)"]
    recipe = dtcore.CART_REGRESSION.replace(criterion=deviation, stopping=stopping, pruning=[])
    plain, scaled = ([node.test for node in recipe.fit(X, own).nodes()] for own in (y, y * unit))
    assert len(plain) == 15
    assert scaled == plain


def test_equal_targets_have_no_variance_at_all():
    perfect, close = [[1, 0], [0, 2]], [[1e6, 1], [0, 1e6]]
    assert scores(deviation, [perfect])[0] == pytest.approx(np.std([1, 2, 2]), rel=1e-14)
    assert scores(deviation, [close])[0] == pytest.approx(0.5 - 0.5e-3, rel=1e-6)


def test_an_impurity_under_the_other_decorator_is_told_so():
    with pytest.raises(dtcore.PluginError, match=r"only a function under @dtcore\.impurity"):
        dtcore.criterion(lambda p: 1 - p.max(axis=-1), name="mixed_up")
