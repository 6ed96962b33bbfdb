"""Apply a saved model to a table of any length. The result has a header, then one line for each row."""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from dtcore.cli import results, tables
from dtcore.cli.outputs import check_outputs
from dtcore.cli.terminal import say
from dtcore.data import Table
from dtcore.data.phrases import count_text
from dtcore.data.values import Coded, Values
from dtcore.errors import DataError
from dtcore.export.wording import prediction_names
from dtcore.files.grid import has_fractions
from dtcore.files.reading import Piece, in_pieces
from dtcore.tree import Model, load

Columns = list[tuple[str, Any]]

SLICE_CELLS = 2**22
"""About this many numbers are worked out at once, however many classes there are."""
_CELLS_AN_EXPLANATION = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model saved by fit --save")
    add("data", metavar="DATA", help=tables.DATA_HELP)
    add("--proba", action="store_true", help="add a column with each class's probability")
    add(
        "--outputs",
        action="store_true",
        help="add the leaf's further numbers, such as an interval or a curve",
    )
    add("--leaf", action="store_true", help="add a column with the number of the node where the row ends")
    add("--explain", action="store_true", help="add a column with the tests that the row passed")
    add("--contributions", action="store_true", help="add the three columns that moved the row most")
    add("--keep", action="append", default=[], metavar="COL", help="copy a column of DATA, such as an id")
    add("--categorical", action="append", default=[], metavar="COL", help="take even Total there for a label")
    add("-o", "--output", metavar="FILE", help="write here, not to standard output")
    add("--as", dest="form", choices=results.FORMS, help="default: by --output's suffix, or csv")
    add("-j", "--jobs", type=int, metavar="N", help="threads (default: one for each core)")
    tables.add_reader_arguments(parser)


def run(options: argparse.Namespace) -> None:
    check_outputs([("--output", options.output)], [options.model, options.data])
    options.form = results.choose_form(options.form, options.output)
    model = load(options.model)
    if options.proba and not model.classes:
        raise DataError(f"--proba needs a {model.kind} that classifies, and this one predicts a number.")
    if options.outputs and len(model.outputs) <= model.n_predicted:
        raise DataError(
            f"--outputs needs leaves that hold more than the prediction, and this {model.kind} has none."
        )
    if options.leaf and model.kind != "tree":
        raise DataError(
            f"--leaf needs a single tree, and {options.model} holds a model of the kind {model.kind!r}."
        )
    if options.explain and not hasattr(model, "explain_each"):
        raise DataError(f"--explain cannot put a {model.kind} in words.")
    # Kept columns are read as typed, so that an id keeps its zeros, unless the model needs their numbers.
    features = {column.name.casefold() for column in model.columns}
    typed = [name for name in options.keep if name.strip().casefold() not in features]
    like = (*model.columns, model.target)
    reading = tables.reader_options(options, like=like, unused=typed, categorical=options.categorical)
    in_pieces(options.data, reading, lambda pieces: _write_all(model, pieces, options))


def _write_all(model: Model, pieces: Iterator[Piece], options: argparse.Namespace) -> None:
    n_rows, unseen = 0, Counter[str]()
    width = len(model.columns) + len(model.output_names) + _CELLS_AN_EXPLANATION * options.explain
    width += options.contributions * (len(model.columns) * len(model.output_names) + _CELLS_AN_EXPLANATION)
    step = max(SLICE_CELLS // width, 1)
    with results.writer(options.form, options.output) as write:
        for piece in pieces:
            for start in range(0, max(len(piece.table), 1), step):
                part = piece if len(piece.table) <= step else _sliced(piece, slice(start, start + step))
                unseen.update(tables.count_unseen(options.data, part.table, model.columns))
                kept = [_kept(part, name, options.form) for name in options.keep]
                try:
                    write(kept + _predicted(model, part.table, options))
                except DataError as error:
                    raise DataError(_counted_from(n_rows, str(error))) from None
                n_rows += len(part.table)
        say(f"{tables.shown(options.data)}: {count_text(n_rows, 'row')}")
        tables.say_notes(piece.table)
        tables.say_unseen_counts(
            {each.name: unseen[each.name] for each in model.columns if unseen[each.name]}
        )


def _predicted(model: Any, table: Table, options: argparse.Namespace) -> Columns:
    """The columns that the flags ask for."""
    cells = model.encode(table)
    predicted = model.labels_encoded(cells, n_jobs=options.jobs)
    if options.form == "parquet" and model.classes:
        columns: Columns = [("prediction", results.arrow_labels(predicted, model.classes))]
    else:
        columns = list(zip(prediction_names(model), np.atleast_2d(predicted.T), strict=True))
    if options.proba:
        probabilities = model.predict_encoded(cells, n_jobs=options.jobs)
        columns += zip((f"P({label})" for label in model.classes), probabilities.T, strict=True)
    if options.outputs:
        outputs = model.predict_encoded(cells, n_jobs=options.jobs)
        columns += list(zip(model.outputs, outputs.T, strict=True))[model.n_predicted :]
    if options.leaf:
        columns.append(("leaf", model.apply(table, n_jobs=options.jobs)))
    if options.explain:
        columns.append(("explanation", [_one_line(each.lines) for each in model.explain_each(table)]))
    if options.contributions:
        columns += model.contributions(table, n_jobs=options.jobs).reason_columns()
    return columns


def _kept(piece: Piece, name: str, form: str) -> tuple[str, Any]:
    """A column of the file, with one type in all pieces: integers, say, only if all of its numbers are whole."""
    position = piece.table.position(name)
    name, values = piece.table.names[position], piece.table.values(position)
    if form == "parquet" and piece.stored:
        return name, piece.stored[position]

    def anywhere(fact: str, here: Any) -> bool:
        return piece.survey.anywhere(("kept", name, fact), here)

    kept: Values
    if isinstance(values, Coded):
        if form != "parquet":
            return name, values
        has_text = anywhere(
            "text", any(type(each) is not int or abs(each) >= 2**63 for each in values.categories)
        )
        return name, results.arrow_categories(values, as_text=has_text)
    if values.time:
        kept = attrs.evolve(
            values, time="datetime" if anywhere("times", values.time == "datetime") else "date"
        )
    else:
        is_huge = (np.abs(values.array) >= 2.0**63).any()
        kept = attrs.evolve(values, untyped=not anywhere("fractions", is_huge or has_fractions(values.array)))
    return name, results.arrow_measures(kept) if form == "parquet" else kept


def _sliced(piece: Piece, rows: slice) -> Piece:
    return Piece(piece.table.take(rows), piece.survey, [column[rows] for column in piece.stored])


def _counted_from(first_row: int, message: str) -> str:
    """A model names a row that it refuses by its place among those that it was given."""
    return re.sub(r"^Row (\d+)", lambda row: f"Row {first_row + int(row[1])}", message)


def _one_line(lines: tuple[str, ...]) -> str:
    return "; ".join(line.replace("|   ", "| ") for line in lines).replace("; ->", " ->")
