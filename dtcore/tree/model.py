"""What every fitted model has: columns, a target, and the ways to read new rows, predict and save."""

import abc
import itertools
import os
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Floats, Ints, as_frozen
from dtcore.data import Column, Encoded, encode, label_array
from dtcore.data.encoding import narrow_columns
from dtcore.data.precision import as_written, narrowed, values_in_doubt
from dtcore.data.sources import is_dask_frame, is_sparse
from dtcore.errors import DataTypeError
from dtcore.tree.decision import decide
from dtcore.tree.leaves import Constant, Probabilities
from dtcore.tree.sparse import dense_blocks
from dtcore.tree.unseen import warn_of_unseen_columns

if TYPE_CHECKING:
    from dtcore.attribution import Contributions
    from dtcore.judging.report import Report

LONG_ARRAY = 1 << 20
"""An array with fewer cells is copied to doubles, which is quicker than compiling the kernels for float32."""


class Predicts(Protocol):
    """A model made ready for encoded rows."""

    needed: Bools
    """[column]: the model reads it."""
    has_terms: bool
    """Some test or leaf is linear."""

    def for_narrow(self, narrow: dict[int, int]) -> "Predicts":
        """The same, with thresholds for these columns of narrow floats, as `Encoded.narrow` lists them."""

    def values(self, cells: Floats, n_jobs: int | None = None, n_outputs: int | None = None) -> Floats:
        """[row, output]: all outputs, or the first few."""

    def labels(self, cells: Floats, n_jobs: int | None = None) -> Ints:
        """[row]: the position of its class."""


@attrs.frozen(eq=False, repr=False)
class Model(abc.ABC):
    """The base of fitted models, such as `Tree`."""

    kind: ClassVar[str]
    """The `model` key of its saved file."""

    columns: tuple[Column, ...]
    target: Column
    recipe: dict[str, Any] = attrs.field(kw_only=True)
    """The recipe that made it, as component text by slot."""
    costs: Floats | None = attrs.field(default=None, converter=as_frozen, kw_only=True)
    """[true class, predicted class]. With costs, the prediction is the class of least expected cost."""
    notes: dict[str, Any] = attrs.field(factory=dict, kw_only=True)
    """What components recorded during the fit, such as a pruning path. Notes are not saved."""
    outputs: tuple[str, ...] = attrs.field(default=(), kw_only=True)
    """The names of the numbers in a leaf, unless it holds probabilities or just the one number of `target`."""
    n_predicted: int = attrs.field(default=1, kw_only=True)
    """How many of the first outputs are the prediction. The others, such as a curve, go with it."""
    class_weights: Floats | None = attrs.field(default=None, converter=as_frozen, kw_only=True)
    """[class]: the factor by which the fit multiplied its rows' weights, if that was recorded."""
    left_out: dict[str, str] = attrs.field(factory=dict, kw_only=True)
    """Why the fit left out each of these columns, by name. They are not in `columns`."""

    @property
    def is_regression(self) -> bool:
        return self.target.kind == "numeric"

    @property
    def classes(self) -> tuple[Any, ...]:
        """The classes, in the order of `predict_proba`'s columns; none for regression."""
        return self.target.categories

    @property
    def output_names(self) -> tuple[Any, ...]:
        """One for each column of `predict_outputs`: `outputs`, the classes, or the target's name."""
        return self.outputs or self.classes or (self.target.name,)

    @property
    def columns_used(self) -> Bools:
        """[column]: some test, surrogate or linear leaf reads it."""
        return self._predictor.needed.copy()

    def predict(self, X: Any, *, n_jobs: int | None = None) -> NDArray[Any]:
        """[row]: a class, with the type that it came in, or a number. With several targets, [row, target]."""
        names = self.output_names[: self.n_predicted] if self.n_predicted > 1 else "prediction"
        return self._by_row(X, lambda predictor, cells: self._labels(predictor, cells, n_jobs), names)

    def predict_proba(self, X: Any, *, n_jobs: int | None = None) -> Floats:
        """[row, class]: probabilities, in the order of `classes`."""
        if self.is_regression:
            raise DataTypeError(f"A regression {self.kind} has no probabilities. Use predict.")
        return self._by_row(X, lambda predictor, cells: predictor.values(cells, n_jobs), self.classes)

    def predict_outputs(self, X: Any, *, n_jobs: int | None = None) -> Floats:
        """[row, output]: all that the leaves hold, in the order of `output_names`."""
        return self._by_row(X, lambda predictor, cells: predictor.values(cells, n_jobs), self.output_names)

    def report(
        self,
        X: Any,
        y: Any = None,
        *,
        sample_weight: Any = None,
        weights_are: str | None = None,
        positive: Any = None,
        n_jobs: int | None = None,
    ) -> "Report":
        """How well it does on these rows, beside a baseline; for a tree, also leaf by leaf.

        `y` and `sample_weight` are values, or columns of X. Without `y`, X must have the target's column.
        `positive` is the class whose rate is shown: by default the later of two, or else each leaf's label.
        """
        from dtcore.judging.report import report

        weights = {"sample_weight": sample_weight, "weights_are": weights_are}
        return report(self, X, y, positive=positive, n_jobs=n_jobs, **weights)

    def contributions(self, X: Any, *, n_jobs: int | None = None) -> "Contributions":
        """Exact Shapley values: `values[row, column, output]` and `base[output]`, which sum to the prediction."""
        from dtcore.attribution import contributions

        return contributions(self, X, n_jobs=n_jobs)

    def encode(self, X: Any) -> Floats:
        """cells[row, column], as the model reads them: numbers and category codes, with NaN for missing."""
        return self._encoded(X).cells

    def predict_encoded(self, cells: Floats, *, n_jobs: int | None = None) -> Floats:
        """`predict_outputs`, for encoded rows."""
        return self._predictor.values(cells, n_jobs)

    def labels_encoded(self, cells: Floats, *, n_jobs: int | None = None) -> NDArray[Any]:
        """`predict`, for encoded rows."""
        return self._labels(self._predictor, cells, n_jobs)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as JSON, for `dtcore.load`. If that fails, any earlier file stays whole."""
        from dtcore.tree.files import save

        save(self, path)

    def to_pmml(self, path: str | os.PathLike[str] | None = None) -> str:
        """A tree or a forest as PMML 4.4, which is also written to any `path`.

        The outputs are `prediction`, and `probability(CLASS)` for each class.
        """
        from dtcore.export.pmml import to_pmml

        return to_pmml(self, path)

    def to_onnx(self, path: str | os.PathLike[str] | None = None) -> bytes:
        """A tree or a forest as an ONNX model, which is also written to any `path`. It needs the extra `onnx`.

        Each column used is an input [row, 1]: of doubles, or of categories as text, with "" for missing.
        The outputs are `prediction` and `probabilities`.
        """
        from dtcore.export.onnx import to_onnx

        return to_onnx(self, path)

    @abc.abstractmethod
    def validate(self) -> None:
        """Raise a DataError, naming the fault, unless it is well formed."""

    @abc.abstractmethod
    def _saved_parts(self) -> dict[str, Any]:
        """The keys of its file that follow those which every model has."""

    @property
    @abc.abstractmethod
    def _predictor(self) -> Predicts: ...

    @property
    @abc.abstractmethod
    def _thresholds(self) -> list[Floats]:
        """[column]: the numbers that its values are compared with."""

    @cached_property
    def _class_array(self) -> NDArray[Any]:
        return label_array(self.classes)

    def _labels(self, predictor: Predicts, cells: Floats, n_jobs: int | None) -> NDArray[Any]:
        if self.is_regression:
            values = predictor.values(cells, n_jobs, self.n_predicted)
            return values[:, 0] if self.n_predicted == 1 else values
        return self._class_array.take(predictor.labels(cells, n_jobs))

    def _constant(self, values: Floats, class_index: int | None = None) -> Constant:
        """A view of values[output]. Without `class_index`, a classifier's is decided from the values."""
        if self.is_regression:
            size = self.n_predicted
            prediction = values.item(0) if size == 1 else tuple(values[:size].tolist())
            return Constant(self.output_names, values, prediction)
        at = decide(values[None], self.costs).item(0) if class_index is None else class_index
        return Probabilities(self.classes, values, self.classes[at], at)

    def _encoded(self, X: Any, needed: Bools | None = None, among: list[int] | None = None) -> Encoded:
        """Rows that can be compared with the thresholds as they are.

        A narrow float is as stored, unless a threshold lies between its two readings. Then it is as written.
        With `among`, X and the result have only the columns at those positions.
        """
        columns = self.columns if among is None else [self.columns[at] for at in among]
        encoded = encode(X, columns, needed=needed)
        for position, bits in encoded.narrow.items():
            cells = encoded.cells[:, position]  # a copy of the caller's, since it was widened
            in_doubt = np.isin(
                cells, values_in_doubt(self._thresholds[among[position] if among else position], bits)
            )
            cells[in_doubt] = as_written(narrowed(cells[in_doubt], bits))
        return encoded

    def _in_blocks(self, X: Any) -> Iterable[tuple[Predicts, Floats]]:
        """`_prepared`, for all the rows at once or, if X is sparse, for each run of them."""
        if is_sparse(X):
            return ((self._predictor, cells) for cells in dense_blocks(self, X))
        return [self._prepared(X)]

    def _by_row(
        self, X: Any, answer: Callable[[Predicts, Floats], NDArray[Any]], names: Any = ()
    ) -> NDArray[Any]:
        """For a Dask frame the answer is lazy: a series of this name, or a frame with these columns."""
        if is_dask_frame(X):
            from dtcore.tree.lazy import by_partition

            empty = answer(self._predictor, np.empty((0, len(self.columns))))
            return by_partition(X, lambda part: self._by_row(part, answer, names), empty, names)  # type: ignore[no-any-return]
        answers = list(itertools.starmap(answer, self._in_blocks(X)))
        return answers[0] if len(answers) == 1 else np.concatenate(answers)

    def _prepared(self, X: Any) -> tuple[Predicts, Floats]:
        """The predictor for these rows, and the columns that it reads, encoded.

        For narrow floats it is quicker to move the thresholds than the cells. But a linear term uses the cell
        itself, which must be the one that `encode` and the exports give.
        """
        predictor = self._predictor
        if predictor.has_terms:
            encoded = self._encoded(X, predictor.needed)
        elif self._is_read_in_place(X):
            return predictor.for_narrow(narrow_columns(X)), X
        else:
            encoded = encode(X, self.columns, needed=predictor.needed)
            predictor = predictor.for_narrow(encoded.narrow)
        if encoded.unseen:
            warn_of_unseen_columns(encoded, self.columns, stacklevel=5)
        return predictor, encoded.cells

    def _is_read_in_place(self, X: Any) -> bool:
        """To copy a long float32 array would take as long as to predict for it."""
        return (
            type(X) is np.ndarray
            and X.dtype == np.float32
            and X.size > LONG_ARRAY
            and X.shape[1:] == (len(self.columns),)
            and all(column.kind == "numeric" for column in self.columns)
        )
