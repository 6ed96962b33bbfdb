"""Put subtrees in the place of nodes, and add leaves for categories that had no branch."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from dtcore.arrays import Bools, Ints, Records, join_records
from dtcore.data.table import Column
from dtcore.errors import DataError
from dtcore.kernels.records import BRANCH, CATEGORIES, CODE, LINK, NONE, TEST
from dtcore.tree.structure import LISTS, Structure, offsets, spans

_AFTER_EVERY_CODE = 1 << 31


def graft(stock: Structure, subtrees: Mapping[int, Structure]) -> tuple[Structure, Ints]:
    """The tree with each node replaced by its subtree, and `[node]`: where its test was in the stock and the subtrees.

    Those are counted end to end. A replaced node keeps its own counts and share.
    """
    pieces, joined = [stock, *subtrees.values()], {}
    tests, links, surrogates = (
        [getattr(one, name).copy() for one in pieces] for name in ("tests", "links", "surrogates")
    )
    for kind, name in LISTS.items():
        lists = [getattr(one, name) for one in pieces]
        joined[name] = np.concatenate(lists, dtype=lists[0].dtype)
        for own_tests, own_surrogates, start in zip(tests, surrogates, _starts(lists), strict=True):
            for records in (own_tests, own_surrogates):
                records["first_value"][records["kind"] == kind] += start
    for own, first_node, first_surrogate in zip(links, _starts(links), _starts(surrogates), strict=True):
        own["first_child"] += first_node
        own["first_surrogate"] += first_surrogate
    for node, own_tests, own_links in zip(subtrees, tests[1:], links[1:], strict=True):
        tests[0][node], links[0][node] = own_tests[0], own_links[0]
    whole, sources = Structure(
        tests=join_records(tests),
        links=join_records(links),
        surrogates=join_records(surrogates),
        shares=np.concatenate([one.shares for one in pieces]),
        counts=np.concatenate([one.counts for one in pieces]),
        moments=np.concatenate([one.moments for one in pieces]),
        **joined,
    ).compact()
    origins = np.arange(sum(map(len, links)))
    origins[list(subtrees)] = _starts(links)[1:]
    return whole.packed(), origins[sources]


def _starts(arrays: list[np.ndarray]) -> Ints:
    return np.cumsum([0, *map(len, arrays[:-1])])


def has_branch_per_value(structure: Structure) -> Bools:
    """[node]: its test lists categories, sends each to a branch of its own, and has none for the others."""
    tests = structure.tests
    listing = (tests["kind"] == CATEGORIES) & (tests["otherwise"] == NONE)
    owners, _, children = _listed(structure, np.flatnonzero(listing))
    listing[owners[np.bincount(children, minlength=structure.n_nodes)[children] > 1]] = False
    return listing  # type: ignore[no-any-return]


def _listed(structure: Structure, nodes: Ints) -> tuple[Ints, Ints, Ints]:
    """The node, the code and the child of each category that these nodes' tests list."""
    sizes = structure.tests["n_values"][nodes]
    groups = structure.groups.take(spans(structure.tests["first_value"][nodes], sizes), 0)
    owners = nodes.repeat(sizes)
    return owners, groups[:, CODE], structure.links["first_child"][owners] + groups[:, BRANCH]


def add_leaves(
    structure: Structure, nodes: ArrayLike, codes: ArrayLike, counts: ArrayLike, shares: ArrayLike
) -> tuple[Structure, Ints]:
    """`Structure.with_leaves`, and each node's old index. A new leaf has that of its parent."""
    nodes, codes, size = np.asarray(nodes, np.int64), np.asarray(codes, np.int64), structure.n_nodes
    if not len(nodes):
        return structure.compact()
    hosts = np.unique(nodes)
    owners, listed_codes, listed_children = _listed(structure, hosts)
    keys = np.concatenate([owners << 32 | listed_codes, nodes << 32 | codes])
    if not has_branch_per_value(structure)[hosts].all() or len(np.unique(keys)) < len(keys):
        raise DataError("A leaf can be added only for a new value of a test with one branch for each value.")

    # In breadth-first order the old nodes are sorted by parent, so one sort puts all siblings side by side.
    parents = np.concatenate([structure.parents, nodes])
    ranks = np.concatenate([np.full(size, _AFTER_EVERY_CODE), codes])
    ranks[listed_children] = listed_codes
    order = np.lexsort((ranks, parents))
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    n_children = np.bincount(parents[1:], minlength=len(parents))
    first_children = 1 + offsets(n_children)
    branches = places - first_children[parents]

    packed = structure.packed()
    tests, links = np.zeros(len(parents), TEST), np.zeros(len(parents), LINK)
    tests[:size], links[:size] = packed.tests, packed.links
    surrogates, old_groups = _renumbered_surrogates(packed, branches)
    links["first_child"], links["n_children"] = first_children, n_children
    listed = order[ranks[order] < _AFTER_EVERY_CODE]
    tests["n_values"][hosts] = np.bincount(parents[listed])[hosts]
    tests["first_value"][hosts] = len(packed.groups) + offsets(tests["n_values"][hosts])
    groups = np.concatenate([old_groups, np.stack([ranks[listed], branches[listed]], 1)], dtype=np.int32)

    sources = np.concatenate([np.arange(size), nodes])[order]
    draft = Structure(
        tests.take(order),
        links.take(order),
        surrogates,
        groups,
        np.concatenate([packed.shares, np.asarray(shares, np.float64)])[order],
        np.concatenate([packed.counts, np.asarray(counts, np.float64)])[order],
        packed.moments[sources],
        packed.bounds,
        packed.terms,
    )
    grafted, kept = draft.compact()
    return grafted, sources[kept]


def add_empty_leaves(structure: Structure, columns: Sequence[Column]) -> tuple[Structure, Ints]:
    """`add_leaves`, of weight 0, for every category that a test with one branch for each value leaves out."""
    hosts = np.flatnonzero(has_branch_per_value(structure))
    sizes = np.array([len(column.categories) for column in columns], np.int64)[
        structure.tests["column"][hosts]
    ]
    nodes, codes = hosts.repeat(sizes), spans(np.zeros_like(sizes), sizes)
    absent = np.ones(len(nodes), np.bool_)
    absent[offsets(sizes).repeat(structure.tests["n_values"][hosts]) + _listed(structure, hosts)[1]] = False
    counts = np.zeros((np.count_nonzero(absent), structure.counts.shape[1]))
    return add_leaves(structure, nodes[absent], codes[absent], counts, np.zeros(len(counts)))


def _renumbered_surrogates(packed: Structure, branches: Ints) -> tuple[Records, Ints]:
    """Point each surrogate at the same children as before, whose branch numbers are now branches[child]."""
    surrogates, groups = packed.surrogates.copy(), packed.groups.copy()
    firsts = packed.links["first_child"].repeat(packed.links["n_surrogates"])
    listed = groups[len(groups) - surrogates["n_values"].sum() :, BRANCH]
    for numbers, first in (
        (surrogates["below"], firsts),
        (surrogates["otherwise"], firsts),
        (listed, firsts.repeat(surrogates["n_values"])),
    ):
        numbers[:] = np.where(numbers == NONE, NONE, branches[first + numbers])
    return surrogates, groups
