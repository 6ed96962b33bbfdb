"""Apply a saved tree to a table. The result is CSV: a header, then one line for each row."""

import argparse
from typing import Any

import numpy as np

from dtcore.cli import tables
from dtcore.cli.outputs import check_outputs, destination
from dtcore.errors import DataError
from dtcore.export.wording import prediction_names
from dtcore.files import write_csv
from dtcore.tree import load


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a tree saved by fit --save")
    add("data", metavar="DATA", help=tables.DATA_HELP)
    add("--proba", action="store_true", help="add a column with each class's probability")
    add("--explain", action="store_true", help="add a column with the tests that the row passed")
    add("--keep", action="append", default=[], metavar="COL", help="copy a column of DATA, such as an id")
    add("--categorical", action="append", default=[], metavar="COL", help="take even Total there for a label")
    add("-o", "--output", metavar="FILE", help="write here, not to standard output")
    add("-j", "--jobs", type=int, metavar="N", help="threads (default: one for each core)")
    tables.add_reader_arguments(parser)


def run(options: argparse.Namespace) -> None:
    check_outputs([("--output", options.output)], [options.model, options.data])
    tree = load(options.model)
    if options.proba and tree.is_regression:
        raise DataError("--proba needs a tree that classifies, and this one predicts a number.")
    # Kept columns are read as typed, so that an id keeps its zeros, unless the tree needs their numbers.
    features = {column.name.casefold() for column in tree.columns}
    typed = [name for name in options.keep if name.strip().casefold() not in features]
    table = tables.read_for_tree(
        options.data,
        options,
        tree.columns,
        tree.target,
        scored=False,
        unused=typed,
        categorical=options.categorical,
    )
    tables.say_unseen(options.data, table, tree.columns)
    cells = tree.encode(table)

    kept = [table.position(name) for name in options.keep]
    columns: list[tuple[str, Any]] = [(table.names[position], table.values(position)) for position in kept]
    predicted = tree.labels_encoded(cells, n_jobs=options.jobs)
    columns += zip(prediction_names(tree), np.atleast_2d(predicted.T), strict=True)
    if options.proba:
        probabilities = tree.predict_encoded(cells, n_jobs=options.jobs)
        columns += zip((f"P({label})" for label in tree.classes), probabilities.T, strict=True)
    if options.explain:
        columns.append(("explanation", [_one_line(each.lines) for each in tree.explain_each(table)]))
    names, contents = zip(*columns, strict=True)
    with destination(options.output) as stream:
        write_csv(dict(enumerate(contents)), stream, names=names)


def _one_line(lines: tuple[str, ...]) -> str:
    return "; ".join(line.replace("|   ", "| ") for line in lines).replace("; ->", " ->")
