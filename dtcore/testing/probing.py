"""Score tables of one's own at the root of a real fit, so that a criterion finds all that it may ask for."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from dtcore.arrays import Floats, Ints
from dtcore.builder.fit import fit
from dtcore.data import Column, Dataset, Table
from dtcore.errors import DataError, PluginError
from dtcore.hooks.candidates import Candidates
from dtcore.hooks.context import Context
from dtcore.hooks.markers import hookimpl
from dtcore.hooks.traits import Trait
from dtcore.recipes import component
from dtcore.rows.ordering import InOrder
from dtcore.testing.looking import Result, Visitor, Wrapper
from dtcore.testing.subject import Refused, Subject, fit_or_refuse


class Root:
    """The root of a fit, with every row of its data set, in order."""

    def __init__(self, subject: Subject, context: Context) -> None:
        self._is_wrapper = subject.slot != "criterion"
        self.nodes, self.context = context.root(), context
        rows = self.nodes.rows
        self.statistics: Floats = rows.tabulate(np.arange(len(rows)), len(rows)) / rows.weight[:, None]
        """[row, statistic] for a weight of 1."""

    def score(
        self,
        tables: Floats,
        column: ArrayLike = 0,
        bounds: tuple[Floats, Floats] | None = None,
        branches: Ints | None = None,
    ) -> Floats:
        """The subject's answer for `tables[candidate, branch, statistic]`; a criterion's comes NaN and all.

        `branches[candidate, row]` gives the rows behind the tables, with -1 for those without a value.
        """
        size, context = len(tables), self.context
        laid_out = np.array(tables.transpose(1, 2, 0), order="C").transpose(2, 0, 1)
        candidates = Candidates(self.nodes, laid_out, np.zeros(size, np.int64), np.full(size, column))
        if bounds:
            candidates._find_bounds = lambda: np.array(bounds)
        if branches is not None:
            candidates._find_order = lambda: _in_order(branches, tables.shape[1])
        if self._is_wrapper:
            answer = context.score(candidates)
        else:
            answer = np.asarray(context.ask(context.recipe.criterion, "dtcore_score", candidates=candidates))
        if not np.array_equal(laid_out, tables):
            raise PluginError("The criterion changed its input, which is read-only.")
        if answer.shape != (size,) or answer.dtype.kind not in "fiub":
            raise PluginError(
                f"Scores of shape ({size},) were expected, not {answer.dtype} of shape {answer.shape}."
            )
        return answer.astype(np.float64)


def _in_order(branches: Ints, width: int) -> InOrder:
    (size, n_rows), keys = branches.shape, np.where(branches < 0, width, branches)
    ends = np.count_nonzero(keys[:, None] <= np.arange(width)[:, None], axis=2)
    return InOrder(keys.argsort(kind="stable").ravel(), np.arange(size + 1) * n_rows, np.arange(size), ends)


@attrs.frozen(eq=False)
class _Probe(Visitor[Result]):
    @hookimpl(wrapper=True)
    def dtcore_prepare(self, dataset: Dataset) -> Wrapper:
        prepared = yield
        return attrs.evolve(prepared, table=dataset.table, held_back=None) if prepared else None

    @hookimpl(wrapper=True)
    def dtcore_start(self, context: Context) -> Wrapper:
        answers = yield
        if not context.nested:
            self.visit(context)
        return answers

    @hookimpl
    def dtcore_stop(self) -> bool:
        return True


def at_root(subject: Subject, dataset: Dataset, visit: Callable[[Root], Result]) -> Result:
    """What `visit` makes of the root, whose targets must differ."""
    probe = _Probe(lambda context: visit(Root(subject, context)))
    host = subject.bare(subject.hosts[not dataset.target.categories])
    fit_or_refuse(lambda: fit(host.replace(extras=[*host.extras, probe]), dataset, n_jobs=1))
    return probe.result()


def n_kinds_per_class(subject: Subject) -> int:
    return int(np.prod([len(values) for values in subject.extra.values()]))


def score_batches(subject: Subject, counts: Floats, *batches: Ints) -> list[Floats]:
    """The scores of each batch of positions in `counts[candidate, branch, kind]`, at a node that has all their rows.

    A kind of row is a class or level of the target, and then each combination of extra values.
    """

    def visit(root: Root, by_kind: Floats) -> list[Floats]:
        branches = np.array(root.context.dataset.table.cells)
        branches = np.nan_to_num(branches, nan=-1).astype(np.int64)
        reads_rows = subject.host.has(Trait.READS_ROWS)
        return [
            root.score(counts[at] @ by_kind, at, None, branches[at] if reads_rows else None) for at in batches
        ]

    return _at_root_of(subject, counts, visit)


def score_each(subject: Subject, *tables: Floats) -> Floats:
    """The scores of single tables `[1, branch, kind]`, which divide the same rows in different ways."""
    if subject.host.has(Trait.READS_ROWS):  # each table then needs rows of its own
        return np.concatenate([score_batches(subject, table, np.arange(1))[0] for table in tables])
    return _at_root_of(
        subject,
        tables[0],
        lambda root, by_kind: np.concatenate([root.score(own @ by_kind) for own in tables]),
    )


def _at_root_of(subject: Subject, counts: Floats, visit: Callable[[Root, Floats], Result]) -> Result:
    """`visit` also gets `[kind, statistic]`."""
    dataset, kind = _rows_of(subject, counts)

    def with_kinds(root: Root) -> Result:
        by_kind = np.zeros((counts.shape[2], root.statistics.shape[1]))
        by_kind[kind] = root.statistics[: len(kind)]
        return visit(root, by_kind)

    try:
        return at_root(subject, dataset, with_kinds)
    except Refused:  # perhaps for wanting numbers
        columns = tuple(Column(name, "numeric") for name in dataset.table.names)
        cells = tuple(np.where(codes < 0, np.nan, codes) for codes in dataset.table.cells)
        return at_root(subject, attrs.evolve(dataset, table=Table(columns, cells, len(dataset))), with_kinds)


def _rows_of(subject: Subject, counts: Floats) -> tuple[Dataset, Ints]:
    """A row for each count, and its kind. Column c has values only in the rows of candidate c."""
    per_class = n_kinds_per_class(subject)
    candidate, branch, kind = counts.nonzero()
    weights, n_classes, all_kinds = counts[candidate, branch, kind], counts.shape[2] // per_class, kind
    if len(set(kind // per_class)) == 1:
        # One class alone has values, and a row without any keeps the node open.
        other = (kind[0] + per_class) % counts.shape[2]
        candidate, branch = np.append(candidate, -1), np.append(branch, -1)
        weights, all_kinds = np.append(weights, weights.sum()), np.append(kind, other)
    given = list(subject.columns or ())
    names = given + [f"x{at}" for at in range(len(given), len(counts))]
    columns = tuple(Column(name, "categorical", tuple(range(counts.shape[1])), True) for name in names)
    cells = tuple(np.where(candidate == at, branch, -1).astype(np.int32) for at in range(len(names)))
    target, y = subject.as_target(all_kinds // per_class, n_classes)
    combinations = list(itertools.product(*subject.extra.values()))
    extra = {
        name: np.array([combinations[one % per_class][at] for one in all_kinds])
        for at, name in enumerate(subject.extra)
    }
    return Dataset(Table(columns, cells, len(y)), target, y, weights, extra), kind


def scores(criterion: Any, counts: ArrayLike, *, extra: Mapping[str, Sequence[Any]] | None = None) -> Floats:
    """Any criterion's score for each of `counts[candidate, branch, class]`.

    In regression, the classes stand for the targets 1, 2, 4 and 7.5. With extra columns, each class has
    an entry for each combination of their values.
    """
    subject, tables = Subject(component(criterion), given_extra=extra), np.asarray(counts, np.float64)
    if subject.slot != "criterion":
        raise PluginError(f"{subject.name} is not a criterion.")
    per_class = n_kinds_per_class(subject)
    is_shaped = tables.ndim == 3 and tables.shape[2] >= 2 * per_class and not tables.shape[2] % per_class
    if not (
        is_shaped and np.isfinite(tables).all() and (tables >= 0).all() and tables.any(axis=(1, 2)).all()
    ):
        raise DataError(
            "Give counts[candidate, branch, class], with two or more classes and some weight in each."
        )
    return np.concatenate([score_each(subject, table) for table in tables[:, None]])
