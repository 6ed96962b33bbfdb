"""Prints the speeds of docs/statistical-trees.md: `python -m tests.benchmarks.statistical [chaid|ctree|memory]`.

Times are CPU seconds on one thread. It needs the PyPI package CHAID, and R with partykit.
"""

import functools
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import dtcore
from tests.benchmarks import workloads
from tests.benchmarks.measuring import heading, megabytes, row, times, with_peak
from tests.peers import chaid as their_chaid
from tests.peers import partykit

N_ROWS = 100_000


def timed(function, repeats=1):
    """What it gives, and the least CPU seconds that it took."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = function()
        seconds.append(time.process_time() - start)
    return result, min(seconds)


def _classes(make):
    X, y, *_ = make(N_ROWS)
    return X, y.astype("category")


def _few_categories(X):
    """partykit tries every pair of groups, which takes hours with 30 categories."""
    pooled = {name: x.cat.codes.where(x.notna()) % 8 for name, x in X.select_dtypes("category").items()}
    return X.assign(**pooled).astype(dict.fromkeys(pooled, "category"))


def chaid():
    heading("CHAID", "Table", "Depth", "dtcore, s", "CHAID, s", "Ratio", "Nodes", "Its nodes")
    recipe = dtcore.CHAID.replace(
        criterion="kass(bonferroni=False)", stopping=["min_split(31)", "min_leaf(30)"]
    )
    for name, make in {"numeric": workloads.numeric, "mixed": workloads.mixed}.items():
        X, y = _classes(make)
        X = their_chaid.in_levels(X)
        for depth in (2, 3):
            ours, seconds = timed(functools.partial(recipe.fit, X, y, max_depth=depth, n_jobs=1), 3)
            theirs, their_seconds = timed(functools.partial(their_chaid.fit, X, y, max_depth=depth))
            figures = f"{seconds:.2f}", f"{their_seconds:.2f}", times(their_seconds / seconds)
            row(name, depth, *figures, ours.n_nodes, theirs.node_count)


def ctree():
    heading(
        "CTREE", "Table", "dtcore, s", "Without surrogates", "partykit, s", "Ratios", "Nodes", "Its nodes"
    )
    mixed, classes = _classes(workloads.mixed)
    tables = {"numeric": _classes(workloads.numeric), "mixed": (_few_categories(mixed), classes)}
    for name, (X, y, *_) in (tables | {"friedman": workloads.friedman(N_ROWS)}).items():
        recipes = dtcore.CTREE, dtcore.CTREE.replace(missing="surrogate(most=0)")
        fits = [timed(functools.partial(recipe.fit, X, y, n_jobs=1), 3) for recipe in recipes]
        with tempfile.TemporaryDirectory() as folder:
            theirs, their_seconds = partykit.grow(X, y, Path(folder))
        seconds = [own for _, own in fits]
        ratios = ", ".join(times(their_seconds / own) for own in seconds)
        row(
            name,
            *(f"{own:.2f}" for own in (*seconds, their_seconds)),
            ratios,
            fits[1][0].n_nodes,
            len(theirs),
        )


def memory(**recipes):
    heading("Peak MB, and CPU seconds", "Rows", "Columns", "Categories", *recipes)
    for n_rows, n_columns, n_categories in (
        *((25_000, 20, 0), (100_000, 20, 0), (400_000, 20, 0), (25_000, 80, 0), (25_000, 320, 0)),
        *((100_000, 20, 1000), (100_000, 20, 4000), (100_000, 20, 16_000)),
    ):
        X, y, *_ = workloads.numeric(n_rows, n_columns)
        if n_categories:
            X["x0"] = np.random.default_rng(0).permutation(n_categories)[
                pd.qcut(X["x0"] + 4 * y, n_categories, labels=False, duplicates="drop")
            ]
        cells = []
        for recipe in recipes.values():
            recipe.fit(X[:3000], y[:3000], categorical=["x0"] if n_categories else None)  # loads the kernels
            fit = functools.partial(recipe.fit, X, y, categorical=["x0"] if n_categories else None, n_jobs=1)
            seconds, peak = with_peak(lambda fit=fit: timed(fit)[1])
            cells.append(f"{megabytes(peak)} ({seconds:.1f} s)")
        row(f"{n_rows:,}", n_columns, f"{n_categories:,}", *cells)


if __name__ == "__main__":
    for section in sys.argv[1:] or ("chaid", "ctree", "memory"):
        {"chaid": chaid, "ctree": ctree, "memory": lambda: memory(CHAID=dtcore.CHAID, CTREE=dtcore.CTREE)}[
            section
        ]()
