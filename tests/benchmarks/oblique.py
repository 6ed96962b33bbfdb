"""Prints the figures of docs/oblique.md: `python -m tests.benchmarks.oblique [accuracy|numbers|speed|memory]`.

Times are CPU seconds on one thread. It needs DTCORE_REFERENCE, and the PyPI package obliquetree.
"""

import functools
import statistics
import sys

import numpy as np
from sklearn.model_selection import KFold, StratifiedKFold

import dtcore
from tests.benchmarks import statistical, workloads
from tests.benchmarks.measuring import heading, row, times
from tests.benchmarks.statistical import N_ROWS, timed

ALL_NUMERIC = (
    *("balance-scale", "breast-w", "diabetes", "electricity", "glass", "heart-statlog", "ionosphere", "iris"),
    *("letter", "segment", "shuttle", "sonar", "spambase", "vehicle", "waveform"),
)


def cross_validated(recipe, X, y, seed=0):
    """Over five folds: the accuracy or R², in percent, the nodes, and the columns in a test."""
    found, is_classes = [], y.dtype == "category"
    for train, test in (StratifiedKFold if is_classes else KFold)(5, shuffle=True, random_state=seed).split(
        X, y
    ):
        tree, truth = recipe.fit(X.iloc[train], y.iloc[train], n_jobs=1), y.to_numpy()[test]
        predicted = tree.predict(X.iloc[test])
        score = (
            np.mean(predicted == truth) if is_classes else 1 - np.mean((predicted - truth) ** 2) / truth.var()
        )
        terms = [len(node.test.terms) or 1 for node in tree.nodes() if node.test]
        found.append((100 * score, tree.n_nodes, np.mean(terms or [1])))
    return np.mean(found, axis=0)


def _compare(base, names, folder, seed):
    heading(f"Sets for {folder}, seed {seed}", "Set", "Plain, %", "Gain", "Plain nodes", "Nodes", "Terms")
    gains, sizes = [], []
    for name in names:
        X, y, _ = workloads.public(name, folder)
        plain, slanted = (cross_validated(recipe, X, y, seed) for recipe in (base, base.add("oblique")))
        gains.append(slanted[0] - plain[0])
        sizes.append(slanted[1] / plain[1])
        nodes = f"{plain[1]:.0f}", f"{slanted[1]:.0f}"
        row(name, f"{plain[0]:.1f}", f"{gains[-1]:+.1f}", *nodes, f"{slanted[2]:.1f}")
    row(
        "**Mean**", "", f"**{np.mean(gains):+.2f}**", "", f"**{times(statistics.geometric_mean(sizes))}**", ""
    )


def accuracy():
    for seed in range(3):
        _compare(dtcore.AUTO, ALL_NUMERIC, "classification", seed)


def numbers():
    _compare(dtcore.AUTO_REGRESSION, ["abalone", "auto-mpg", "cal-housing"], "regression", 0)


def speed():
    """Both grow to one depth, unpruned, with two columns in a test. That is the peer's default."""
    import obliquetree

    heading("Speed", "Target", "Recipe", "Seconds", "Ratio", "Held-out accuracy or R², %")
    for name, make in {"Classes": workloads.numeric, "Numbers": workloads.friedman}.items():
        frame, target, _ = make(N_ROWS + 20_000)
        (X, new), (y, truth) = (np.split(one.to_numpy(copy=True), [N_ROWS]) for one in (frame, target))
        is_classes = name == "Classes"
        peer = (obliquetree.Classifier if is_classes else obliquetree.Regressor)(max_depth=10, random_state=0)
        base = dtcore.AUTO if is_classes else dtcore.AUTO_REGRESSION
        fits = {"obliquetree": functools.partial(peer.fit, X, y)}
        for part in ("oblique(terms=2, folds=0)", "oblique(folds=0)"):
            recipe = base.replace(pruning=[part])
            fits[f"{part}, unpruned"] = functools.partial(recipe.fit, X, y, max_depth=10, n_jobs=1)
        fits["AUTO with oblique, whole"] = functools.partial(base.add("oblique").fit, X, y, n_jobs=1)
        fits["AUTO"], seconds = functools.partial(base.fit, X, y, n_jobs=1), []
        for label, fit in fits.items():
            model, own = timed(fit, 2 if seconds else 1)
            predicted = (model if seconds else peer).predict(new)
            seconds.append(own)
            score = (
                np.mean(predicted == truth)
                if is_classes
                else 1 - np.mean((predicted - truth) ** 2) / truth.var()
            )
            row(name, label, f"{own:.2f}", times(seconds[0] / own), f"{100 * score:.1f}")


def memory():
    statistical.memory(oblique=dtcore.AUTO.add("oblique"))


if __name__ == "__main__":
    sections = {section.__name__: section for section in (accuracy, numbers, speed, memory)}
    for name in sys.argv[1:] or sections:
        sections[name]()
