"""When two trees are the same."""

import numpy as np

ROUNDING = 1e-9


def assert_same_tree(tree, other):
    """The same tests and labels, and the same numbers but for the rounding of sums."""
    mine, theirs = tree.structure.packed(), other.structure.packed()
    assert tree.n_nodes == other.n_nodes, f"\n{tree}\n\n{other}"
    for name in ("tests", "links", "surrogates"):
        for field in getattr(mine, name).dtype.names:
            np.testing.assert_array_equal(getattr(mine, name)[field], getattr(theirs, name)[field], field)
    np.testing.assert_array_equal(mine.groups, theirs.groups)
    np.testing.assert_array_equal(tree.labels, other.labels)
    for name in ("shares", "counts", "moments"):
        np.testing.assert_allclose(
            getattr(mine, name), getattr(theirs, name), ROUNDING, ROUNDING, err_msg=name
        )
    np.testing.assert_allclose(tree.values, other.values, ROUNDING, ROUNDING)


def as_nested(tree):
    """(counts, column, threshold, children) for each node, with a leaf for every empty branch as in Weka."""
    structure = tree.with_empty_branches().structure

    def nested(node):
        test, link = structure.tests[node], structure.links[node]
        children = [nested(link["first_child"] + branch) for branch in range(link["n_children"])]
        column = int(test["column"]) if children else None
        threshold = float(test["threshold"]) if children and test["below"] >= 0 else None
        return structure.counts[node].tolist(), column, threshold, children

    return nested(0)


def assert_same_nested(found, expected, path="root"):
    assert all(abs(a - b) < 1e-7 for a, b in zip(found[0], expected[0], strict=True)), (path, found, expected)
    assert (*found[1:3], len(found[3])) == (*expected[1:3], len(expected[3])), f"{path}, with {expected[0]}"
    for branch, pair in enumerate(zip(found[3], expected[3], strict=True)):
        assert_same_nested(*pair, f"{path}/{branch}")
