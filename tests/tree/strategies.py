"""Arbitrary valid trees, and rows that probe them at and around every threshold."""

import datetime
import math
import warnings

import numpy as np
from hypothesis import strategies as st

from dtcore.data.table import Column
from dtcore.errors import DataError
from dtcore.kernels.records import KNOWN, NONE
from dtcore.tree import UnseenValuesWarning
from tests.tree.by_hand import NUMBER, Ask, build, cut, fork, intervals, known, leaf, linear, term

AWKWARD = [
    *(
        "a,a",
        "it's",
        'x"y',
        "a & b",
        "$5",
        "<b>",
        "Sepal Length",
        "色泽",
        "two\nlines",
        "back\\slash",
        "100%",
    ),
    *(
        "'; DROP TABLE data; --",
        '"""',
        "{x}",
        "select",
        ":p",
        "?",
        "</script>",
        " pad ",
        "tab\t",
        "\\'",
        "😀",
    ),
    *("prediction", "node", "weight", "a", "b", "missing", "NULL", "/*", "\r"),
]
NUMBERS = [0.0, 1.0, 2.5, -3.0, 0.1, 0.1 + 0.2, 1e-7, 2.0**24, 1e308, -1e308, 5e-324, math.inf, -math.inf]
DAY = 86400.0
EPOCH = datetime.datetime(1970, 1, 1)
SECONDS = {
    "date": [0.0, 18262 * DAY, 18262.5 * DAY, 18263 * DAY, -3650.5 * DAY, math.inf],
    "datetime": [0.0, 1577836800.0, 1577836800.1, 1577836800.0000005, -86400.25, math.inf],
}
ROUTINGS = ("one_way", "shared", "refused")
KINDS = ("numeric", "categorical", "ordinal", "categorical", "date", "numeric", "categorical", "datetime")
LEAVES = ("classes", "linear", "classes", "outputs", "classes", "linear", "number")
WEIGHTS = [1.0, -1.0, 0.1, 1 / 3, -2.5, 1e-7, 123456789.25, 0.0]


def categories(min_size=2):
    def some(values):
        return st.lists(st.sampled_from(values), min_size=min_size, max_size=5, unique=True).map(tuple)

    days = [datetime.date(2020, 1, day) for day in (1, 2, 3)]
    return st.one_of(
        some(AWKWARD),
        some(AWKWARD),
        some([-1, 0, 1, 2, 2**40]),
        some([False, True]),
        some([0.1, 2.5, -1e-7]),
        some(days),
    )


@st.composite
def column_lists(draw, kinds=KINDS):
    columns = []
    for name in draw(st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=4, unique=True)):
        kind = draw(st.sampled_from(kinds))
        if kind in SECONDS:
            columns.append(Column(name, "numeric", time=kind))
        else:
            columns.append(Column(name, kind, () if kind == "numeric" else draw(categories())))
    return columns


def _thresholds(column):
    if column.kind == "ordinal":
        return [*(half / 2 for half in range(2 * len(column.categories) - 1)), math.inf]
    return SECONDS.get(column.time, NUMBERS)


def _linear_test(draw, columns, numeric):
    """Its threshold is the sum for some probe, so that a different order of adding would show."""
    positions = draw(st.lists(st.sampled_from(numeric), min_size=1, unique=True))
    weights, total = {position: draw(st.sampled_from(WEIGHTS)) for position in positions}, 0.0
    for position, weight in weights.items():
        total += weight * draw(st.sampled_from(_thresholds(columns[position])[:5]))
    return linear(weights, total, *draw(st.sampled_from([(0, 1), (0, 1), (1, 0)])))


def _leaf_terms(draw, columns):
    terms = []
    for position in draw(st.lists(st.integers(0, len(columns) - 1), max_size=3)):
        codes = range(len(columns[position].categories)) or [NONE]
        numbers = (draw(st.sampled_from(each)) for each in (WEIGHTS, [0.0, 0.3, -7.0], codes))
        terms.append(term(position, *numbers))
    return terms


def _own_test(draw, columns):
    """A node's test, and how many branches values lead to."""
    position = draw(st.integers(0, len(columns) - 1))
    column, kind = columns[position], draw(st.sampled_from(["plain"] * 3 + ["intervals", "linear", "known"]))
    numeric = [at for at, each in enumerate(columns) if each.kind == "numeric"]
    if kind == "known":
        return known(position), 1
    if kind == "linear" and numeric:
        return _linear_test(draw, columns, numeric), 2
    if kind == "intervals" and column.kind != "categorical":
        bounds = draw(st.sets(st.sampled_from(_thresholds(column)), min_size=1, max_size=3))
        return intervals(position, *sorted(bounds)), len(bounds) + 1
    if column.kind != "categorical":
        below, otherwise = draw(st.sampled_from([(0, 1)] * 6 + [(1, 0), (0, 0), (0, NONE)]))
        return cut(position, draw(st.sampled_from(_thresholds(column))), below, otherwise), max(
            below, otherwise
        ) + 1
    codes = sorted(draw(st.sets(st.integers(0, len(column.categories) - 1), min_size=1)))
    style = draw(st.sampled_from(["multiway", "subset", "rest"]))
    if style == "multiway" or (style == "subset" and len(codes) == 1):
        return Ask(position, listed={code: at for at, code in enumerate(codes)}), len(codes)
    if style == "rest":
        return Ask(position, listed=dict.fromkeys(codes, 0), otherwise=1), 2
    sides = [0, 1, *(draw(st.integers(0, 1)) for _ in codes[2:])]
    return Ask(position, listed=dict(zip(codes, sides, strict=True)), otherwise=draw(st.integers(NONE, 1))), 2


def _surrogate(draw, columns, n_branches):
    position, branch = draw(st.integers(0, len(columns) - 1)), st.integers(0, n_branches - 1)
    column, otherwise = columns[position], draw(st.integers(NONE, n_branches - 1))
    if column.kind != "categorical":
        return cut(position, draw(st.sampled_from(_thresholds(column))), draw(branch), otherwise)
    listed = draw(st.dictionaries(st.integers(0, len(column.categories) - 1), branch, min_size=1))
    return Ask(position, listed=listed, otherwise=otherwise)


def _shares(draw, routing, size):
    if routing == "refused":
        return [0.0] * size
    parts = np.array([draw(st.integers(0, 3)) if routing == "shared" else 0 for _ in range(size)], float)
    parts[draw(st.integers(0, size - 1))] += 1
    return parts / parts.sum()


@st.composite
def trees(draw, routings=ROUTINGS, kinds=KINDS, max_depth=4, surrogates=True, leaves=LEAVES):
    """Every kind of test and of leaf, under any mix of the given routings."""
    columns, leaf_kind = draw(column_lists(kinds)), draw(st.sampled_from(leaves))
    regression = leaf_kind != "classes"
    target = NUMBER if regression else Column("y", "categorical", draw(categories()))
    outputs, n_predicted, width = [], 1, len(target.categories) or 1
    if leaf_kind == "outputs":
        outputs = draw(st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=8, unique=True))
        n_predicted, width = draw(st.integers(1, min(len(outputs), 3))), draw(st.integers(1, 2))
    allowed = draw(st.lists(st.sampled_from(routings), min_size=1, max_size=3))
    max_surrogates = 2 * (surrogates and draw(st.booleans()))

    def node(depth):
        first = draw(st.integers(0, 4)) if regression else 0
        mean = [[0.0, 1.5, -2.25, 0.1, 1e9 + 1e-5][(first + at) % 5] for at in range(len(outputs) or 1)]
        terms = _leaf_terms(draw, columns) if leaf_kind == "linear" else ()
        if depth == max_depth or draw(st.integers(0, 9)) >= 9 - 2 * depth:
            counts = [draw(st.sampled_from([0, 1, 2, 0.4])) for _ in range(width)]
            counts[draw(st.integers(0, width - 1))] += 1
            return leaf(*counts, mean=mean, terms=terms)
        ask, n_branches = _own_test(draw, columns)
        if ask.kind == KNOWN:
            return fork(ask, node(depth + 1), node(depth + 1), shares=[0, 1], mean=mean, terms=terms)
        n_branches += n_branches == 1 or draw(st.integers(0, 5)) == 5  # a child for missing rows alone
        shares = _shares(draw, draw(st.sampled_from(allowed)), n_branches)
        stand_ins = [
            _surrogate(draw, columns, n_branches) for _ in range(draw(st.integers(0, max_surrogates)))
        ]
        children = [node(depth + 1) for _ in range(n_branches)]
        return fork(ask, *children, shares=shares, surrogates=stand_ins, mean=mean, terms=terms)

    costs = None
    if not regression and draw(st.integers(0, 3)) == 3:
        costs = np.array(
            [[draw(st.integers(1, 5)) * (i != j) for j in range(width)] for i in range(width)], float
        )
    return build(node(0), columns, target, costs, outputs=outputs, n_predicted=n_predicted)


def _probes(column):
    """(user's value, encoded cell) pairs."""
    if column.kind != "numeric":
        unseen = {str: "never seen", int: 77, float: 77.5, datetime.date: datetime.date(1999, 9, 9)}
        pairs = [(value, float(code)) for code, value in enumerate(column.categories)]
        return [*pairs, (unseen.get(type(column.categories[0])), math.nan)]
    if column.time is None:
        near = [math.nextafter(number, side) for number in NUMBERS for side in (-math.inf, math.inf)]
        return [(number, number) for number in NUMBERS + near]
    tick = DAY if column.time == "date" else 1e-6
    ticks = [round(seconds / tick) + step for seconds in SECONDS[column.time][:-1] for step in (-1, 0, 1)]
    if column.time == "date":
        return [(EPOCH.date() + datetime.timedelta(days=days), days * DAY) for days in ticks]
    return [
        (EPOCH + datetime.timedelta(microseconds=micro), micro // 10**6 + micro % 10**6 / 1e6)
        for micro in ticks
    ]


def probe_rows(tree, n_rows=40, seed=0):
    """Rows as dicts of the user's values, and the same rows encoded. A quarter of the cells are missing."""
    random = np.random.default_rng(seed)
    rows, cells = [{} for _ in range(n_rows)], np.empty((n_rows, len(tree.columns)))
    for position, column in enumerate(tree.columns):
        probes = _probes(column)
        for at, row in enumerate(rows):
            pair = (None, math.nan) if random.random() < 0.25 else probes[random.integers(len(probes))]
            row[column.name], cells[at, position] = pair
    return rows, cells


def comparable(prediction):
    """Several numbers as a tuple, and NaN, which a linear leaf makes of infinite values, as text."""
    if isinstance(prediction, list | tuple):
        return tuple(map(comparable, prediction))
    return prediction if prediction == prediction else "nan"


def predictions(tree, rows):
    """What `predict` gives for each row, made `comparable`, with None where it refuses."""
    found = []
    for row in rows:
        try:
            with warnings.catch_warnings(action="ignore", category=UnseenValuesWarning):
                found.append(comparable(tree.predict([row]).tolist()[0]))
        except DataError as error:
            assert "refuses missing" in str(error)
            found.append(None)
    return found
