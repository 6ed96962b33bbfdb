"""The tree that users hold."""

import itertools
import operator
import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from dtcore.arrays import Bools, Floats, Ints, as_frozen
from dtcore.data import Column, Encoded, encode, label_array
from dtcore.data.encoding import narrow_columns
from dtcore.data.precision import as_written, narrowed, values_in_doubt
from dtcore.errors import DataError, DataTypeError
from dtcore.tree.importance import column_importances
from dtcore.tree.nodes import Node
from dtcore.tree.predictor import Predictor
from dtcore.tree.probabilities import Adjustment, find_adjustment
from dtcore.tree.slopes import Slopes
from dtcore.tree.structure import Structure
from dtcore.tree.unseen import warn_of_unseen_columns
from dtcore.tree.validation import check_tree

if TYPE_CHECKING:
    from dtcore.export.explanation import Explanation
    from dtcore.export.rules import Rules

LONG_ARRAY = 1 << 20
"""Cells, below which a copy costs less than compiling the kernels for another type would ever save."""


@attrs.frozen(eq=False, repr=False)
class Tree:
    """A fitted decision tree."""

    columns: tuple[Column, ...]
    target: Column
    structure: Structure
    values: Floats = attrs.field(converter=as_frozen)
    """[node, output]: the classes' probabilities, or numbers."""
    labels: Ints = attrs.field(converter=as_frozen)
    """[node]: the class that each node predicts; 0 for regression."""
    recipe: dict[str, Any]
    """The recipe that grew it, as component text by slot."""
    costs: Floats | None = attrs.field(default=None, converter=as_frozen)
    """[true class, predicted class]. With costs, the prediction is the class of least expected cost."""
    notes: dict[str, Any] = attrs.field(factory=dict)
    """What components recorded during the fit, such as a pruning path. Notes are not saved."""
    outputs: tuple[str, ...] = ()
    """The names of the numbers in a leaf, unless it holds probabilities or just the one number of `target`."""
    n_predicted: int = 1
    """How many of the first outputs are the prediction. The others, such as a curve, go with it."""
    slopes: Slopes | None = None
    """The terms of linear leaves."""
    _sound: bool = attrs.field(default=False, init=False)

    @property
    def is_regression(self) -> bool:
        return self.target.kind == "numeric"

    @property
    def classes(self) -> tuple[Any, ...]:
        """The classes, in the order of `predict_proba`'s columns; none for regression."""
        return self.target.categories

    @property
    def n_nodes(self) -> int:
        return self.structure.n_nodes

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.structure.is_leaf))

    @property
    def depth(self) -> int:
        """The most tests on any path."""
        return self.structure.depths.item(-1)

    @property
    def columns_used(self) -> Bools:
        """[column]: some test or surrogate reads it."""
        return self._predictor.needed.copy()

    @property
    def importances(self) -> dict[str, float]:
        """Each column's part of the tree's fall in Gini impurity, or in variance. They sum to 1."""
        parts = column_importances(self.structure, len(self.columns)).tolist()
        return {column.name: part for column, part in zip(self.columns, parts, strict=True)}

    @cached_property
    def adjustment(self) -> Adjustment | None:
        """Why its probabilities are not the classes' shares of its counts; None if they are."""
        return None if self.is_regression else find_adjustment(self.structure.counts, self.values)

    @property
    def root(self) -> Node:
        return Node(self, 0)

    def node(self, index: int) -> Node:
        """The node at this place in breadth-first order."""
        if not 0 <= operator.index(index) < self.n_nodes:
            raise IndexError(f"There is no node {index}: the tree has {self.n_nodes}, counted from 0.")
        return Node(self, int(index))

    def nodes(self) -> Iterator[Node]:
        """Every node, depth first, branches in order."""
        return self.root.walk()

    def predict(self, X: Any, *, n_jobs: int | None = None) -> NDArray[Any]:
        """[row]: a class, with the type that it came in, or a number."""
        return self._labels(*self._prepared(X), n_jobs)

    def predict_proba(self, X: Any, *, n_jobs: int | None = None) -> Floats:
        """[row, class]: probabilities, in the order of `classes`."""
        if self.is_regression:
            raise DataTypeError("A regression tree has no probabilities. Use predict.")
        predictor, cells = self._prepared(X)
        return predictor.values(cells, n_jobs)

    def apply(self, X: Any, *, n_jobs: int | None = None) -> Ints:
        """[row]: the index of the node where it ends; of the heaviest, where it is shared among several."""
        predictor, cells = self._prepared(X)
        return predictor.ends(cells, n_jobs)

    def encode(self, X: Any) -> Floats:
        """cells[row, column], as the tree reads them: numbers and category codes, with NaN for missing."""
        return self._encoded(X).cells

    def predict_encoded(self, cells: Floats, *, n_jobs: int | None = None) -> Floats:
        """For encoded rows: [row, class] probabilities, or [row, 1] predictions of a regression tree."""
        return self._predictor.values(cells, n_jobs)

    def labels_encoded(self, cells: Floats, *, n_jobs: int | None = None) -> NDArray[Any]:
        """`predict`, for encoded rows."""
        return self._labels(self._predictor, cells, n_jobs)

    def route(self, cells: Floats) -> tuple[Ints, Ints, Floats]:
        """For encoded rows: (rows, nodes, weights), where each part of each row ends, in order of rows."""
        return self._predictor.router.route(cells)

    def _labels(self, predictor: Predictor, cells: Floats, n_jobs: int | None) -> NDArray[Any]:
        if self.is_regression:
            values = predictor.values(cells, n_jobs)
            return values[:, 0] if self.n_predicted == 1 else values[:, : self.n_predicted]
        return self._class_array.take(predictor.labels(cells, n_jobs))

    def _encoded(self, X: Any, needed: Bools | None = None) -> Encoded:
        """Rows to compare with the thresholds as they are: a narrow float is as written where that matters."""
        encoded = encode(X, self.columns, needed=needed)
        for position, bits in encoded.narrow.items():
            cells = encoded.cells[:, position]  # a copy of the caller's, since it was widened
            in_doubt = np.isin(cells, values_in_doubt(self._thresholds[position], bits))
            cells[in_doubt] = as_written(narrowed(cells[in_doubt], bits))
        return encoded

    def _prepared(self, X: Any) -> tuple[Predictor, Floats]:
        """The tested columns, encoded, and the predictor for them.

        A long float32 array is read in place: a copy would take as long as the walk.
        """
        is_long_float32 = type(X) is np.ndarray and X.dtype == np.float32 and X.size > LONG_ARRAY
        if (
            is_long_float32
            and X.shape[1:] == (len(self.columns),)
            and all(c.kind == "numeric" for c in self.columns)
        ):
            return self._predictor.for_narrow(narrow_columns(X)), X
        encoded = encode(X, self.columns, needed=self._predictor.needed)
        if encoded.unseen:
            warn_of_unseen_columns(encoded, self.columns, stacklevel=3)
        return self._predictor.for_narrow(encoded.narrow), encoded.cells

    @cached_property
    def _thresholds(self) -> list[Floats]:
        return self.structure.thresholds_by_column(len(self.columns))

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self)

    @cached_property
    def _class_array(self) -> NDArray[Any]:
        return label_array(self.classes)

    def cut(self, nodes: ArrayLike) -> "Tree":
        """The tree with these nodes, given as a mask or as indices, made leaves. Nodes are numbered anew."""
        mask, size = np.asarray(nodes), self.n_nodes
        if mask.dtype != np.bool_:
            indices, mask = mask, np.zeros(size, np.bool_)
            if indices.size:
                if indices.dtype.kind not in "iu" or indices.min() < 0 or indices.max() >= size:
                    raise DataError(f"Nodes to cut are a mask, or indices from 0 to {size - 1}.")
                mask[indices] = True
        elif mask.shape != (size,):
            raise DataError(f"A mask of nodes to cut needs shape ({size},), not {mask.shape}.")
        smaller = self._reshaped(*self.structure.compact(mask))
        return smaller._vouched_for() if self._sound else smaller

    def with_empty_branches(self) -> "Tree":
        """The tree with a leaf of weight 0 for each category that had no rows at a multiway test.

        It predicts the same, and its size and picture match Weka's and the textbooks'.
        """
        from dtcore.tree.grafting import add_empty_leaves

        return self._reshaped(*add_empty_leaves(self.structure, self.columns))

    def _reshaped(self, structure: Structure, sources: Ints) -> "Tree":
        values, labels = self.values.take(sources, 0), self.labels.take(sources)
        slopes, notes = self.slopes and self.slopes.take(sources), dict(self.notes)
        return attrs.evolve(
            self, structure=structure, values=values, labels=labels, slopes=slopes, notes=notes
        )

    def validate(self) -> None:
        """Raise a DataError, naming the fault, unless the nodes and their values are well formed."""
        check_tree(self)
        self._vouched_for()

    def _vouched_for(self) -> "Tree":
        """Mark it as well formed. Its arrays are read-only, so it stays so."""
        object.__setattr__(self, "_sound", True)
        return self

    def to_text(self, *, full: bool = False, surrogates: bool = False) -> str:
        """What `print` shows: a line for each branch, and at a leaf its label and (weight/errors).

        `full`, or `surrogates`, adds every route that a missing value can take, and keeps long lists whole.
        """
        from dtcore.export.text import to_text

        return to_text(self, full=full or surrogates)

    def to_dict(self) -> Any:
        """The tutorials' nested dict, {column: {branch: subtree or label}}; for a lone leaf, its label.

        A branch is a category, a tuple of them, text such as "<= 2.5", or None for missing values alone.
        """
        from dtcore.export.nested import to_dict

        return to_dict(self)

    def explain(self, row: Any, *, full: bool = False) -> "Explanation":
        """The tests that one row passes, in words, with each weighted path where a value is missing.

        `full` keeps long lists of categories whole.
        """
        found = list(itertools.islice(self.explain_each(row, full=full), 2))
        if len(found) != 1:
            raise DataError("explain takes one row. For a table, use explain_each.")
        return found[0]

    def explain_each(self, X: Any, *, full: bool = False) -> Iterator["Explanation"]:
        """`explain` for each row in turn."""
        from dtcore.export.explanation import explain_each

        return explain_each(self, X, full=full)

    def rules(self, *, full: bool = False) -> "Rules":
        """A rule for each leaf, and one for the categories that a test has no branch for.

        With `full`, they print every route that a missing value can take, and long lists whole.
        """
        from dtcore.export.rules import rules

        return rules(self, full=full)

    def to_sql(
        self, table: str | Sequence[str] = "data", dialect: str = "sqlite", *, name: str = "prediction"
    ) -> str:
        """A SELECT of the table's columns and, last, the prediction, for "sqlite", "duckdb" or "postgres".

        `table` is a name, "schema.name", or a tuple of the exact parts.
        """
        from dtcore.export.sql import to_sql

        return to_sql(self, table, dialect, name)

    def to_python(self) -> str:
        """The source of a module with no dependencies, whose `predict(row)` takes a dict."""
        from dtcore.export.python import to_python

        return to_python(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the tree as JSON, for `dtcore.load`. If that fails, any earlier file stays whole."""
        from dtcore.tree.files import save

        save(self, path)

    def plot(self, *args: Any, **options: Any) -> Any:
        """Draw the tree with matplotlib. See `dtcore.pictures.plot`."""
        from dtcore import pictures

        return pictures.plot(self, *args, **options)

    def to_html(self, *args: Any, **options: Any) -> str:
        """One self-contained page for exploring the tree. See `dtcore.pictures.to_html`."""
        from dtcore import pictures

        return pictures.to_html(self, *args, **options)

    def to_dot(self, *args: Any, **options: Any) -> str:
        """The tree in Graphviz's language. See `dtcore.pictures.to_dot`."""
        from dtcore import pictures

        return pictures.to_dot(self, *args, **options)

    def _repr_html_(self) -> str:
        from dtcore import pictures

        return pictures.notebook_html(self)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        size = f"{self.n_nodes} nodes, {self.n_leaves} leaves, depth {self.depth}"
        return f"<Tree for {self.target.name!r}: {size}>"

    def __eq__(self, other: object) -> bool:
        """The same columns, tests, counts and values, whatever recipes grew them."""
        if not isinstance(other, Tree):
            return NotImplemented
        if self._outline() != other._outline():
            return False
        return all(
            np.array_equal(mine, theirs, equal_nan=True)
            for mine, theirs in zip(self._contents(), other._contents(), strict=True)
        )

    def __hash__(self) -> int:
        return hash((self.target.name, self.structure.tests["column"].tobytes()))

    def _outline(self) -> tuple[Any, ...]:
        return self.columns, self.target, self.n_nodes, self.outputs, self.n_predicted, self.slopes is None

    def _contents(self) -> Iterator[NDArray[Any]]:
        slopes = attrs.astuple(self.slopes.take(np.arange(self.n_nodes))) if self.slopes else ()
        for array in (*attrs.astuple(self.structure.packed(), recurse=False), *slopes):
            yield from (array[name] for name in array.dtype.names) if array.dtype.names else (array,)
        yield from (self.values, self.labels, np.empty(0) if self.costs is None else self.costs)
