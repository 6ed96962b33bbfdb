"""The tables that the benchmark times: public sets, generated ones, and awkward shapes."""

import functools
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification, make_friedman1

import dtcore


class Workload(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    weights: np.ndarray | None = None

    def encoded(self):
        """What the peers start from: float32, with categories as codes."""
        columns = [
            column.cat.codes.where(column.notna()) if column.dtype == "category" else column
            for _, column in self.X.items()
        ]
        y = self.y.cat.codes if self.y.dtype == "category" else self.y
        return np.column_stack(columns).astype(np.float32), y.to_numpy()


def public(name, folder="classification"):
    reference = os.environ.get("DTCORE_REFERENCE")
    if not reference:
        raise SystemExit("Set DTCORE_REFERENCE to the folder that holds data/.")
    return from_file(next(Path(reference, "data", folder).glob(f"{name}.arff*")))


def from_file(path):
    table = dtcore.read_table(path)
    frame = pd.DataFrame(
        {
            column.name: cells
            if column.kind == "numeric"
            else pd.Categorical.from_codes(cells, column.categories)
            for column, cells in zip(table.columns, table.cells, strict=True)
        }
    )
    return Workload(frame.iloc[:, :-1].copy(), frame.iloc[:, -1])


def _frame(X):
    return pd.DataFrame(X, columns=[f"x{position}" for position in range(X.shape[1])])


def numeric(n_rows=200_000, n_columns=20, n_classes=2, seed=0):
    X, y = make_classification(
        n_rows, n_columns, n_informative=10, flip_y=0.05, n_classes=n_classes, random_state=seed
    )
    return Workload(_frame(X.round(4)), pd.Series(y))


def _categories(column, n_categories, random):
    codes = random.permutation(n_categories)[pd.qcut(column, n_categories, labels=False, duplicates="drop")]
    return pd.Categorical.from_codes(codes, [f"v{code}" for code in range(n_categories)])


def _with_missing(workload, share, random):
    return workload._replace(X=workload.X.mask(random.random(workload.X.shape) < share))


def mixed(n_rows=200_000):
    workload, random = numeric(n_rows, n_classes=3), np.random.default_rng(0)
    for name in workload.X.columns[::2]:
        workload.X[name] = _categories(workload.X[name], int(random.integers(3, 31)), random)
    return _with_missing(workload, 0.05, random)


def reshaped(change, n_rows=100_000):
    workload = numeric(n_rows, seed=1)
    return workload._replace(X=change(workload.X))


def many_categories(n_rows=100_000):
    workload, random = numeric(n_rows, seed=2), np.random.default_rng(2)
    for name in workload.X.columns[:4]:
        workload.X[name] = _categories(workload.X[name], 3000, random)
    return workload


def deep(n_rows=20_000):
    """Stripes that can only be peeled off one at a time."""
    X = np.random.default_rng(3).normal(size=(n_rows, 5)).round(4)
    X[:, 0] = np.arange(n_rows)
    return Workload(_frame(X), pd.Series(np.arange(n_rows) // 40 % 2))


def friedman(n_rows=200_000):
    X, y = make_friedman1(n_rows, 20, noise=1.0, random_state=0)
    return Workload(_frame(X.round(4)), pd.Series(y))


def _public(*names):
    return {name: functools.partial(public, name) for name in names}


SMALL = _public("iris", "soybean", "credit-g", "hypothyroid", "spambase")
REAL = _public("letter", "bank-marketing", "electricity", "adult", "shuttle", "fars")
GENERATED = {
    "wide": lambda: numeric(5000, 1000),
    "numeric": numeric,
    "numeric-7": lambda: numeric(n_classes=7),
    "mixed": mixed,
    "numeric-1m": lambda: numeric(1_000_000),
}
SHAPES = {
    "100-classes": lambda: numeric(50_000, n_classes=100, seed=1),
    "heavy-ties": lambda: reshaped(lambda X: X.round(0)),
    "mostly-zeros": lambda: reshaped(lambda X: X.where(X.abs() > X.abs().quantile(0.9), 0.0)),
    "30%-missing": lambda: _with_missing(numeric(50_000, seed=1), 0.3, np.random.default_rng(1)),
    "3000-categories": many_categories,
    "weighted": lambda: numeric(100_000, seed=1)._replace(
        weights=np.random.default_rng(1).uniform(0.5, 2, 100_000)
    ),
    "deep": deep,
}
REGRESSION = {
    "cal-housing": lambda: public("cal-housing", "regression"),
    "friedman": friedman,
}
ALL = SMALL | REAL | GENERATED | SHAPES | REGRESSION
