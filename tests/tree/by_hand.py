"""Trees written as nested records, and a slow, obvious walk over them."""

import functools
import math
import operator

import attrs
import numpy as np

from dtcore.data.table import Column
from dtcore.kernels.records import CATEGORIES, CUT, INTERVALS, KNOWN, LEAF, LINEAR, LINK, NONE, TERM, TEST
from dtcore.tree import Structure, Tree, decide
from dtcore.tree.slopes import Slopes

YES_NO = Column("answer", "categorical", ("no", "yes"))
NUMBER = Column("y", "numeric")


@attrs.define
class Ask:
    """A test. `listed` maps category codes to branches, and `terms` are TERM records as tuples."""

    column: int
    threshold: float = math.nan
    listed: dict = attrs.field(factory=dict)
    below: int = NONE
    otherwise: int = NONE
    kind: int = CATEGORIES
    bounds: tuple = ()
    terms: tuple = ()


def term(column, weight, centre=0.0, category=NONE):
    return weight, centre, column, category


def cut(column, threshold, below=0, otherwise=1):
    return Ask(column, threshold, below=below, otherwise=otherwise, kind=CUT)


def intervals(column, *bounds):
    return Ask(column, otherwise=len(bounds), kind=INTERVALS, bounds=bounds)


def known(column):
    """Its node needs the shares [0, 1]."""
    return Ask(column, otherwise=0, kind=KNOWN)


def linear(weights, threshold, below=0, otherwise=1):
    """`weights` are by column."""
    terms = tuple(term(column, weight) for column, weight in weights.items())
    return Ask(next(iter(weights)), threshold, below=below, otherwise=otherwise, kind=LINEAR, terms=terms)


def by_value(column, *codes):
    return Ask(column, listed={code: branch for branch, code in enumerate(codes)})


@attrs.define
class Sketch:
    counts: list
    ask: Ask | None = None
    children: list = attrs.field(factory=list)
    shares: list = attrs.field(factory=list)
    surrogates: list = attrs.field(factory=list)
    mean: float | list = 0.0
    """A regression's value, or a list with one for each output."""
    terms: list = attrs.field(factory=list)
    """Those of a linear leaf."""


def leaf(*counts, mean=0.0, terms=()):
    return Sketch(list(counts), mean=mean, terms=list(terms))


def fork(ask, *children, shares=None, surrogates=(), mean=0.0, terms=()):
    """An inner node. Missing rows are shared by weight unless `shares` says otherwise."""
    counts = np.sum([child.counts for child in children], axis=0)
    shares = [sum(child.counts) / counts.sum() for child in children] if shares is None else shares
    return Sketch(list(counts), ask, list(children), list(shares), list(surrogates), mean, list(terms))


def build(root, columns, target=YES_NO, costs=None, *, outputs=(), n_predicted=1):
    nodes, shares, tests, links, surrogates = [root], [1.0], [], [], []
    lists = {CATEGORIES: [], INTERVALS: [], LINEAR: []}

    def record(ask):
        own, values = lists.get(ask.kind, []), sorted(ask.listed.items()) or ask.bounds or ask.terms
        own.extend(values)
        return (
            ask.threshold,
            ask.kind,
            ask.column,
            ask.below,
            ask.otherwise,
            len(own) - len(values),
            len(values),
        )

    for node in nodes:
        tests.append(record(node.ask or Ask(NONE, kind=LEAF)))
        links.append(
            (len(nodes) if node.ask else NONE, len(node.children), len(surrogates), len(node.surrogates))
        )
        surrogates.extend(map(record, node.surrogates))
        nodes.extend(node.children)
        shares.extend(node.shares)
    counts = np.array([node.counts for node in nodes], float)
    if target.kind == "numeric":
        values = np.array([np.broadcast_to(node.mean, len(outputs) or 1) for node in nodes], float)
        moments, labels = np.ones((len(nodes), 2 * n_predicted)), np.zeros(len(nodes), np.int64)
        moments[:, ::2] = values[:, :n_predicted]
    else:
        moments, values = np.empty((len(nodes), 0)), counts / counts.sum(axis=1, keepdims=True)
        labels = decide(values, costs)
    structure = Structure(
        tests=np.array(tests, TEST),
        links=np.array(links, LINK),
        surrogates=np.array(surrogates, TEST),
        groups=np.array(lists[CATEGORIES], np.int32).reshape(-1, 2),
        shares=np.array(shares, float),
        counts=counts,
        moments=moments,
        bounds=np.array(lists[INTERVALS], float),
        terms=np.array(lists[LINEAR], TERM),
    )
    terms = [each for node in nodes for each in node.terms]
    first = np.cumsum([0, *(len(node.terms) for node in nodes)], dtype=np.int64)
    return Tree(
        columns=tuple(columns),
        target=target,
        structure=structure,
        values=values,
        labels=labels,
        recipe={"name": "by hand"},
        costs=costs,
        outputs=tuple(outputs),
        n_predicted=n_predicted,
        slopes=Slopes(first, np.array(terms, TERM)) if terms else None,
    )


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


PEOPLE = (
    Column("age", "numeric"),
    Column("income", "numeric"),
    Column("colour", "categorical", ("red", "blue", "grey")),
)


def every_test():
    """Each kind of test, with class weights and a column that was left out."""
    colours = fork(by_value(2, 0, 1), leaf(3, 1), leaf(0, 2), shares=[1, 0])
    oblique = fork(linear({0: 0.52, 1: -1 / 3}, 3.0), leaf(4, 0), colours, surrogates=[cut(1, 60.0, 1, 0)])
    ages = fork(intervals(0, 20.0, 40.0), leaf(1, 1), oblique, fork(cut(0, 65.0), leaf(2, 0), leaf(0, 1)))
    tree = build(fork(known(1), ages, leaf(1, 4), shares=[0, 1]), PEOPLE)
    return attrs.evolve(tree, class_weights=np.ones(2), left_out={"id": "most values occur once"})


def linear_leaves():
    young = leaf(3, mean=10.0, terms=[term(0, 2.0, 20.0), term(2, -4.0, 0.25, category=0)])
    old = leaf(1, mean=30.0, terms=[term(1, 1 / 3, -6.0)])
    return build(fork(cut(0, 30.0), young, old, mean=15.0), PEOPLE, NUMBER)


def curves(n_times=8, n_predicted=1):
    """A curve behind the prediction, and a count for each of two arms."""
    names = ["median", *(f"S({time})" for time in range(1, n_times + 1))]
    short, long = ([median, *0.5 ** (np.arange(1, n_times + 1) / median)] for median in (1, 2))
    root = fork(cut(0, 30.0), leaf(1, 2, mean=long), leaf(1, 0, mean=short), mean=long)
    return build(root, PEOPLE, NUMBER, outputs=names, n_predicted=n_predicted)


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


def _own(array, test):
    return array[test["first_value"] :][: test["n_values"]].tolist()


def _value(structure, test, row):
    if test["kind"] != LINEAR:
        return row[test["column"]]
    total = 0.0
    for weight, _, column, _ in _own(structure.terms, test):
        total += weight * float(row[column])
    return total


def _branch(structure, test, value):
    if test["kind"] in (CUT, LINEAR):
        return test["below"] if value <= test["threshold"] else test["otherwise"]
    if test["kind"] == INTERVALS:
        return sum(value > bound for bound in _own(structure.bounds, test))
    if test["kind"] == KNOWN:
        return 0
    return dict(_own(structure.groups, test)).get(value, test["otherwise"])


def naive_parts(structure, row, node=0, weight=1.0):
    """[(node, weight)] where an encoded row ends, straight from the definition in `Structure`."""
    test, link = structure.tests[node], structure.links[node]
    children = range(link["first_child"], link["first_child"] + link["n_children"])
    if not children:
        return [(node, weight)]
    if not math.isnan(value := _value(structure, test, row)):
        branch = _branch(structure, test, value)
        return [(node, weight)] if branch == NONE else naive_parts(structure, row, children[branch], weight)
    for surrogate in structure.surrogates[link["first_surrogate"] :][: link["n_surrogates"]]:
        value = row[surrogate["column"]]
        if not math.isnan(value) and (branch := _branch(structure, surrogate, value)) != NONE:
            return naive_parts(structure, row, children[branch], weight)
    takers = [child for child in children if structure.shares[child] > 0]
    if not takers:
        raise Refused
    return [part for c in takers for part in naive_parts(structure, row, c, weight * structure.shares[c])]


def naive_amounts(tree, row):
    """[part][output]: what each part of an encoded row adds to its outputs."""
    amounts = []
    for node, weight in naive_parts(tree.structure, row):
        values, total = tree.values[node].tolist(), 0.0
        terms = (
            tree.slopes.terms[tree.slopes.first[node] : tree.slopes.first[node + 1]] if tree.slopes else []
        )
        for slope, centre, column, category in (each.item() for each in terms):
            if not math.isnan(cell := float(row[column])):
                total += slope * ((cell if category == NONE else cell == category) - centre)
        amounts.append([float(weight) * (value + total) for value in values])
    return amounts


def naive_outputs(tree, row):
    """[output] for an encoded row, with its parts added in order."""
    return [functools.reduce(operator.add, parts) for parts in zip(*naive_amounts(tree, row), strict=True)]
