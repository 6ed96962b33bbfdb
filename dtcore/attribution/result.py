"""The contributions that users hold."""

from typing import Any

import attrs
import numpy as np

from dtcore.arrays import Floats, Ints
from dtcore.attribution.reasons import Reason, as_columns, leading_reasons
from dtcore.data import Column, Encoded
from dtcore.data.matching import Matcher
from dtcore.data.phrases import count_text
from dtcore.errors import DataError, import_extra, suggest
from dtcore.export.facts import shown_values


@attrs.frozen(eq=False, repr=False)
class Contributions:
    """For each row, `base + values[row].sum(axis=0)` is its prediction: for classes, its probabilities."""

    values: Floats
    """[row, column, output]"""
    base: Floats
    """[output]: the prediction when no column is given."""
    outputs: tuple[Any, ...]
    """The classes, or the names of the predicted numbers."""
    _columns: tuple[Column, ...]
    _rows: Encoded
    _labels: Ints | None
    """[row]: the position of its predicted class."""

    @property
    def columns(self) -> tuple[str, ...]:
        """Their names, in the model's order."""
        return tuple(column.name for column in self._columns)

    def reasons(self, n: int = 3, output: Any = None) -> list[tuple[Reason, ...]]:
        """For each row, the columns that moved its prediction most, up or down: at most `n`, largest first.

        `output` is a class or a target's name. By default it is each row's predicted class, or the first target.
        """
        if not isinstance(n, int | np.integer) or n < 1:
            raise DataError(f"The number of reasons must be a whole number of at least 1, not {n!r}.")
        chosen = self._labels if output is None else self._position(output)
        amounts = self.values[np.arange(len(self)), :, 0 if chosen is None else chosen]
        return leading_reasons(amounts, self._columns, self._rows, n)

    def reason_columns(self, n: int = 3) -> list[tuple[str, Any]]:
        """`reasons` as the named columns of a table. Of several targets, each has its own."""
        if self._labels is not None or len(self.outputs) == 1:
            return as_columns(self.reasons(n), n)
        return [each for name in self.outputs for each in as_columns(self.reasons(n, name), n, f"_{name}")]

    def to_shap(self, output: Any = None) -> Any:
        """A `shap.Explanation`, for shap's plots. Most take one output: name a class or a target.

        If there are several and none is named, the last axis has them all, as with shap's own explainers.
        """
        shap = import_extra("shap", "shap")
        is_whole = output is None and len(self.outputs) > 1
        chosen = slice(None) if is_whole else 0 if output is None else self._position(output)
        shown = np.empty(self._rows.cells.shape, object)
        for position, column in enumerate(self._columns):
            own = shown_values(self._rows, self._columns, position)
            is_number = column.kind == "numeric" and not column.time
            shown[:, position] = ["missing" if one is None else one if is_number else str(one) for one in own]
        return shap.Explanation(
            self.values[:, :, chosen].copy(),
            base_values=np.tile(self.base, (len(self), 1))[:, chosen],
            data=self._rows.cells.copy(),
            display_data=shown,
            feature_names=list(self.columns),
            output_names=list(map(str, self.outputs)) if is_whole else None,
        )

    def _position(self, output: Any) -> int:
        position = Matcher(self.outputs).find(output)
        if position < 0:
            raise DataError(f"There is no output {output!r}. {suggest(str(output), map(str, self.outputs))}")
        return position

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        sizes = zip(self.values.shape, ("row", "column", "output"), strict=True)
        return f"<Contributions: {' x '.join(count_text(size, noun) for size, noun in sizes)}>"
