"""A fit by the cluster's code, with its tasks run at once in this process, and tables to try it on."""

import itertools

import numpy as np
import pandas as pd

from dtcore.cluster.fit import fit_loaded
from dtcore.cluster.loading import load
from dtcore.cluster.partitions import Reading
from dtcore.cluster.workers import Workers

ROWS_OF_A_TASK = 160
"""Times this many bytes, a block has that many rows, and a worker finishes a node of somewhat fewer."""


def loaded(frames, y="y", block_rows=40, **reading):
    names = [f"partition {at}" for at in range(len(frames))]
    return load(Workers(ROWS_OF_A_TASK * block_rows), frames, names, Reading(y=y, **reading))


def fit_apart(recipe, frames, y="y", block_rows=40, *, class_weight=None, costs=None, seed=0, **reading):
    table = loaded(frames, y, block_rows, task=recipe.task, **reading)
    return fit_loaded(recipe, table, class_weight=class_weight, costs=costs, seed=seed)


def partitioned(frame, seed, n_partitions=4):
    """In another order, at random places, and with an empty partition."""
    random = np.random.default_rng(seed)
    frame = frame.iloc[random.permutation(len(frame))]
    edges = np.sort([0, 0, len(frame), *random.integers(len(frame), size=n_partitions - 1)])
    return [frame.iloc[start:stop] for start, stop in itertools.pairwise(edges)]


def messy(seed, n_rows=300, *, task="classification", missing=0.1, weights=None):
    """Numbers with and without ties, few and many categories, a level, and copies of rows."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "size": random.normal(size=n_rows),
            "count": random.poisson(2, n_rows).astype(float),
            "colour": random.choice(["red", "green", "blue"], n_rows, p=[0.6, 0.3, 0.1]),
            "town": np.char.add("t", random.zipf(1.6, n_rows).clip(max=14).astype(str)),
            "grade": pd.Categorical(random.choice(list("LMH"), n_rows), list("LMH"), ordered=True),
        }
    )
    signal = frame["size"] * np.where(frame["colour"] == "red", 1, -0.5) + 0.4 * frame["count"]
    signal += (frame["grade"] == "H") + frame["town"].isin(["t2", "t5"]) + random.normal(0, 0.7, n_rows)
    frame = frame.mask(random.random(frame.shape) < missing)
    frame["y"] = (
        signal.round(2) if task == "regression" else np.array(list("abc"))[np.digitize(signal, [1, 2])]
    )
    if weights:
        frame["w"] = random.integers(0, 5, n_rows) if weights == "counts" else random.lognormal(size=n_rows)
    return frame.iloc[[*range(n_rows), *[0] * 12, 1, 1, 2]].reset_index(drop=True)
