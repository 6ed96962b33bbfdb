"""Score tables of one's own at the root of a real fit, so that a criterion finds all that it may ask for."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar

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
from dtcore.hooks.nodes import OpenNodes
from dtcore.recipes import Recipe, component
from dtcore.testing.strategies import TARGETS
from dtcore.testing.subject import Subject, fit_or_refuse

Result = TypeVar("Result")


class Root:
    """The root of a fit, while its test is sought."""

    def __init__(self, nodes: OpenNodes, context: Context) -> None:
        self.nodes, self.context, rows = nodes, context, nodes.rows
        own = context.ask(context.recipe.criterion, "dtcore_statistics", rows=rows)
        labels = rows.label
        parts = [np.eye(context.n_classes)[labels], *([] if own is None else [own])]
        self.statistics: Floats = np.column_stack(parts)[rows.index.argsort()]
        """[row, statistic] for a weight of 1."""

    def score(
        self, tables: Floats, column: ArrayLike = 0, bounds: tuple[Floats, Floats] | None = None
    ) -> Floats:
        """The criterion's own answer for `tables[candidate, branch, statistic]`, NaN and all."""
        size = len(tables)
        laid_out = np.array(tables.transpose(1, 2, 0), order="C").transpose(2, 0, 1)
        candidates = Candidates(
            self.nodes,
            laid_out,
            np.zeros(size, np.int64),
            np.full(size, column),
        )
        if bounds:
            candidates._find_bounds = lambda: np.array(bounds)
        criterion = self.context.recipe.criterion
        answer = np.asarray(self.context.ask(criterion, "dtcore_score", candidates=candidates))
        if not np.array_equal(laid_out, tables):
            raise PluginError("The criterion changed its input, which is read-only.")
        if answer.shape != (size,) or answer.dtype.kind not in "fiub":
            raise PluginError(
                f"Scores of shape ({size},) were expected, not {answer.dtype} of shape {answer.shape}."
            )
        return answer.astype(np.float64)


@attrs.frozen(eq=False)
class _Probe(Generic[Result]):
    slot = "extras"

    visit: Callable[[Root], Result]
    outcome: list[Result | Exception] = attrs.field(init=False, factory=list)

    @hookimpl
    def dtcore_columns(self, nodes: OpenNodes, context: Context) -> bool:
        try:
            self.outcome.append(self.visit(Root(nodes, context)))
        except Exception as error:  # raised again after the fit, which would put the probe's name on it
            self.outcome.append(error)
        return False


def at_root(recipe: Recipe, dataset: Dataset, visit: Callable[[Root], Result]) -> Result:
    """What `visit` makes of the root, whose targets must differ."""
    probe = _Probe(visit)
    fit_or_refuse(lambda: fit(recipe.replace(stopping=[], pruning=[], extras=[probe]), dataset, n_jobs=1))
    if isinstance(probe.outcome[0], Exception):
        raise probe.outcome[0]
    return probe.outcome[0]


def n_kinds_per_class(subject: Subject) -> int:
    return int(np.prod([len(values) for values in subject.extra.values()]))


def score_counts(subject: Subject, counts: Floats, *batches: tuple[Floats, ArrayLike]) -> list[Floats]:
    """The scores of each batch of (counts, column), at a node that has the rows of `counts`.

    The last axis is a kind of row: a class or level of the target, and then each combination of extra values.
    """
    dataset, kind = _rows_of(subject, counts)

    def visit(root: Root) -> list[Floats]:
        by_kind = np.zeros((counts.shape[2], root.statistics.shape[1]))
        by_kind[kind] = root.statistics[: len(kind)]
        return [root.score(own @ by_kind, column) for own, column in batches]

    return at_root(subject.host, dataset, visit)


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
    target, y = (
        Column("y", "categorical", tuple(range(n_classes)), True),
        (all_kinds // per_class).astype(np.int32),
    )
    if subject.host.is_regression:
        target, y = Column("y", "numeric"), np.array(TARGETS)[y]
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
    return np.concatenate([score_counts(subject, table, (table, 0))[0] for table in tables[:, None]])
