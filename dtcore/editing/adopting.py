"""Start from a tree that exists: its recipe, its options, and some rows in the terms of its columns."""

from typing import Any

import attrs
import numpy as np

from dtcore.comparing.problem import Problem
from dtcore.data import Column, Dataset, Table, encode_target
from dtcore.data.encoding import find_in
from dtcore.data.matching import NO_MATCH
from dtcore.data.phrases import first_few
from dtcore.data.values import Coded
from dtcore.errors import DataError, RecipeError
from dtcore.judging.answers import target_names
from dtcore.recipes import Recipe
from dtcore.tree import Tree


def recipe_of(tree: Tree) -> Recipe:
    try:
        return Recipe(**tree.recipe)
    except (RecipeError, TypeError) as error:
        reason = f" {error}" if isinstance(error, RecipeError) else ""
        raise RecipeError(
            f"The tree's own recipe cannot be used here, so give one as recipe=.{reason}"
        ) from None


def steering_of(tree: Tree, given: dict[str, Any]) -> dict[str, Any]:
    """The class weights and the costs that the tree has kept, unless others are given."""
    weights = tree.class_weights
    if weights is None and tree.adjustment == "reweighted" and "class_weight" not in given:
        raise DataError(
            "The tree was fitted with class weights that its file lacks. Give them as class_weight=."
        )
    return {
        "class_weight": weights if weights is not None and np.ptp(weights) else None,
        "costs": tree.costs,
    } | given


def rows_for(tree: Tree, X: Any, y: Any, **options: Any) -> Dataset:
    """The rows, with the tree's columns and classes. A column gains the categories that are new to it."""
    names = target_names(tree)
    y = (names[0] if len(names) == 1 else list(names)) if y is None else y
    problem = Problem.of(X, y, "classification" if tree.classes else "regression", **options)
    dataset, given = problem.dataset, find_in(X, tree.columns)
    kept = set(dataset.table.names)
    for column, (name, _) in zip(tree.columns, given, strict=True):
        if name not in kept and column.name not in kept:
            raise DataError(
                f"The tree has the column {column.name!r}, so it cannot be left out or put to another use."
            )
    columns = [_widened(column, values) for column, (_, values) in zip(tree.columns, given, strict=True)]
    encoded = attrs.evolve(tree, columns=tuple(columns))._encoded(X)
    columns = [attrs.evolve(column, bits=encoded.narrow.get(at, 64)) for at, column in enumerate(columns)]
    table = Table.of_cells(tuple(columns), encoded.cells[problem.positions])
    if len(dataset.target_names or [0]) != len(names):
        raise DataError(f"The tree predicts {len(names)} of the table's columns, and y has another number.")
    named = frozenset(table.names)  # so that none is taken for an identifier now
    dataset = attrs.evolve(dataset, table=table, named=named, left_out=dict(tree.left_out))
    return attrs.evolve(
        dataset, target=tree.target, y=_in_order_of(tree, dataset), target_names=names * (len(names) > 1)
    )


def _widened(column: Column, values: Any) -> Column:
    if column.kind != "categorical":
        return column
    new = (one for one in values.coded().without_unused().categories if column.matcher.find(one) == NO_MATCH)
    return attrs.evolve(column, categories=(*column.categories, *new))


def _in_order_of(tree: Tree, dataset: Dataset) -> Any:
    """The target's cells, by the tree's classes or in the order of its targets."""
    if not tree.classes:
        names, given = target_names(tree), dataset.target_names
        return dataset.y[:, list(map(given.index, names))] if set(given) == set(names) else dataset.y
    codes = encode_target(Coded(dataset.y, dataset.target.categories), tree.target)
    if (codes < 0).any():
        new = first_few(repr(dataset.target.categories[code]) for code in np.unique(dataset.y[codes < 0]))
        raise DataError(f"The tree has no class {new}. Leave out those rows, or start from a recipe.")
    return codes
