"""The tree that users hold."""

import itertools
import operator
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, cast

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from dtcore.arrays import Floats, Ints, as_frozen
from dtcore.errors import DataError
from dtcore.tree.importance import column_importances
from dtcore.tree.leaves import Probabilities
from dtcore.tree.model import Model
from dtcore.tree.nodes import Node
from dtcore.tree.predictor import Predictor
from dtcore.tree.probabilities import Adjustment, find_adjustment
from dtcore.tree.slopes import Slopes
from dtcore.tree.structure import Structure
from dtcore.tree.validation import check_tree

if TYPE_CHECKING:
    from dtcore.export.explanation import Explanation
    from dtcore.export.rules import Rules


@attrs.frozen(eq=False, repr=False)
class Tree(Model):
    """A fitted decision tree."""

    kind: ClassVar[str] = "tree"

    structure: Structure
    values: Floats = attrs.field(converter=as_frozen)
    """[node, output]: the classes' probabilities, or numbers."""
    labels: Ints = attrs.field(converter=as_frozen)
    """[node]: the class that each node predicts; 0 for regression."""
    slopes: Slopes | None = attrs.field(default=None, kw_only=True)
    """The terms of linear leaves."""
    why_one_leaf: str = attrs.field(default="", kw_only=True)
    """A sentence that says why the fit gave a tree with no test; otherwise empty."""
    _sound: bool = attrs.field(default=False, init=False)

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
    def importances(self) -> dict[str, float]:
        """Each column's part of the tree's fall in Gini impurity, or in variance. They sum to 1."""
        # A column that moves a quantile or an effect need not move the mean.
        predicted = self.values[:, : self.n_predicted] if self.outputs else None
        parts = column_importances(self.structure, len(self.columns), predicted).tolist()
        return {column.name: part for column, part in zip(self.columns, parts, strict=True)}

    @cached_property
    def adjustment(self) -> Adjustment | None:
        """Why its probabilities are not the classes' shares of its counts; None if they are."""
        if not isinstance(self.root.leaf, Probabilities):
            return None
        return find_adjustment(self.structure.counts, self.values, self.class_weights)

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

    def apply(self, X: Any, *, n_jobs: int | None = None) -> Ints:
        """[row]: the index of the node where it ends; of the heaviest, where it is shared among several."""
        return self._by_row(
            X, lambda predictor, cells: cast(Predictor, predictor).ends(cells, n_jobs), "leaf"
        )

    def route(self, cells: Floats) -> tuple[Ints, Ints, Floats]:
        """For encoded rows: (rows, nodes, weights), where each part of each row ends, in order of rows."""
        return self._predictor.router.route(cells)

    @cached_property
    def _thresholds(self) -> list[Floats]:
        return self.structure.thresholds_by_column(len(self.columns))

    @cached_property
    def _columns_in_terms(self) -> set[int]:
        """The positions of those that linear tests and leaves read."""
        slopes = [self.slopes.take(np.arange(self.n_nodes)).terms] if self.slopes else []
        return set(np.concatenate([self.structure.packed().terms, *slopes])["column"].tolist())

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self)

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

    def to_text(self, *, full: bool = False, surrogates: bool = False, numbers: bool = False) -> str:
        """What `print` shows: a line for each branch, and at a leaf its label and (weight/errors).

        `full`, or `surrogates`, adds every route that a missing value can take, and keeps long lists whole.
        `numbers` starts each line with the index of its node.
        """
        from dtcore.export.text import to_text
        from dtcore.export.wording import visible

        text = to_text(self, full=full or surrogates, numbers=numbers)
        return f"{text}\n\n{visible(self.why_one_leaf)}" if self.why_one_leaf else text

    def to_dict(self) -> Any:
        """The tutorials' nested dict, {column: {branch: subtree or label}}; for a lone leaf, its label.

        A branch is a category, a tuple of them, text such as "<= 2.5", or None for missing values alone.
        A linear test stands as its sum, and a linear leaf as its equation.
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

    def rules(self, *, full: bool = False, numbers: bool = False) -> "Rules":
        """A rule for each leaf, and one for the categories that a test has no branch for.

        With `full`, they print every route that a missing value can take, and long lists whole.
        With `numbers`, each starts with the index of its node.
        """
        from dtcore.export.rules import rules

        return rules(self, full=full, numbers=numbers)

    def to_sql(
        self,
        table: str | Sequence[str] = "data",
        dialect: str = "sqlite",
        *,
        name: str = "prediction",
        outputs: Sequence[str] = ("prediction",),
    ) -> str:
        """A SELECT of the table's columns and, last, the `outputs`: "prediction", "probabilities" or "leaf".

        `table` is a name, "schema.name", or a tuple of the exact parts. Several targets get a column each.
        `dialect` is sqlite, duckdb, postgres, mysql, mariadb, spark, sqlserver, bigquery or snowflake.
        """
        from dtcore.export.sql import to_sql

        return to_sql(self, table, dialect, name, outputs)

    def to_python(self) -> str:
        """The source of a module with no dependencies, whose `predict(row)` takes a dict."""
        from dtcore.export.python import to_python

        return to_python(self)

    def _saved_parts(self) -> dict[str, Any]:
        from dtcore.tree.saved_trees import dump_tree

        return {"trees": [dump_tree(self)]}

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
