"""Runs ctree of R's partykit, and reads its tree back."""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

from tests.peers.divisions import Division
from tests.peers.rpart import as_numbers


def grow(X, y, folder):
    """The division at each of its nodes, and the CPU seconds of the fit."""
    frame = pd.concat([X, y], axis=1)
    letters = ["n" if kind != "category" else "o" if kind.ordered else "c" for kind in frame.dtypes]
    names = [f"{letter}{at}" for at, letter in enumerate(letters)]
    pd.DataFrame(as_numbers(frame), columns=names).to_csv(folder / "rows.csv", index=False, na_rep="NA")
    subprocess.run(["Rscript", Path(__file__).with_suffix(".R"), folder], check=True)
    nodes = [line.split() for line in (folder / "nodes.txt").read_text().splitlines()]
    where, divisions, waiting = np.loadtxt(folder / "where.txt", int), [], [(1, np.arange(len(y)))]
    for number, rows in waiting:
        name, second = nodes[number - 1][0], int(nodes[number - 1][1])
        goes_right = (where[rows] >= second) & (name != "leaf")
        divisions.append(Division(rows, None if name == "leaf" else int(name[1:]), goes_right.astype(int)))
        if name != "leaf":
            waiting += [(number + 1, rows[~goes_right]), (second, rows[goes_right])]
    return divisions, float((folder / "seconds.txt").read_text())
