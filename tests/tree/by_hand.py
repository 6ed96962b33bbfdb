"""Trees written as nested records, and a slow, obvious walk over them."""

import math

import attrs
import numpy as np

from dtcore.data.table import Column
from dtcore.kernels.records import CATEGORIES, CUT, LEAF, LINK, NONE, TEST
from dtcore.tree import Structure, Tree, decide

YES_NO = Column("answer", "categorical", ("no", "yes"))


@attrs.define
class Ask:
    """A cut if it has a threshold; otherwise `listed` maps category codes to branches."""

    column: int
    threshold: float = math.nan
    listed: dict = attrs.field(factory=dict)
    below: int = NONE
    otherwise: int = NONE


def cut(column, threshold, below=0, otherwise=1):
    return Ask(column, threshold, below=below, otherwise=otherwise)


def by_value(column, *codes):
    return Ask(column, listed={code: branch for branch, code in enumerate(codes)})


@attrs.define
class Sketch:
    counts: list
    ask: Ask | None = None
    children: list = attrs.field(factory=list)
    shares: list = attrs.field(factory=list)
    surrogates: list = attrs.field(factory=list)
    mean: float = 0.0


def leaf(*counts, mean=0.0):
    return Sketch(list(counts), mean=mean)


def fork(ask, *children, shares=None, surrogates=(), mean=0.0):
    """An inner node. Missing rows are shared by weight unless `shares` says otherwise."""
    counts = np.sum([child.counts for child in children], axis=0)
    shares = [sum(child.counts) / counts.sum() for child in children] if shares is None else shares
    return Sketch(list(counts), ask, list(children), list(shares), list(surrogates), mean)


def build(root, columns, target=YES_NO, costs=None):
    nodes, shares, tests, links, surrogates, groups = [root], [1.0], [], [], [], []

    def record(ask):
        first = len(groups)
        groups.extend(sorted(ask.listed.items()))
        kind = LEAF if ask.column == NONE else CATEGORIES if ask.below == NONE else CUT
        return ask.threshold, kind, ask.column, ask.below, ask.otherwise, first, len(ask.listed)

    for node in nodes:
        tests.append(record(node.ask or Ask(NONE)))
        links.append(
            (len(nodes) if node.ask else NONE, len(node.children), len(surrogates), len(node.surrogates))
        )
        surrogates.extend(map(record, node.surrogates))
        nodes.extend(node.children)
        shares.extend(node.shares)
    counts = np.array([node.counts for node in nodes], float)
    if target.kind == "numeric":
        moments = np.array([(node.mean, 1.0) for node in nodes], float)
        values, labels = moments[:, :1].copy(), np.zeros(len(nodes), np.int64)
    else:
        moments, values = np.empty((len(nodes), 0)), counts / counts.sum(axis=1, keepdims=True)
        labels = decide(values, costs)
    arrays = np.array(tests, TEST), np.array(links, LINK), np.array(surrogates, TEST)
    structure = Structure(
        *arrays, np.array(groups, np.int32).reshape(-1, 2), np.array(shares, float), counts, moments
    )
    return Tree(tuple(columns), target, structure, values, labels, {"name": "by hand"}, costs)


def chain(depth, shares=None):
    """x <= 0 is a leaf, else x <= 1 is a leaf, and so on, with alternating classes."""
    node = leaf(1, 0)
    for level in reversed(range(depth)):
        node = fork(cut(0, level + 0.5), leaf(1 - level % 2, level % 2), node, shares=shares)
    return build(node, [Column("x", "numeric")])


def weather():
    """Quinlan's tree, but outlook has a fourth value that no row had."""
    columns = [
        Column("outlook", "categorical", ("sunny", "foggy", "overcast", "rainy")),
        Column("humidity", "numeric"),
        Column("windy", "categorical", (False, True)),
    ]
    sunny = fork(cut(1, 75.0), leaf(0, 2), leaf(3, 0))
    rainy = fork(by_value(2, 0, 1), leaf(0, 3), leaf(2, 0))
    return build(fork(by_value(0, 0, 2, 3), sunny, leaf(0, 4), rainy), columns)


def from_sklearn(model):
    """The same tree as a fitted one of scikit-learn's."""
    theirs, classes = model.tree_, getattr(model, "classes_", None)
    weights, values, nodes = theirs.weighted_n_node_samples, theirs.value[:, 0], {}
    splits = list(
        zip(theirs.children_left, theirs.children_right, theirs.feature, theirs.threshold, strict=True)
    )
    for at, (left, right, column, threshold) in reversed(list(enumerate(splits))):
        counts, mean = ([weights[at]], values[at, 0]) if classes is None else (weights[at] * values[at], 0.0)
        nodes[at] = (
            leaf(*counts, mean=mean)
            if left < 0
            else fork(cut(column, threshold), nodes[left], nodes[right], mean=mean)
        )
    target = (
        Column("y", "numeric") if classes is None else Column("y", "categorical", tuple(classes.tolist()))
    )
    return build(nodes[0], [Column(f"x{at}", "numeric") for at in range(theirs.n_features)], target)


class Refused(Exception):
    pass


def _branch(structure, test, value):
    if test["below"] != NONE:
        return test["below"] if value <= test["threshold"] else test["otherwise"]
    listed = dict(structure.groups[test["first_value"] :][: test["n_values"]].tolist())
    return listed.get(value, test["otherwise"])


def naive_parts(structure, row, node=0, weight=1.0):
    """[(node, weight)] where an encoded row ends, straight from the definition in `Structure`."""
    test, link = structure.tests[node], structure.links[node]
    children = range(link["first_child"], link["first_child"] + link["n_children"])
    if not children:
        return [(node, weight)]
    if not math.isnan(row[test["column"]]):
        branch = _branch(structure, test, row[test["column"]])
        return [(node, weight)] if branch == NONE else naive_parts(structure, row, children[branch], weight)
    for surrogate in structure.surrogates[link["first_surrogate"] :][: link["n_surrogates"]]:
        value = row[surrogate["column"]]
        if not math.isnan(value) and (branch := _branch(structure, surrogate, value)) != NONE:
            return naive_parts(structure, row, children[branch], weight)
    takers = [child for child in children if structure.shares[child] > 0]
    if not takers:
        raise Refused
    return [part for c in takers for part in naive_parts(structure, row, c, weight * structure.shares[c])]
