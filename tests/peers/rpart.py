"""Runs R's rpart, and reads its tree back."""

import csv
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

NO_SIDE = -1


class Rule(NamedTuple):
    """A test or a surrogate: its column, and each row's side (0, 1 or NO_SIDE)."""

    column: int
    side: np.ndarray

    def flipped(self):
        return Rule(self.column, np.where(self.side == NO_SIDE, NO_SIDE, 1 - self.side))


class Split(NamedTuple):
    rows: np.ndarray
    rules: list[Rule]
    """The node's test, then its surrogates."""
    went: np.ndarray
    """The side that each row took in the end."""


def as_numbers(frame):
    """[row, column], with categories as codes and NaN for missing."""
    columns = [c.cat.codes.where(c.notna()) if c.dtype == "category" else c for _, c in frame.items()]
    return np.column_stack(columns).astype(float)


def grow(X, y, folder, min_split, min_branch):
    """The splits of rpart's tree by their numbers, where node n has the children 2n and 2n + 1."""
    frame = pd.concat([X, y], axis=1)
    names = [f"{'c' if kind == 'category' else 'n'}{at}" for at, kind in enumerate(frame.dtypes)]
    cells = as_numbers(frame)
    pd.DataFrame(cells, columns=names).to_csv(folder / "rows.csv", index=False, na_rep="NA")
    script = Path(__file__).with_suffix(".R")
    subprocess.run(["Rscript", script, folder, str(min_split), str(min_branch)], check=True)
    where = np.loadtxt(folder / "where.txt", dtype=np.int64)
    depth, splits = np.frexp(where)[1], {}
    for test in csv.DictReader((folder / "tests.csv").read_text().splitlines()):
        node, column = int(test["node"]), int(test["column"][1:])
        if node not in splits:
            below = depth - node.bit_length()
            rows = ((below >= 0) & (where >> below.clip(0) == node)).nonzero()[0]
            went = np.where(below[rows] > 0, where[rows] >> (below[rows] - 1).clip(0) & 1, NO_SIDE)
            splits[node] = Split(rows, [], went)
        splits[node].rules.append(Rule(column, _sides(test, cells[splits[node].rows, column])))
    return splits


def _sides(test, values):
    if test["sides"]:
        sides = np.array([{"L": 0, "R": 1, "-": NO_SIDE}[letter] for letter in test["sides"]])
        side = sides[np.nan_to_num(values).astype(int)]
    else:
        side = (values < float(test["cut"])) == (test["ncat"] == "1")
    return np.where(np.isnan(values), NO_SIDE, side)
