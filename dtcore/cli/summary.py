"""What a table, a recipe or a tree holds, as the commands say it before they start."""

import textwrap
from typing import Any

import numpy as np

from dtcore.cli.tables import Training, say_notes, shown
from dtcore.cli.terminal import say
from dtcore.comparing.aligned import aligned
from dtcore.data import Column, Dataset
from dtcore.data.phrases import count_text, first_few
from dtcore.errors import DataError
from dtcore.export.wording import value_text, visible
from dtcore.tree import Tree

_COLUMNS_LISTED = 40
"""A wider table is summed up by kind, or its columns would push all else off the screen."""
_VALUES_LISTED = 6
_FEW_CLASSES, _MANY_CLASSES = 10, 50
"""Whole numbers with more values than the first may be a quantity. Past the second, with gaps, they are."""


def check_target(training: Training, *, by_default: bool, way_out: str = "--recipe cart_regression") -> None:
    """Refuse to classify a quantity, in the command line's own words."""
    table, name = training.table, training.target
    column, cells = table.column(name), table.cells[table.position(name)]
    if column.kind != "numeric" or column.time or name in training.options["ordinal"]:
        return
    distinct = np.unique(cells[~np.isnan(cells)])
    advice = f"To predict a number, give {way_out}"
    is_spread = len(distinct) > _MANY_CLASSES and distinct[-1] - distinct[0] > 2 * len(distinct)
    if (distinct != np.rint(distinct)).any() or (is_spread and by_default):
        raise DataError(
            f"The target {name!r} is continuous, and this recipe classifies. {advice}.\n"
            f"Or name another column with --target, or make its values classes with --categorical {name}."
        )
    if len(distinct) > _FEW_CLASSES:
        say(f"The target {name!r} has {len(distinct):,} numbers, each taken as a class. {advice}.")


def say_briefly(path: str, training: Training) -> None:
    say(f"{shown(path)}: {count_text(len(training.table), 'row')}, target {training.target!r}")
    say_notes(training.table)


def say_summary(path: str, training: Training, dataset: Dataset) -> None:
    table = dataset.table
    say(
        f"{shown(path)}: {count_text(len(training.table), 'row')}, {count_text(len(table.columns) + 1, 'column')}"
    )
    say_notes(training.table)
    if dropped := len(training.table) - len(dataset):
        lack = "no target" if training.options["sample_weight"] is None else "no target or no weight"
        say(f"  Left out {count_text(dropped, 'row')} with {lack}.")
    missing = table.missing_counts()
    rows = [[value_text(c.name), _kind(c), f"{missing[c.name]:,}", _values(c)] for c in table.columns]
    if len(rows) > _COLUMNS_LISTED:
        rest, rows = table.columns[_COLUMNS_LISTED:], rows[:_COLUMNS_LISTED]
        for kind in dict.fromkeys(map(_kind, rest)):
            counts = [missing[column.name] for column in rest if _kind(column) == kind]
            rows.append([f"... {len(counts):,} more", kind, f"{sum(counts):,}", ""])
    target = dataset.target
    rows.append([value_text(target.name), "target", "", _values(target) or "numbers"])
    lines = aligned([["column", "kind", "missing", "values"], *rows], left=(0, 1, 3))
    say(textwrap.indent(lines, "  "))
    if ticks := [c.name for c in table.columns if len(c.categories) == 1 and missing[c.name]]:
        say(
            f"  {first_few(map(value_text, ticks))}: one value, and otherwise missing. If a blank means no, "
            "give --missing own_branch, which can test that."
        )


def _kind(column: Column) -> str:
    return column.time or column.kind


def _values(column: Column) -> str:
    texts = [value_text(value) for value in column.categories[:_VALUES_LISTED]]
    texts = [text if len(text) <= 24 else text[:21] + "..." for text in texts]
    more = [f"... ({len(column.categories):,} in all)"] if len(column.categories) > len(texts) else []
    return (" < " if column.kind == "ordinal" else ", ").join([*texts, *more])


def size_text(tree: Tree) -> str:
    return f"{count_text(tree.n_nodes, 'node')}, {count_text(tree.n_leaves, 'leaf', 'leaves')}, depth {tree.depth:,}"


def say_recipe(recipe: dict[str, Any]) -> None:
    """From the form that a tree keeps."""
    slots = {slot: text for slot, text in recipe.items() if slot != "name" and (text or slot != "extras")}
    say(visible(f"Recipe: {recipe.get('name') or 'custom'}"))
    rows = [
        [slot, ", ".join(map(str, text)) or "none" if isinstance(text, list) else str(text)]
        for slot, text in slots.items()
    ]
    say(textwrap.indent(aligned(rows, left=(0, 1)), "  "))


def say_model(path: str, tree: Tree) -> None:
    say(f"{path}: a tree for {value_text(tree.target.name)} with {size_text(tree)}")
    say_recipe(tree.recipe)
