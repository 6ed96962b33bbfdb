"""Judge a saved model on a table that has its target: overall, and for a tree leaf by leaf."""

import argparse
import sys
from typing import get_args

from dtcore.cli import tables, values
from dtcore.cli.outputs import check_image, check_outputs
from dtcore.cli.terminal import say
from dtcore.data.dataset import WeightKind
from dtcore.errors import DataError
from dtcore.judging.answers import target_names
from dtcore.judging.layout import MAX_LEAVES
from dtcore.tree import load


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model saved by fit --save")
    add("data", metavar="DATA", help=tables.DATA_HELP)
    add("--target", action="append", metavar="COL", help="its column in DATA (default: as in training)")
    add("--positive", metavar="CLASS", help="the class whose rate is shown (default: the later of two)")
    add("--weight", metavar="COL", help="the column of the rows' weights")
    add(
        "--weights-are",
        choices=get_args(WeightKind),
        help="numbers of equal rows, or how much each row matters",
    )
    add("--max-leaves", type=values.whole_number(1), default=MAX_LEAVES, metavar="N",
        help=f"print the N leaves with the most rows (default: {MAX_LEAVES})")  # fmt: skip
    add("--csv", action="store_true", help="print every leaf as CSV, in place of the text")
    add("-o", "--output", "--save", metavar="FILE.csv", help="also write every leaf there, as CSV")
    add("--plot", metavar="FILE", help="draw the gains and the calibration, as .png, .svg or .pdf")
    add("--categorical", action="append", default=[], metavar="COL", help="take even Total there for a label")
    add("-j", "--jobs", type=int, metavar="N", help="threads (default: one for each core)")
    tables.add_reader_arguments(parser)


def run(options: argparse.Namespace) -> None:
    check_outputs([("--output", options.output), ("--plot", options.plot)], [options.model, options.data])
    check_image("--plot", options.plot)
    model = load(options.model)
    names = options.target or target_names(model)
    if len(names) != len(target_names(model)):
        raise DataError(f"Give --target once for each of: {', '.join(target_names(model))}.")
    table = tables.read_for_tree(
        options.data, options, model.columns, model.target, names,
        categorical=options.categorical, weight=options.weight,
    )  # fmt: skip
    tables.say_unseen(options.data, table, model.columns)
    report = model.report(
        table, table.select(names), sample_weight=options.weight, weights_are=options.weights_are,
        positive=options.positive, n_jobs=options.jobs,
    )  # fmt: skip
    try:  # files first, or a pipe that closes early would lose them
        for path, write in ((options.output, report.to_csv), (options.plot, report.plot)):
            if path:
                write(path)
                say(f"Wrote {path}")
    finally:
        if options.csv:
            report.to_csv(sys.stdout)
        else:
            say("")
            print(report.to_text(max_leaves=options.max_leaves))
