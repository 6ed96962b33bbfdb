"""A linear leaf's term may be limited to a range."""

import attrs
import numpy as np
import pytest

import dtcore
from dtcore.plugin import LinearLeaves

X = {"x": [0.0, 1.0, 2.0, 3.0], "c": list("abab")}
ROWS = {"x": [-1e300, 0.5, None, 4.0, np.inf], "c": list("aaaaa")}
EXPECTED = [5, 8, 10, 15, 17]


def limited(**changes):
    @attrs.frozen
    class Limited:
        @dtcore.hookimpl
        def dtcore_leaf(self):
            return attrs.evolve(LinearLeaves([10], [[2]], [1.5], [0], lows=[-1], highs=[5]), **changes)

    return dtcore.CART_REGRESSION.replace(leaf=Limited()).fit(X, [1.0] * 4)


def test_a_number_outside_counts_as_the_nearer_end(tmp_path):
    tree = limited()
    tree.save(tmp_path / "tree.json")
    loaded = dtcore.load(tmp_path / "tree.json")
    assert loaded == tree != limited(highs=np.inf)
    assert loaded.predict(ROWS).tolist() == EXPECTED
    assert [tree.root.leaf.at(cells) for cells in tree.encode(ROWS)] == EXPECTED


@pytest.mark.parametrize("changes", [{"lows": 2}, {"highs": np.nan}, {"columns": [1], "categories": [0]}])
def test_a_range_holds_its_centre_and_limits_no_category(changes):
    with pytest.raises(dtcore.PluginError, match="range lacks its centre"):
        limited(**changes)
