"""What a table, a recipe or a tree holds, as the commands say it before they start."""

import textwrap
from collections.abc import Mapping
from typing import Any

from dtcore.cli.tables import Training, say_notes, shown
from dtcore.cli.terminal import say
from dtcore.comparing.aligned import aligned
from dtcore.data import Column, Dataset
from dtcore.data.phrases import count_text, first_few
from dtcore.data.targets import FEW_CLASSES, MANY_CLASSES, TargetKindError, as_classes
from dtcore.errors import DataError
from dtcore.export.wording import value_text, visible
from dtcore.tree import Tree

_COLUMNS_LISTED = 40
"""A wider table is summed up by kind, or its columns would push all else off the screen."""
_VALUES_LISTED = 6


def check_target(
    training: Training, *, by_default: bool = False, way_out: str = "--recipe auto_regression"
) -> None:
    """Refuse to classify a quantity or an identifier, in the command line's own words."""
    table, name = training.table, training.target
    if isinstance(name, list):
        raise DataError(f"Several targets must be numbers, and this recipe classifies. Give {way_out}.")
    column, values = table.column(name), table.values(table.position(name))
    if column.time or training.is_target_declared:
        return
    advice = f"To predict a number, give {way_out}"
    try:
        n_classes = len(as_classes(values.take(~values.missing()), name, False, forced=False)[0].categories)
        if by_default and column.kind == "numeric" and n_classes > MANY_CLASSES:
            raise TargetKindError(name, is_quantity=True)
    except TargetKindError as error:
        fault = f"is continuous, and this recipe classifies. {advice}" if error.is_quantity else error.fault
        raise DataError(
            f"The target {name!r} {fault}.\n"
            f"{'Or name' if error.is_quantity else 'Name'} another column with --target, "
            f"or make its values classes with --categorical {name}."
        ) from None
    if column.kind == "numeric" and n_classes > FEW_CLASSES:
        say(f"The target {name!r} has {n_classes:,} numbers, each taken as a class. {advice}.")


def say_target(training: Training) -> None:
    if not training.is_target_named:
        say(f"  The target is the last column, {value_text(training.target)}. For another, give --target.")


def say_left_out(reasons: Mapping[str, str]) -> None:
    for name, reason in reasons.items():
        say(f"  Left out {value_text(name)}, {reason}.")


def say_briefly(path: str, training: Training) -> None:
    say(f"{shown(path)}: {count_text(len(training.table), 'row')}, target {training.target!r}")
    say_notes(training.table)
    say_target(training)


def say_summary(path: str, training: Training, dataset: Dataset) -> None:
    table, n_columns = dataset.table, len(dataset.table.columns) + len(dataset.left_out) + 1
    say(f"{shown(path)}: {count_text(len(training.table), 'row')}, {count_text(n_columns, 'column')}")
    say_notes(training.table)
    say_target(training)
    if dropped := len(training.table) - len(dataset):
        lack = "no target" if training.options["sample_weight"] is None else "no target or no weight"
        say(f"  Left out {count_text(dropped, 'row')} with {lack}.")
    say_left_out(dataset.left_out)
    say_columns(dataset, table.missing_counts())


def say_columns(dataset: Dataset, missing: Mapping[str, int]) -> None:
    table = dataset.table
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


def say_task(training: Training, for_classes: str, for_quantity: str) -> None:
    """Numbers could be either, so say which they were taken for, and how to have the other."""
    name = training.target
    if (
        isinstance(name, str)
        and training.table.column(name).kind == "numeric"
        and not training.is_target_declared
    ):
        if training.task == "regression":
            say(f"  {value_text(name)} is taken for a quantity. For classes, give {for_classes}.")
        else:
            say(f"  {value_text(name)} is taken for classes. For a quantity, give {for_quantity}.")


def say_ticks(dataset: Dataset) -> None:
    """For a recipe that cannot test whether a value is missing."""
    missing = dataset.table.missing_counts()
    if ticks := [c.name for c in dataset.table.columns if len(c.categories) == 1 and missing[c.name]]:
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
    say_left_out(tree.left_out)
    say_recipe(tree.recipe)
