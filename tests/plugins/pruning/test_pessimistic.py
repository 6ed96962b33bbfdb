import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtcore
from tests.engine.problems import fit, problems
from tests.plugins.pruning.brute_force import GROWERS


def stump(left, right):
    weights = [*left, *right]
    return dtcore.ID3.add("pessimistic").fit(
        [["a"], ["a"], ["b"], ["b"]], [0, 1, 0, 1], sample_weight=weights, weights_are="counts"
    )


@pytest.mark.parametrize(("right", "n_leaves"), [((0, 1), 1), ((0, 2), 2)])
def test_the_margin_is_one_standard_error(right, n_leaves):
    """Two pure leaves cost 1 + 0.95, and a lone leaf 1.5 or 2.5."""
    assert stump((10, 0), right).n_leaves == n_leaves


@given(st.sampled_from(GROWERS[:3]), problems(), st.sampled_from([0, 1, 2]))
def test_it_follows_quinlans_rule_from_the_root_down(grower, problem, se):
    def charged(node):
        return node.errors + min(node.weight, 1) / 2

    def to_cut(node):
        beneath = sum(charged(leaf) for leaf in node.walk() if leaf.is_leaf)
        error = math.sqrt(beneath * max(node.weight - beneath, 0) / node.weight)
        if charged(node) <= beneath + se * error + 1e-6:
            return [node.index]
        return [index for child in node.children for index in to_cut(child)]

    full = fit(grower, problem)
    assert fit(grower.add(f"pessimistic({se})"), problem) == full.cut(to_cut(full.root))
