"""Every family's speed beside its reference's, and its memory: `python -m tests.benchmarks.families [SECTION...]`.

Times are CPU seconds on one thread. It needs what the tox environments weka, chaid and partykit do.
"""

import functools
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtcore
from tests.benchmarks import statistical
from tests.benchmarks.measuring import heading, megabytes, row, times, with_peak
from tests.benchmarks.statistical import N_ROWS, timed
from tests.peers import m5p

N_TURNS = 3
RISING = [1, 1, 0, 1, 1, 0, 0, 0, 0, 0]


def _seconds(fit, *given):
    return timed(functools.partial(fit, *given))[1]


def _m5p_seconds(X, y):
    table = dtcore.as_table(np.column_stack([X, y]))
    with tempfile.TemporaryDirectory() as folder, m5p.running(Path(folder)) as peer:
        peer(table, slice(5000), slice(1))  # warms Java up
        return peer(table, slice(None), slice(1)).seconds


def _cases(n_rows):
    X, y = make_friedman1(n_rows, 10, noise=1, random_state=0)
    Y = np.column_stack([y, X[:, 5] + X[:, 6] * np.random.default_rng(0).normal(size=n_rows), y * X[:, 7]])
    rule = f"monotonic({ {f'x{at}': way for at, way in enumerate(RISING)} })"
    numbers, classes = (
        one.replace(pruning=[], missing="best_branch") for one in (dtcore.CART_REGRESSION, dtcore.CART)
    )
    absolute = numbers.replace(criterion="absolute_error", leaf="median")
    yield "Monotonic, a number", numbers.add(rule), DecisionTreeRegressor(monotonic_cst=RISING), X, y
    yield "Monotonic, two classes", classes.add(rule), DecisionTreeClassifier(monotonic_cst=RISING), X, y > 14
    yield "Absolute error", absolute, DecisionTreeRegressor(criterion="absolute_error"), X, y
    yield "Three targets", numbers, DecisionTreeRegressor(), X, Y
    yield "`M5`", dtcore.M5, None, X, y


def speed():
    heading("Families", "Fit", "dtcore, s", "Reference, s", "Ratio")
    for name, recipe, peer, X, y in _cases(N_ROWS):
        fit = functools.partial(recipe.fit, n_jobs=1)
        fit(X[:2000], y[:2000])  # loads the kernels
        turns = [(_seconds(fit, X, y), _seconds(peer.fit, X, y) if peer else np.inf) for _ in range(N_TURNS)]
        own, theirs = np.min(turns, axis=0)
        theirs = theirs if peer else _m5p_seconds(X, y)
        row(name, f"{own:.2f}", f"{theirs:.2f}", times(theirs / own))


def memory():
    sizes = N_ROWS // 4, N_ROWS, 4 * N_ROWS
    heading("Peak MB", "Fit", *(f"{size:,} rows" for size in sizes))
    for name, recipe, _, X, y in _cases(sizes[-1]):
        fit = functools.partial(recipe.fit, n_jobs=1)
        fit(X[:2000], y[:2000])
        peaks = [with_peak(functools.partial(_seconds, fit, X[:size], y[:size]))[1] for size in sizes]
        row(name, *map(megabytes, peaks))
    statistical.memory(CHAID=dtcore.CHAID, CTREE=dtcore.CTREE)


if __name__ == "__main__":
    sections = {one.__name__: one for one in (speed, memory, statistical.chaid, statistical.ctree)}
    for section in sys.argv[1:] or sections:
        sections[section]()
