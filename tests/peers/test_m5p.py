"""`M5` against Weka's M5P, on the same folds of the public sets. With `-s`, it prints the table of docs/families.md."""

import numpy as np
import pytest

import dtcore
from tests.peers import m5p
from tests.peers.quantities import FILES, read

pytestmark = pytest.mark.peer

N_FOLDS, FIRST_SEED = 10, 100
NEAR = 1.02
"""On a small set, the deal of the folds alone moves a ratio by about this much."""
BEHIND = {"regression/auto-mpg.arff": 1.035, "regression/servo.arff": 1.035, "quantities/hitters.csv": 1.025}
"""The three smallest sets, where M5P is ahead. They must fall no further behind than the docs say."""


def errors(table, target, peer):
    """`[(M5, M5P), (root mean square, mean absolute)]`. A small set is dealt several times."""
    found = []
    for repeat in range(10 if len(table) < 1000 else 1):
        fold = np.random.default_rng(FIRST_SEED + repeat).permutation(len(table)) % N_FOLDS
        for train, test in ((fold != one, fold == one) for one in range(N_FOLDS)):
            own = dtcore.M5.fit(table.take(train), target).predict(table.take(test))
            found.append([own, peer(table, train, test).predictions] - table.cells[-1][test])
    found = np.hstack(found)
    return np.column_stack([np.sqrt((found**2).mean(axis=1)), abs(found).mean(axis=1)])


def test_the_mean_error_is_no_higher(reference, tmp_path):
    ratios = {}
    with m5p.running(tmp_path) as peer:
        for file in FILES:
            own, theirs = errors(*read(reference, file), peer)
            ratios[file] = own / theirs
            print(f"| {file} | {ratios[file][0]:.3f} | {ratios[file][1]:.3f} |")
    # The median too, since M5P's wild predictions on one set would carry the mean alone.
    assert np.mean([*ratios.values()], axis=0).max() <= 1
    assert np.median([*ratios.values()], axis=0).max() <= 1
    assert {file: pair for file, pair in ratios.items() if pair.max() > BEHIND.get(file, NEAR)} == {}
