"""The tables of `--test` and `--validation`, which are read as the training table was."""

import argparse

from dtcore.cli import tables
from dtcore.comparing.problem import Problem
from dtcore.data import Dataset, Table
from dtcore.data.matching import NO_MATCH, Matcher
from dtcore.errors import DataError
from dtcore.files.options import SKIP


def read_labelled(path: str, problem: Problem, options: argparse.Namespace) -> tuple[Table, Dataset]:
    """The table, and its rows that have a target. A class that is new to the tree counts too."""
    trained, aside = problem.dataset, ("all", *options.ignore, *options.extra)
    columns, names = trained.table.columns, list(trained.target_names or [trained.target.name])
    labels = [name for name in options.categorical if name not in aside]
    try:
        # What lies above one table says nothing of another, which would lose rows to the same --skip.
        own = {"skip": None, "categorical": labels, "weight": options.weight}
        table = tables.read_for_tree(path, options, columns, trained.target, names, **own)
    except DataError as error:
        if SKIP not in str(error):
            raise
        raise DataError(
            f"{error} Here --skip is for DATA alone, so delete such lines from this file."
        ) from None
    tables.say_unseen(path, table, columns)

    matcher, names = Matcher(table.names), list(table.select(names).names)
    roles = {
        "extra": [name for name in trained.extra if matcher.find(name) != NO_MATCH],
        "sample_weight": options.weight
        if options.weight and matcher.find(options.weight) != NO_MATCH
        else None,
        "categorical": names if problem.classes else None,
    }
    try:
        rows = Problem.of(
            table,
            names if len(names) > 1 else names[0],
            "classification" if problem.classes else "regression",
            **roles,
        )
        return table, rows.as_given
    except DataError as error:
        raise DataError(f"{tables.shown(path)}: {error}") from None
