import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtcore.data.table import Column
from dtcore.errors import DataError
from dtcore.tree import Categories, Structure
from tests.tree.by_hand import Ask, build, by_value, chain, cut, fork, leaf, naive_parts, weather
from tests.tree.strategies import probe_rows, trees


@given(trees())
def test_parents_depths_and_sums_agree_with_a_walk(tree):
    structure = tree.structure
    values = np.arange(2 * tree.n_nodes).reshape(-1, 2)
    sums = structure.subtree_sums(values)
    assert (structure.parents[0], structure.depths[0], sums.dtype) == (-1, 0, np.int64)
    for node in tree.nodes():
        leaves = [below.index for below in node.walk() if below.is_leaf]
        assert sums[node.index].tolist() == values[leaves].sum(axis=0).tolist()
        for child in node.children:
            assert (structure.parents[child.index], child.depth) == (node.index, node.depth + 1)


@given(trees(), st.randoms(use_true_random=False))
def test_compact_undoes_any_shuffle_of_sibling_runs_and_drops_strays(tree, random):
    structure = tree.structure
    runs = [[child.index for child in node.children] for node in tree.nodes() if not node.is_leaf]
    random.shuffle(runs)
    order = [0, *(index for run in runs for index in [0, *run])]  # a stray copy of the root before each run
    links = structure.links.take(order)
    links["first_child"] = [order.index(first) if first > 0 else -1 for first in links["first_child"]]
    rest = (array[order] for array in (structure.shares, structure.counts, structure.moments))
    tests, lists = structure.tests.take(order), (structure.bounds, structure.terms)
    compact, kept = Structure(tests, links, structure.surrogates, structure.groups, *rest, *lists).compact()
    assert np.take(order, kept).tolist() == list(range(tree.n_nodes))
    assert attrs.evolve(tree, structure=compact) == tree


@pytest.mark.parametrize("first_child", [0, 1, -5, 7, 2**31 - 1])
def test_links_that_are_no_tree_are_refused(first_child):
    structure = weather().structure
    structure.links.base["first_child"][1] = first_child
    with pytest.raises(DataError, match="not a tree"):
        structure.compact()
    with pytest.raises(DataError, match="not a tree"):
        structure.subtree_sums(structure.counts)


@given(trees(routings=["one_way"]), st.data())
def test_rows_end_at_the_first_cut_node_on_their_path(tree, data):
    chosen = data.draw(st.sets(st.integers(0, tree.n_nodes - 1), max_size=3))
    smaller = tree.cut(sorted(chosen))
    smaller.validate()
    assert smaller == tree.cut(np.isin(np.arange(tree.n_nodes), list(chosen)))
    _, cells = probe_rows(tree)
    for row, place in zip(cells, smaller.route(cells)[1], strict=True):
        [(end, _)] = naive_parts(tree.structure, row)
        node = tree.node(end)
        while node := node.parent:
            end = node.index if node.index in chosen else end
        assert smaller.node(place).leaf == tree.node(end).leaf


@pytest.mark.parametrize("nodes", [[8], [-1], [0.5], [True, False]])
def test_cutting_nodes_that_do_not_exist_is_refused(nodes):
    with pytest.raises(DataError, match="to cut"):
        weather().cut(nodes)


def test_cut_keeps_the_notes_without_sharing_them():
    tree = attrs.evolve(chain(3), notes={"path": [1]})
    smaller = tree.cut([2])
    smaller.notes["more"] = 2
    assert (smaller.n_nodes, smaller.notes, tree.notes) == (3, {"path": [1], "more": 2}, {"path": [1]})


@given(trees(routings=["one_way", "shared"]))
def test_empty_branches_change_no_prediction(tree):
    full = tree.with_empty_branches()
    full.validate()
    _, cells = probe_rows(tree)
    np.testing.assert_array_equal(full.predict_encoded(cells), tree.predict_encoded(cells))
    assert full.with_empty_branches() == full
    for node in full.nodes():
        if isinstance(node.test, Categories) and max(map(len, node.test.groups)) == 1:
            assert node.test.leftover().is_empty


def test_new_leaves_take_their_place_by_code_and_surrogates_follow():
    columns = [Column("c", "categorical", tuple("abcd")), Column("x", "numeric")]
    stand_ins = [cut(1, 0.0, 1, 0), Ask(0, listed={0: 2, 1: 1})]
    root = fork(by_value(0, 1, 3), leaf(1, 0), leaf(2, 0), leaf(3, 0), shares=[0, 0, 1], surrogates=stand_ins)
    grown = build(root, columns).structure.with_leaves([0, 0], [2, 0], [[0, 5], [0, 4]], [0, 0])
    grown.validate(columns)
    assert grown.counts[1:].tolist() == [[0, 4], [1, 0], [0, 5], [2, 0], [3, 0]]
    assert grown.shares[1:].tolist() == [0, 0, 0, 0, 1]
    assert grown.surrogates[["below", "otherwise"]].tolist() == [(3, 1), (-1, -1)]
    assert grown.packed().groups.tolist() == [[0, 0], [1, 1], [2, 2], [3, 3], [0, 4], [1, 3]]


@pytest.mark.parametrize(("node", "code"), [(0, 2), (1, 0), (2, 0)])
def test_a_leaf_needs_a_new_value_of_a_multiway_test(node, code):
    with pytest.raises(DataError, match="new value"):
        weather().structure.with_leaves([node], [code], [[1, 0]], [0])
