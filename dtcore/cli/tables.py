"""The flags that say how a file is read and what its columns are for."""

import argparse
from collections.abc import Iterable, Sequence
from typing import Any, get_args

import attrs

from dtcore.cli import values
from dtcore.cli.terminal import say
from dtcore.data import Column, Table, encode
from dtcore.data.dataset import Task, WeightKind
from dtcore.data.matching import NO_MATCH, Matcher
from dtcore.data.phrases import count_text
from dtcore.data.targets import are_labels
from dtcore.errors import DataError
from dtcore.export.wording import value_text
from dtcore.files import BUNDLED
from dtcore.files.options import FORMATS, Options
from dtcore.files.reading import read_file

DATA_HELP = f"a file, - for standard input, or a bundled table: {', '.join(BUNDLED)}"
_READER_OPTIONS = (
    *("header", "names", "skip", "sheet", "format"),
    *("separator", "encoding", "decimal", "row_numbers", "day_first"),
)


def add_reader_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading a file (each overrides a guess)")
    add = group.add_argument
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row holds names")
    add("--names", type=values.listed, metavar="A,B,...", help="the columns' names")
    add("--skip", type=values.whole_number(0), metavar="N", help="the number of lines above the table")
    add("--separator", metavar="CHAR", help="one character, tab or space")
    add("--encoding", metavar="NAME", help="such as utf-8, gbk, big5 or cp1252")
    add("--decimal", metavar="MARK", help="the decimal mark: . or ,")
    add("--missing-values", action="append", metavar="A,B,...", help="the texts that mean no value")
    for name, yes, no, meanings in (
        ("row_numbers", "--row-numbers", "--keep-row-numbers", ("leave the first column out", "keep it")),
        ("day_first", "--day-first", "--month-first", ("01/02/2024 is in February", "it is in January")),
    ):
        add(yes, dest=name, action="store_const", const=True, help=meanings[0])
        add(no, dest=name, action="store_const", const=False, help=meanings[1])
    add("--sheet", metavar="NAME", help="an Excel sheet, by name or by number from 1")
    add("--format", choices=FORMATS, help="the file's format")


def add_column_arguments(parser: argparse.ArgumentParser, *, time: bool = False) -> None:
    add = parser.add_argument_group("columns (give a flag again for each column)").add_argument
    several: dict[str, Any] = {"action": "append", "default": [], "metavar": "COL"}
    add("--target", **several, help="the column to predict (default: the last); again for several numbers")
    add("--ignore", **several, help="leave a column out")
    add("--only", **several, help="test only the columns named so")
    add("--categorical", **several, help="treat a column's values as labels; or: all")
    add("--numeric", **several, help="read a column as numbers, even if they are written like 007")
    add("--ordinal", action="append", default=[], metavar="COL=A,B,...", help="levels, lowest first")
    add("--extra", **several, help="a column that components may read, and the tree never tests")
    add("--weight", metavar="COL", help="the column of the rows' weights")
    add(
        "--weights-are",
        choices=get_args(WeightKind),
        help="numbers of equal rows, or how much each row matters",
    )
    add("--groups", metavar="COL", help="rows with the same value here stay in one fold")
    if time:
        add(
            "--time",
            metavar="COL",
            help="each fold is tested on rows that are later here than it learnt from",
        )


def read(path: str, options: argparse.Namespace, **own: Any) -> Table:
    return read_file(path, reader_options(options, **own))


def reader_options(options: argparse.Namespace, **own: Any) -> Options:
    missing = options.missing_values and [
        text for each in options.missing_values for text in values.listed(each)
    ]
    given = {name: getattr(options, name) for name in _READER_OPTIONS}
    return Options(missing=missing, **given | own)


def check_standard_input(paths: Iterable[str | None]) -> None:
    if list(paths).count("-") > 1:
        raise DataError("Standard input can be read only once. Give the other tables as files.")


@attrs.frozen
class Training:
    """A table, with the arguments of a fit that the flags ask for."""

    table: Table
    target: Any
    """A name, or a list of several."""
    options: dict[str, Any]
    is_target_named: bool

    @property
    def is_target_declared(self) -> bool:
        """Whether a flag names the target as categorical or ordinal."""
        named = [] if self.options["categorical"] == "all" else self.options["categorical"]
        positions = map(self.table.position, [*named, *self.options["ordinal"]])
        return isinstance(self.target, str) and self.table.position(self.target) in positions

    @property
    def task(self) -> Task:
        """What the target asks for, where nothing else says."""
        if not isinstance(self.target, str):
            return "regression"
        cells = self.table.values(self.table.position(self.target))
        is_declared = self.is_target_declared or self.options["categorical"] == "all"
        return "classification" if is_declared or are_labels(cells.take(~cells.missing())) else "regression"


def read_training(path: str, options: argparse.Namespace, *, regression: bool) -> Training:
    return as_training(path, read_file(path, training_options(options, regression=regression)), options)


def training_options(options: argparse.Namespace, *, regression: bool) -> Options:
    needs_numbers = regression or options.weight or options.extra or getattr(options, "time", None)
    labels = [name for name in options.categorical if name != "all"]
    return reader_options(
        options,
        categorical="all" if "all" in options.categorical and not needs_numbers else labels,
        numeric=options.numeric,
        unused=options.ignore,
        weight=options.weight,
    )


def as_training(path: str, table: Table, options: argparse.Namespace) -> Training:
    is_all, time = "all" in options.categorical, getattr(options, "time", None)
    if len(table.columns) == 1:
        raise DataError(
            f"{shown(path)} has only one column, {table.names[0][:60]!r}, and a tree needs a target and "
            "another. If some character separates its cells, give that as --separator."
        )
    aside = [
        *options.ignore,
        *options.extra,
        *(name for name in (options.weight, options.groups, time) if name is not None),
    ]
    rest = table.drop(aside).names
    if not rest:
        raise DataError("No column is left to predict.")
    targets = list(table.select(options.target or rest[-1]).names)
    for name in (name for name in targets if name not in rest):
        raise DataError(
            f"The target {name!r} cannot also be given to --ignore, --extra, --weight, --groups or --time."
        )
    target = targets[0] if len(targets) == 1 else targets
    ordinal = values.ordinals(options.ordinal)
    for name in (name for name, levels in ordinal.items() if levels is None):
        column = table.column(name)
        if not column.declared and any(isinstance(value, str) for value in column.categories):
            raise DataError(f"Column {name!r} has no order of its own. Give one: --ordinal {name}=LOWEST,...")
    categorical = "all" if is_all else options.categorical
    if is_all and options.numeric:
        categorical = table.drop(options.numeric, aside, ordinal, target).names
    fit_options = {
        "categorical": categorical,
        "ordinal": ordinal,
        "ignore": options.ignore,
        "extra": [table.column(name).name for name in options.extra],
        "only": options.only or None,
        "sample_weight": options.weight,
        "weights_are": options.weights_are,
        "groups": options.groups,
    } | ({} if time is None else {"time": time})
    return Training(table, target, fit_options, bool(options.target))


def read_for_tree(
    path: str,
    options: argparse.Namespace,
    columns: Sequence[Column],
    target: Column,
    names: Sequence[str],
    **own: Any,
) -> Table:
    """A table read as a tree's own was. It says what was guessed. It needs the targets of these names."""
    targets = [attrs.evolve(target, name=name) for name in names]
    table = read(path, options, like=(*columns, *targets), **own)
    for name in names:
        position = Matcher(table.names).find(name)
        if position == NO_MATCH or table.values(position).missing().all():
            raise DataError(
                f"{shown(path)} has no values of the target, {name!r}, to score the tree with. "
                "To label its rows, save the tree with --save and use dtcore predict."
            )
    say(f"{shown(path)}: {count_text(len(table), 'row')}")
    say_notes(table)
    return table


def say_unseen(path: str, table: Table, columns: Sequence[Column]) -> None:
    say_unseen_counts(count_unseen(path, table, columns))


def count_unseen(path: str, table: Table, columns: Sequence[Column]) -> dict[str, int]:
    """Also refuses a table that lacks a column."""
    try:
        return encode(table, columns, needed=[bool(column.categories) for column in columns]).unseen  # type: ignore[arg-type]
    except DataError as error:
        raise DataError(f"{shown(path)}: {str(error).replace('X ', 'The table ', 1)}") from None


def say_unseen_counts(unseen: dict[str, int]) -> None:
    if unseen:
        where = ", ".join(f"{number:,} in {value_text(name)}" for name, number in unseen.items())
        say(f"  {count_text(sum(unseen.values()), 'value')} unseen in training, taken as missing: {where}.")


def say_notes(table: Table) -> None:
    for note in table.notes:
        say(f"  {note}")


def shown(path: str) -> str:
    return "standard input" if path == "-" else path
