"""Prints the figures of docs/rule-sets.md: `python -m tests.benchmarks.rules [quality|others|speed]`.

Times are CPU seconds on one thread. It needs R with C50.
"""

import functools
import os
import statistics
import sys
from pathlib import Path

import numpy as np
from sklearn import datasets

import dtcore
from tests.benchmarks import workloads
from tests.benchmarks.measuring import heading, mean, milliseconds, row, times
from tests.benchmarks.statistical import timed
from tests.peers import c50

N_FOLDS = 5
FEW_ROWS, REPEATS = 2500, 3
"""A smaller table's folds are dealt several times."""


def _deal(codes, seed):
    order = np.random.default_rng(seed).permutation(len(codes))
    folds = np.empty(len(codes), int)
    folds[order[np.argsort(codes[order], kind="stable")]] = np.arange(len(codes)) % N_FOLDS
    return folds


def _cross_validate(X, y, seed):
    """Our accuracy and C50's, and then the mean number of rules of each. Neither counts its default."""
    codes = y.cat.codes.to_numpy()
    folds, predicted, sizes = _deal(codes, seed), np.empty_like(codes), []
    for held in folds == np.arange(N_FOLDS)[:, None]:
        rules = dtcore.Rules().fit(X[~held], y[~held])
        predicted[held] = y.cat.categories.get_indexer(rules.predict(X[held]))
        sizes.append(len(rules))
    theirs, their_sizes = c50.cross_validate(X, y, folds)
    return np.mean(predicted == codes), np.mean(theirs == codes), np.mean(sizes), np.mean(their_sizes)


def _quality_row(name, ours, theirs, size, their_size):
    row(
        name,
        f"{ours:.2%}",
        f"{theirs:.2%}",
        f"{size:.1f}",
        f"{their_size:.1f}",
        f"{size / max(their_size, 1):.2f}",
    )


def quality():
    data = Path(os.environ["DTCORE_REFERENCE"], "data", "classification")
    names = sorted(path.name.partition(".")[0] for path in data.iterdir())
    _compare(
        "The tables that the constants were chosen on",
        ((name, *workloads.public(name)[:2]) for name in names),
    )


def others():
    """No price was chosen on these."""
    paths = sorted(Path(os.environ["DTCORE_REFERENCE"], "data", "scoring").iterdir())
    tables = [(path.stem, *workloads.from_file(path)[:2]) for path in paths]
    for name in ("breast_cancer", "digits", "wine"):
        tables.append((name, *getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)))
    _compare("Other tables", ((name, X, y.astype("category")) for name, X, y in tables))


def _compare(title, tables):
    heading(title, "Table", "Accuracy", "C50's", "Rules", "C50's", "Ratio")
    found = []
    for name, X, y in tables:
        seeds = range(REPEATS if len(y) < FEW_ROWS else 1)
        found.append(np.mean([_cross_validate(X, y, seed) for seed in seeds], axis=0))
        _quality_row(name, *found[-1])
    accuracies, sizes = np.split(np.transpose(found), 2)
    sizes_in_mean = map(statistics.geometric_mean, np.maximum(sizes, 1))
    _quality_row("Mean, with sizes in geometric mean", *accuracies.mean(axis=1), *sizes_in_mean)
    _quality_row("Mean", *accuracies.mean(axis=1), *sizes.mean(axis=1))


def speed():
    heading("Time to make the rules", "Table", "Rules", "dtcore, ms", "C50, ms", "Ratio")
    ratios = []
    for name, make in workloads.REAL.items():
        X, y, _ = make()
        rules, ours = timed(functools.partial(dtcore.Rules().fit, X, y, n_jobs=1), 3)
        theirs = c50.seconds(X, y)
        ratios.append(theirs / ours)
        row(name, len(rules), milliseconds(ours), milliseconds(theirs), times(ratios[-1]))
    row("Geometric mean", "", "", "", mean(ratios))


if __name__ == "__main__":
    for section in sys.argv[1:] or ("quality", "others", "speed"):
        {"quality": quality, "others": others, "speed": speed}[section]()
