"""Runs the rule sets of R's C50, with its defaults."""

import contextlib
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.peers.rpart import as_numbers


@contextlib.contextmanager
def _run(X, y, folds, job):
    frame = pd.concat([X, y], axis=1)
    names = [f"{'c' if kind == 'category' else 'n'}{at}" for at, kind in enumerate(frame.dtypes)]
    rows = pd.DataFrame(as_numbers(frame), columns=names).assign(fold=folds)
    with tempfile.TemporaryDirectory() as folder:
        rows.to_csv(Path(folder, "rows.csv"), index=False, na_rep="NA")
        subprocess.run(["Rscript", Path(__file__).with_suffix(".R"), folder, job], check=True)
        yield Path(folder)


def cross_validate(X, y, folds):
    """Each row's class when its fold is held out, and each fold's number of rules."""
    with _run(X, y, folds, "folds") as folder:
        return np.loadtxt(folder / "predicted.txt", int), np.loadtxt(folder / "sizes.txt")


def seconds(X, y):
    """The processor's time for a fit, less that of a run which only reads the rows."""
    with _run(X, y, 0, "time") as folder:
        return float((folder / "seconds.txt").read_text())
