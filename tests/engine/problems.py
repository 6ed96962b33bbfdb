"""Generated tables in the naive reference's form, and how to hand them to the engine."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from tests.naive.trees import Attribute, Problem, Row

WEIGHTS = {
    "none": lambda random, size: np.ones(size),
    "whole": lambda random, size: random.integers(0, 5, size).astype(float),
    "heavy": lambda random, size: random.integers(1, 60, size).astype(float),
    "fractional": lambda random, size: random.choice([0.1, 0.3, 0.7, 1.1, 2.5, 4.3], size),
    "normalised": lambda random, size: random.dirichlet(np.full(size, 5.0)),
}
NUMBERS = (
    lambda random, size: random.integers(0, 3, size).astype(float),
    lambda random, size: random.integers(-5, 8, size) / 10,
    lambda random, size: random.normal(size=size).round(2),
    lambda random, size: random.integers(0, 12, size) * 6e-6,
)
KINDS = ("numeric", "categorical", "ordinal")


def problem_from(seed, n_rows, kinds, n_classes=2, missing=0.0, weights="none", noise=0.2):
    """The classes follow a random tree, so that there is something to grow, prune and raise."""
    random, attributes, columns = np.random.default_rng(seed), [], []
    for kind in kinds:
        if attributes and attributes[-1].kind == kind and random.random() < 0.15:  # a tie between columns
            attribute, column = attributes[-1], columns[-1]
        elif kind == "numeric":
            attribute, column = Attribute(kind), NUMBERS[random.integers(len(NUMBERS))](random, n_rows)
        else:
            attribute = Attribute(kind, int(random.choice([2, 2, 3, 3, 4, 5, 8])))
            column = random.choice(
                attribute.n_values, n_rows, p=random.dirichlet(np.ones(attribute.n_values))
            )
        attributes.append(attribute)
        columns.append(column)
    regions, n_regions = np.zeros(n_rows, int), min(3 + n_rows // 4, 1000)
    for step in range(1, n_regions):
        column, inside = columns[random.integers(len(columns))], regions == random.choice(regions)
        regions[inside & (column > random.choice(column[inside]))] = step
    labels = random.integers(n_classes, size=n_regions)[regions]
    labels = np.where(random.random(n_rows) < noise, random.integers(n_classes, size=n_rows), labels)
    columns = [
        np.where(random.random(n_rows) < missing * random.integers(3) / 2, None, column.astype(object))
        for column in columns
    ]
    weight = WEIGHTS[weights](random, n_rows)
    weight[0] = weight[0] or 1
    rows = list(map(Row, zip(*columns, strict=True), labels.tolist(), weight.tolist()))
    return Problem(attributes, n_classes, rows)


def problems(
    kinds=KINDS,
    weights=tuple(WEIGHTS),
    missing=(0.0, 0.15, 0.5),
    sizes=(40, 90, 20, 9, 4, 2, 1),
    most_classes=4,
):
    return st.builds(
        problem_from,
        seed=st.integers(0, 2**32),
        n_rows=st.sampled_from(sizes),
        kinds=st.lists(st.sampled_from(kinds), min_size=1, max_size=6),
        n_classes=st.integers(2, most_classes),
        missing=st.sampled_from(missing),
        weights=st.sampled_from(weights),
        noise=st.sampled_from([0.3, 0.1, 0.7]),
    )


def frame(problem, rows=None):
    columns = {}
    for position, attribute in enumerate(problem.attributes):
        cells = np.array([row.values[position] for row in rows or problem.rows], float)
        if attribute.kind != "numeric":
            names = [f"v{code}" for code in range(attribute.n_values)]
            codes = np.nan_to_num(cells, nan=-1).astype(int)
            cells = pd.Categorical.from_codes(codes, names, ordered=attribute.kind == "ordinal")
        columns[f"x{position}"] = cells
    return pd.DataFrame(columns)


def fit(recipe, problem, **options):
    """For a regression recipe, the labels are taken as numbers."""
    y = [row.label for row in problem.rows]
    if not recipe.is_regression:
        y = pd.Categorical.from_codes(y, [f"c{label}" for label in range(problem.n_classes)])
    weights = np.array([row.weight for row in problem.rows])
    weights_are = "relative" if weights[weights > 0].mean() < 1 else "counts"  # as in `Problem.cleaned`
    return recipe.fit(frame(problem), y, sample_weight=weights, weights_are=weights_are, **options)


def unseen_rows(problem, n_rows=30, missing=0.2):
    """Each column's values mixed anew, with every declared category and some missing."""
    random, columns = np.random.default_rng(0), []
    for position, attribute in enumerate(problem.attributes):
        pool = [*range(attribute.n_values)] or [row.values[position] for row in problem.rows]
        picks = random.integers(len(pool), size=n_rows)
        columns.append([None if random.random() < missing else pool[pick] for pick in picks])
    return [Row(values, 0, 1.0) for values in zip(*columns, strict=True)]
