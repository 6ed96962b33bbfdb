import numpy as np
import pytest
from scipy import integrate, stats
from sklearn.metrics import mutual_info_score

import dtcore
from dtcore.testing import scores
from tests.plugins.by_definition import fall, stump


def tables(n_branches, seed=0):
    """With absent classes and empty branches."""
    random = np.random.default_rng(seed)
    counts = random.integers(0, 30, (40, n_branches, 4)) * (random.random((40, n_branches, 4)) < 0.6)
    counts[:, 0, 0] += 1
    return counts


def rows_of(table):
    branch, label = np.divmod(np.arange(table.size).repeat(table.ravel()), table.shape[1])
    return label, branch


@pytest.mark.parametrize("criterion", ["gini", "information_gain"])
@pytest.mark.parametrize("n_branches", [2, 5])
def test_an_impurity_scores_its_fall(criterion, n_branches):
    counts = tables(n_branches)
    expected = [fall(criterion, *rows_of(table)) for table in counts]
    assert scores(criterion, counts) == pytest.approx(expected, abs=1e-12)


def test_twoing_is_half_the_best_gini_of_any_two_groups_of_classes():
    def by_superclasses(label, branch):
        return max(fall("gini", mask >> label & 1, branch) for mask in range(16)) / 2

    counts = tables(2)
    expected = [by_superclasses(*rows_of(table)) for table in counts]
    assert scores("twoing", counts) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("slots", [{"categorical_split": "multiway"}, {"missing": "own_branch"}])
def test_twoing_refuses_parts_that_make_more_branches(slots):
    (part,) = slots.values()
    with pytest.raises(dtcore.RecipeError, match=f"twoing.*two branches.*{part}"):
        dtcore.CART.replace(criterion="twoing", **slots).fit([[0], [1]], [0, 1])


@pytest.mark.parametrize("n_branches", [2, 3, 8])
def test_mantaras_is_mutual_information_over_joint_entropy(n_branches):
    counts = tables(n_branches)
    expected = [mutual_info_score(*rows_of(table)) / (stats.entropy(table.ravel()) or 1) for table in counts]
    assert scores("mantaras", counts) == pytest.approx(expected, abs=1e-12)


def log_worth(table):
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    test = stats.chi2_contingency(table, correction=False)
    if not test.dof:
        return 0.0
    if test.pvalue > 1e-300:
        return -np.log10(test.pvalue)
    x, power = test.statistic, test.dof / 2 - 1
    tail_over_density = integrate.quad(lambda more: (1 + more / x) ** power * np.exp(-more / 2), 0, 200)[0]
    return -(stats.chi2.logpdf(x, test.dof) + np.log(tail_over_density)) / np.log(10)


@pytest.mark.parametrize("n_branches", [2, 3, 4, 60])
@pytest.mark.parametrize(("factor", "dilution"), [(1, 0), (1, 40), (1, 4000), (3, 0), (10**5, 0)])
def test_chi_square_is_the_log_of_pearsons_p_value(n_branches, factor, dilution):
    counts = tables(n_branches)[:12] * factor + dilution
    counts[::2, :, 2:] = 0
    expected = [log_worth(table) for table in counts]
    assert scores("chi_square", counts) == pytest.approx(expected, rel=1e-11, abs=1e-13)


def test_chi_square_tells_apart_p_values_that_underflow():
    y = np.arange(20_000) % 2
    good, better = y.copy(), y.copy()
    good[:100], better[:99] = 1 - y[:100], 1 - y[:99]
    assert stump("chi_square").fit(np.column_stack([good, better]), y).root.test.position == 1


@pytest.mark.parametrize("criterion", ["gini", "information_gain"])
@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("seed", range(5))
def test_the_best_cut_is_found_with_weights(criterion, n_classes, seed):
    random = np.random.default_rng(seed)
    x, y, repeats = random.integers(0, 25, 50), random.integers(0, n_classes, 50), random.integers(1, 4, 50)
    cut = stump(criterion).fit(x[:, None], y, sample_weight=repeats * 1.1, weights_are="counts").root.test.cut
    x, y = x.repeat(repeats), y.repeat(repeats)
    assert fall(criterion, y, x <= cut) == pytest.approx(max(fall(criterion, y, x <= at) for at in set(x)))


@pytest.mark.parametrize("criterion", ["gini", "twoing", "chi_square", "mantaras"])
def test_huge_weights_do_not_overflow(criterion):
    x = np.arange(900)
    assert (
        stump(criterion).fit(x[:, None], x // 400, sample_weight=np.full(900, 1e100)).root.test.cut == 399.5
    )


def test_gini_is_not_misled_by_a_very_light_side():
    weights = [1e6 / 3, 1e6 / 7, 1e6 / 9, 1e6 / 11, 1e-7]
    tree = stump(least=0).fit(np.arange(5)[:, None], [0, 1, 2, 2, 2], sample_weight=weights)
    assert tree.root.test.cut == 0.5


@pytest.mark.parametrize(("parameters", "column"), [("", 0), ("average_filter=False", 1)])
def test_gain_ratio_passes_over_a_column_of_below_average_gain(parameters, column):
    y = np.arange(40) // 20
    wide = np.where(np.arange(40) % 20 < 16, np.arange(40) // 4, 10)
    narrow = np.arange(40) < 10
    recipe = stump(f"gain_ratio({parameters})", categorical_split="multiway")
    assert recipe.fit(np.column_stack([wide, narrow]), y, categorical="all").root.test.position == column


@pytest.mark.parametrize(("parameters", "n_leaves"), [("", 1), ("cut_charge=False", 2)])
def test_gain_ratio_charges_a_cut_for_the_cuts_that_it_was_chosen_from(parameters, n_leaves):
    assert stump(f"gain_ratio({parameters})").fit(np.arange(12)[:, None], [0, 1] * 6).n_leaves == n_leaves
