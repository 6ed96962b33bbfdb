"""`J48` equals what Weka 3.9.7 gave on each public classification set."""

import gzip
import json

import numpy as np
import pytest

import dtcore
from tests.engine.comparing import as_nested, assert_same_nested

SETS = """
adult anneal anneal-orig arrhythmia audiology autos balance-scale bank-marketing breast-cancer breast-w car
cmc colic contact-lenses credit-a credit-g diabetes electricity fars glass heart-c heart-h heart-statlog
hepatitis hypothyroid ionosphere iris kr-vs-kp krk labor letter lymph mushroom nursery primary-tumor segment
shuttle sick sonar soybean spambase splice tic-tac-toe vehicle vote vowel waveform weather-nominal
weather-numeric zoo
"""


def nested(node):
    children = [nested(child) for child in node.get("children", [])]
    return node["counts"], node.get("attr"), node.get("point"), children


@pytest.mark.compiled
@pytest.mark.parametrize("name", SETS.split())
def test_j48_equals_weka(reference, name):
    table = dtcore.read_table(next((reference / "data/classification").glob(f"{name}.arff*")))
    tree, expected = dtcore.J48.fit(table, table.names[-1]), reference / "expected/j48"
    with gzip.open(expected / f"{name}.json.gz") as recorded:
        assert_same_nested(as_nested(tree), nested(json.load(recorded)))
    probabilities = np.loadtxt(expected / f"{name}.proba.gz", delimiter=",")
    np.testing.assert_allclose(tree.predict_proba(table), probabilities, rtol=0, atol=1e-9)
