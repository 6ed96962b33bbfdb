"""The scores, curves and losses, against their definitions and a textbook's figures."""

import attrs
import numpy as np
import pytest

import dtcore
from dtcore.testing import parametrize_with_laws
from dtcore_survival import SURVIVAL, LogRank, curves

GROWN = SURVIVAL.replace(pruning=[], extras=["time_to_event"])


@parametrize_with_laws("log_rank", "time_to_event", SURVIVAL.replace(stopping=[]), max_examples=12)
def test_laws(law):
    law()


def log_rank(time, seen, weight, is_first):
    excess = variance = 0.0
    for now in np.unique(time[seen]):
        at_risk, ends = weight * (time >= now), weight * (time == now) * seen
        n, d, share = at_risk.sum(), ends.sum(), at_risk[is_first].sum() / at_risk.sum()
        excess += ends[is_first].sum() - d * share
        variance += d * share * (1 - share) * (n - d) / (n - 1) if n > 1 else 0.0
    return excess**2 / variance if variance > 1e-12 else 0.0


def kaplan_meier(time, seen, weight, until):
    steps = np.unique(time[seen & (time <= until) & (weight > 0)])
    return np.prod([1 - weight[seen & (time == now)].sum() / weight[time >= now].sum() for now in steps])


def reaching(tree, table):
    """`[node, row]`: the part of each row that passes through it."""
    rows, nodes, parts = tree.route(tree.encode(table))
    ends = np.zeros((tree.n_nodes, len(table["days"])))
    np.add.at(ends, (nodes, rows), parts)
    return tree.structure.subtree_sums(ends)


def test_the_remission_trial_has_its_published_figures():
    """Freireich et al. 1963: weeks in remission under 6-MP and under a placebo. A negative time is censored."""
    drug = [6, 6, 6, 7, 10, 13, 16, 22, 23, -6, -9, -10, -11, -17, -19, -20, -25, -32, -32, -34, -35]
    placebo = [1, 1, 2, 2, 3, 4, 4, 5, 5, 8, 8, 8, 8, 11, 11, 12, 12, 15, 17, 22, 23]
    weeks, X = np.array(drug + placebo), {"arm": ["6-MP"] * 21 + ["placebo"] * 21}
    stumps = [
        GROWN.add(f"min_gain({statistic / 42})").fit(X, np.abs(weeks), extra={"event": weeks > 0})
        for statistic in (16.79, 16.80)
    ]
    assert [tree.n_leaves for tree in stumps] == [2, 1]
    times, [survival] = curves(stumps[0], {"arm": ["6-MP"]})
    published = [0.857, 0.807, 0.753, 0.690, 0.627, 0.538, 0.448]
    assert survival[np.isin(times, drug)] == pytest.approx(published, abs=5e-4)


@pytest.mark.parametrize("missing", ["fractional", "best_branch", "most_common"])
def test_every_candidate_has_the_exact_statistic(patients, missing):
    table, pairs = patients(40, missing=0.2), []
    table["days"] = np.ceil(table["days"] / 100)  # many ties

    @attrs.frozen
    class Watching:
        @dtcore.hookimpl(wrapper=True)
        def dtcore_score(self, candidates):
            scores, order, rows = (yield), candidates.in_order, candidates.nodes.rows
            for score, start, ends in zip(scores, order.first[order.sequence], order.ends, strict=True):
                own = order.rows[start : start + ends[-1]]
                weight, is_first = rows.weight[own], np.arange(len(own)) < ends[0]
                if weight.min() >= 1:
                    pairs.append(
                        (score * weight.sum(), log_rank(rows.y[own], rows.label[own] == 1, weight, is_first))
                    )
            return scores

    recipe = GROWN.replace(missing=missing, stopping=["max_depth(2)"]).add(Watching())
    recipe.fit(table, "days", extra=["event"], sample_weight=np.arange(40) % 3 + 1, weights_are="counts")
    assert len(pairs) > 60
    np.testing.assert_allclose(*np.transpose(pairs), atol=1e-9)


def test_more_branches_get_peto_s_statistic():
    # One event in each group, at the times 1, 2 and 3, of which 1/3, 5/6 and 11/6 are expected.
    [score] = dtcore.testing.scores(LogRank, [[[0, 1, 0, 0, 0, 0], [0, 0, 0, 1, 0, 0], [0, 0, 0, 0, 0, 1]]])
    assert 3 * score == pytest.approx(sum((1 - e) ** 2 / e for e in (1 / 3, 5 / 6, 11 / 6)))


@pytest.mark.parametrize(
    "pruner", ["tuned", "cost_complexity", "cost_complexity(alpha=0.02)", "reduced_error", "max_leaves(3)"]
)
def test_each_node_of_a_pruned_tree_has_the_curve_of_its_rows(patients, pruner):
    table, weights = patients(300, missing=0.2), np.linspace(0.5, 1.5, 300)
    recipe = SURVIVAL.replace(missing="fractional", pruning=[pruner]).add("time_to_event(times=7)")
    tree = recipe.fit(table, "days", extra=["event"], sample_weight=weights)
    times, time, seen = curves(tree, table).times, table["days"], table["event"]
    assert tree.n_leaves > 1
    assert (len(times), times[-1]) == (7, time[seen].max())
    for values, own in zip(tree.values, reaching(tree, table) * weights, strict=True):
        assert values[3:] == pytest.approx(
            [kaplan_meier(time, seen, own, until) for until in times], abs=1e-9
        )
        assert values[2] == pytest.approx(own[seen].sum() / own.sum())


def test_the_mean_time_is_the_area_under_the_whole_curve(patients):
    table = patients(60)
    tree = SURVIVAL.add("time_to_event(times=[100, 400])").fit(table, "days", extra=["event"], max_depth=0)
    daily = [kaplan_meier(table["days"], table["event"], np.ones(60), day) for day in range(400)]
    assert tree.outputs == ("mean_time", "risk", "events", "S(100)", "S(400)")
    assert tree.values[0, :2] == pytest.approx([sum(daily), 1])


def test_the_cost_of_a_tree_is_its_poisson_deviance(patients):
    table = patients(200)
    time, seen = table["days"], table["event"]
    tree = SURVIVAL.replace(pruning=["cost_complexity(alpha=0)"]).fit(
        table, "days", extra=["event"], max_depth=2
    )
    hazard = np.array([sum(1 / (time >= now).sum() for now in time[seen & (time <= own)]) for own in time])
    expected = hazard * tree.predict_outputs(table)[:, 1]
    deviance = 2 * (-np.log(expected[seen]).sum() - seen.sum() + expected.sum())
    assert tree.notes["pruning_path"].costs[0] == pytest.approx(deviance / 200)


def test_it_finds_the_groups_and_prunes_the_noise(patients):
    table = patients(3000)
    tree = SURVIVAL.fit(table, "days", extra=["event"])
    assert (tree.n_leaves, tree.importances["noise"]) == (4, 0)
    assert SURVIVAL.fit(table, "days", extra=["event"], only=["noise"]).n_leaves == 1
    times, [survival] = curves(tree, {"age": [50], "site": ["a"], "noise": [0]})
    assert survival[times < 900] == pytest.approx(np.exp(-times[times < 900] / 900), abs=0.05)


def test_censoring_that_follows_a_column_is_no_signal():
    random = np.random.default_rng(0)
    late, time = np.arange(2000) % 2, random.exponential(1, 2000)
    end = np.where(late, 0.3, 3)
    seen = {"event": time <= end}
    assert (
        SURVIVAL.add("min_gain(0.005)").fit({"late": late}, np.minimum(time, end), extra=seen).n_leaves == 1
    )
    assert dtcore.CART_REGRESSION.fit({"late": late}, np.minimum(time, end)).n_leaves == 2
