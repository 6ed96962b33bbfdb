"""Threads, prediction, start-up, very large tables, and awkward ones."""

import os
import signal
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from sklearn.tree import DecisionTreeClassifier

import dtcore
from tests.benchmarks.fits import DTCORE, fitting, load, write_csv
from tests.benchmarks.measuring import (
    command,
    fastest,
    heading,
    megabytes,
    milliseconds,
    row,
    times,
    with_peak,
)
from tests.benchmarks.workloads import Workload, numeric
from tests.builder.test_bad_days import categories_with_gaps, distinct_values, many_classes


def threads():
    """A second thread."""
    heading("Threads, in ms", "Workload", "One", "Two", "Gain", "Same tree")
    for name in ("numeric", "numeric-7", "mixed", "numeric-1m"):
        fits = [fitting(dtcore.C45, load(name), n_jobs=n_jobs) for n_jobs in (1, 2)]
        same = fits[0]() == fits[1]()
        one, two = fastest(*fits, least=3)
        row(name, milliseconds(one), milliseconds(two), times(one / two), same)


def predict():
    """`predict_proba` on an array, against scikit-learn's on a tree with as many leaves."""
    heading("predict_proba, in ms", "Rows", "dtcore", "scikit-learn", "Lead")
    workload = load("numeric-1m")
    X, y = np.ascontiguousarray(workload.X), workload.y.to_numpy()
    tree = dtcore.C45.fit(X[:200_000], y[:200_000])
    peer = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=tree.n_leaves).fit(
        X[:200_000], y[:200_000]
    )
    for rows in (X, X[:1]):
        own, theirs = fastest(
            lambda rows=rows: tree.predict_proba(rows), lambda rows=rows: peer.predict_proba(rows), least=5
        )
        row(f"{len(rows):,}", milliseconds(own), milliseconds(theirs), times(theirs / own))


def start():
    """Whole commands, and reading."""
    heading("Commands, in ms", "What", "Time", "Against", "Its time", "Ratio")

    def report(what, own, against, theirs):
        row(what, milliseconds(own), against, milliseconds(theirs), times(own / theirs))

    importing = command(sys.executable, "-c", "import sklearn.tree")
    own, theirs = fastest(command(DTCORE, "fit", "lenses"), importing, least=6)
    report("`dtcore fit lenses`", own, "importing `sklearn.tree`", theirs)
    with tempfile.TemporaryDirectory() as folder:
        [cold] = fastest(
            command(DTCORE, "fit", "lenses", env=os.environ | {"NUMBA_CACHE_DIR": folder}), budget=0.1
        )
        report("its first run ever", cold, "importing `sklearn.tree`", theirs)
        for name, workload in (("numbers", load("numeric-1m")), ("half text", _tiled(load("mixed"), 5))):
            path = Path(folder, "table.csv")
            write_csv(workload, path)
            own, theirs = fastest(
                lambda path=path: dtcore.read_table(path), lambda path=path: pl.read_csv(path), least=4
            )
            report(f"`read_table`, 1,000,000 x 20, {name}", own, "`polars.read_csv`", theirs)
            script = f"import dtcore, polars; dtcore.C45.fit(polars.read_csv({str(path)!r}), 'target')"
            own, theirs = fastest(
                command(DTCORE, "fit", path, "--recipe", "c45"),
                command(sys.executable, "-c", script),
                least=2,
            )
            report("`dtcore fit` on that file", own, "a script that reads with polars and fits", theirs)


def _tiled(workload, n_copies):
    return Workload(*(pd.concat([part] * n_copies, ignore_index=True) for part in workload[:2]))


def _timed_with_peak(fit):
    def timed():
        began = time.perf_counter()
        return fit().n_nodes, time.perf_counter() - began

    (n_nodes, seconds), peak = with_peak(timed)
    return n_nodes, seconds, peak


def huge():
    """Ten million rows, and how soon Ctrl-C stops their fit."""
    heading(
        "Very large tables", "Rows x 20", "Nodes", "ms", "Against 1,000,000", "Peak MB", "Against the table"
    )
    fitting(dtcore.C45, load("numeric"))()
    durations = []
    for n_rows in (1_000_000, 10_000_000):
        workload = numeric(n_rows)
        n_nodes, seconds, peak = _timed_with_peak(fitting(dtcore.C45, workload))
        durations.append(min(seconds, *fastest(fitting(dtcore.C45, workload))))
        ratio, share = times(durations[-1] / durations[0]), times(peak / workload.X.size / 8)
        row(f"{n_rows:,}", f"{n_nodes:,}", milliseconds(durations[-1]), ratio, megabytes(peak), share)
    heading("Ctrl-C, on 10,000,000 x 20", "Pressed at", "ms until the fit has stopped")
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
    for part in (0.05, 0.25, 0.9):
        began, delay = time.perf_counter(), part * durations[-1]
        timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT))
        timer.start()
        try:
            fitting(dtcore.C45, workload)()
            timer.cancel()
        except KeyboardInterrupt:
            row(f"{part:.0%}", milliseconds(time.perf_counter() - began - delay))


def awkward():
    """Shapes that could exhaust memory, at their usual size and at ten times that."""
    heading("Awkward shapes", "Shape", "Rows", "Nodes", "ms", "Peak MB")

    def five_thousand_categories(n_rows, random):
        return categories_with_gaps(n_rows, random, 5000)

    shapes = {
        "A distinct value in every row": (distinct_values, 100_000),
        "5,000 categories, 30% missing": (five_thousand_categories, 20_000),
        "1,000 classes": (many_classes, 20_000),
    }
    for title, (shape, usual) in shapes.items():
        dtcore.C45.fit(*shape(500, np.random.default_rng(0)))
        for n_rows in (usual, 10 * usual):
            workload = Workload(*shape(n_rows, np.random.default_rng(0)))
            n_nodes, seconds, peak = _timed_with_peak(fitting(dtcore.C45, workload))
            row(title, f"{n_rows:,}", f"{n_nodes:,}", milliseconds(seconds), megabytes(peak))
