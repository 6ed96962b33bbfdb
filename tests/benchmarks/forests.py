"""Forests beside scikit-learn's, YDF's and Intel's: python -m tests.benchmarks.forests [SECTION] [--only NAME...]

The section is `speed` unless it is `accuracy`. It needs ydf, scikit-learn-intelex and DTCORE_REFERENCE.
With `--threads 1` it counts processor time.
"""

import argparse
import functools
import logging
import os
import pickle
import time
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import dtcore
from tests.benchmarks.fits import plain_gini
from tests.benchmarks.measuring import heading, mean, milliseconds, row, times
from tests.benchmarks.workloads import ALL, GENERATED, REAL, Workload

MANY_ROWS = 500_000
"""A larger workload gets a fifth of the trees, or the peers would take minutes over it."""


def timed(function, options, budget=1.0):
    """The best seconds of as many runs as fit in the budget, and the last result."""
    clock, seconds = time.process_time if options.threads == 1 else time.perf_counter, []
    while sum(seconds) < budget and len(seconds) < 5:
        start = clock()
        result = function()
        seconds.append(clock() - start)
    return min(seconds), result


def yggdrasil(X, y, n_trees, options):
    import ydf

    ydf.verbose(0)
    logging.getLogger("absl").setLevel(logging.ERROR)
    columns = {f"x{at}": column.copy() for at, column in enumerate(X.T)} | {"y": y.astype(int)}
    learner = ydf.RandomForestLearner(
        label="y", num_trees=n_trees, max_depth=-1, min_examples=1, compute_oob_performances=False,
        winner_take_all=False, num_threads=options.threads,
    )  # fmt: skip
    label = ydf.Column("y", ydf.Semantic.CATEGORICAL, min_vocab_frequency=1)
    return functools.partial(
        learner.train, ydf.create_vertical_dataset(columns, [label], include_all_columns=True)
    )


def intel(X, y, n_trees, options):
    from sklearnex.ensemble import RandomForestClassifier

    filled = np.nan_to_num(X, nan=np.nanmin(X) - 1)  # or it would hand over to scikit-learn
    return lambda: RandomForestClassifier(n_trees, n_jobs=options.threads, random_state=0).fit(filled, y)


def speed(options):
    """Each forest learns from 80% of the rows, and predicts the others. The peers' data is encoded beforehand."""
    peers = ("scikit-learn", "YDF", "Intel")
    others = ("NumPy Gini", "Prediction", "Memory", "Accuracy, and scikit-learn's")
    heading("Forests: ms, and leads", "Workload", "Trees", "dtcore", *peers, *others)
    leads = []
    for name in options.only or REAL | GENERATED:
        workload = ALL[name]()
        n_trees = options.trees // 5 if len(workload.y) > MANY_ROWS else options.trees
        held, (X, y) = np.arange(len(workload.y)) % 5 == 0, workload.encoded()
        own, rows, cells = Workload(workload.X[~held], workload.y[~held]), workload.X[held], X[held]
        fits = [
            functools.partial(dtcore.Forest(recipe, n_trees).fit, own.X, own.y, n_jobs=options.threads)
            for recipe in (None, plain_gini)
        ]
        for recipe in (None, plain_gini):
            dtcore.Forest(recipe, 2).fit(own.X[:3000], own.y[:3000]).predict(rows[:9])  # loads the kernels
        peer = RandomForestClassifier(n_trees, n_jobs=options.threads, random_state=0)
        (seconds, forest), (in_numpy, _) = (timed(fit, options) for fit in fits)
        theirs = [timed(functools.partial(peer.fit, X[~held], y[~held]), options)[0]]
        theirs += (
            timed(make(X[~held], y[~held], n_trees, options), options)[0] for make in (yggdrasil, intel)
        )
        predicting, predicted = timed(
            functools.partial(forest.predict, rows, n_jobs=options.threads), options
        )
        their_predicting, their_predicted = timed(functools.partial(peer.predict, cells), options)
        leads.append(
            [other / seconds for other in theirs] + [theirs[0] / in_numpy, their_predicting / predicting]
        )
        leads[-1].append(len(pickle.dumps(peer)) / len(pickle.dumps(forest)))
        right = np.mean(predicted == workload.y[held].to_numpy()), np.mean(their_predicted == y[held])
        row(name, n_trees, milliseconds(seconds), *map(times, leads[-1]), "{:.2%}, {:.2%}".format(*right))
    row("geometric mean", "", "", *map(mean, zip(*leads, strict=True)), "")


def accuracy(options):
    """Cross-validation on the public sets. scikit-learn gets categories one-hot."""
    for task, peer, metric in (
        ("classification", RandomForestClassifier, "accuracy"),
        ("regression", RandomForestRegressor, "r2"),
    ):
        paths = sorted(Path(os.environ["DTCORE_REFERENCE"], "data", task).iterdir())
        paths = [path for path in paths if not options.only or path.name.split(".")[0] in options.only]
        recipe = dtcore.Forest.default_recipe(task)
        contestants = {
            "dtcore": dtcore.Forest(recipe, options.trees),
            "exact": dtcore.Forest(recipe, options.trees, exact=True),
            "scikit-learn": peer(options.trees),
        }
        heading(f"{metric}, {options.folds} folds", "Set", *contestants)
        scores = []
        for path in paths:
            result = dtcore.compare(
                contestants,
                path,
                folds=options.folds,
                metrics=metric,
                n_jobs=options.threads,
                cache=options.cache,
            )
            scores.append(result.scores()[0].mean(axis=(1, 2)))
            row(path.name.split(".")[0], *(f"{score:.2%}" for score in scores[-1]))
        if scores:
            row("mean", *(f"{score:.2%}" for score in np.mean(scores, axis=0)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", nargs="?", default="speed", choices=("speed", "accuracy"))
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--cache", help="a folder that keeps the folds of `accuracy`")
    for flag, default in (("--threads", 2), ("--trees", 100), ("--folds", 5)):
        parser.add_argument(flag, type=int, default=default)
    given = parser.parse_args()
    {"speed": speed, "accuracy": accuracy}[given.section](given)
