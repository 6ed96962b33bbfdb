"""The built-in recipes keep their trees on the public sets. J48 is held to Weka's own, in tests/peers.

To record them afresh, after a change that is meant to alter a tree: python -m tests.engine.test_recorded_trees
"""

import hashlib
import os
from pathlib import Path

import numpy as np
import pytest

import dtcore

RECORD = Path(__file__).with_name("recorded_trees.tsv")
FOLDERS = {
    "classification": ("ID3", "C45", "CART"),
    "scoring": ("ID3", "C45", "J48", "CART"),
    "regression": ("CART_REGRESSION",),
    "quantities": ("CART_REGRESSION",),
}


def summary(tree):
    """Its number of nodes, and a digest of its tests and counts."""
    structure = tree.structure.packed()
    names = np.array([*(column.name for column in tree.columns), ""])[structure.tests["column"]]
    own_groups = structure.groups[: structure.tests["n_values"].sum()]
    parts = (
        names,
        structure.tests["threshold"],
        structure.links["n_children"],
        own_groups,
        structure.counts.round(4),
    )
    return (
        f"{tree.n_nodes}:{hashlib.sha256(repr([part.tolist() for part in parts]).encode()).hexdigest()[:12]}"
    )


def line_of(data, name):
    table = dtcore.read_table(data / name)
    trees = (
        f"{recipe}={summary(getattr(dtcore, recipe).fit(table, -1))}"
        for recipe in FOLDERS[name.split("/")[0]]
    )
    return "\t".join([name, *trees])


@pytest.mark.compiled
@pytest.mark.parametrize("line", RECORD.read_text("utf-8").splitlines(), ids=lambda line: line.split()[0])
def test_the_trees_are_those_on_record(reference, line):
    assert line_of(reference / "data", line.split()[0]) == line


if __name__ == "__main__":
    data = Path(os.environ["DTCORE_REFERENCE"], "data")
    names = [f"{folder}/{path.name}" for folder in FOLDERS for path in sorted((data / folder).iterdir())]
    RECORD.write_text("".join(f"{line_of(data, name)}\n" for name in names), "utf-8")
