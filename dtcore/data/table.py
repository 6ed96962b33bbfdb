"""A table as the builder reads it: typed columns of numbers or category codes."""

from typing import Any, Literal

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats

Kind = Literal["numeric", "ordinal", "categorical"]


@attrs.frozen
class Column:
    """What a column is, without its cells. A tree keeps these."""

    name: str
    kind: Kind
    categories: tuple[Any, ...] = ()
    """The values of an ordinal or categorical column, in order, with the types they came in."""
    declared: bool = False
    """The categories were declared, so they stay even where no row has them."""
    time: Literal["date", "datetime"] | None = None
    """A numeric column of dates or times holds seconds since 1970-01-01 UTC."""
    positional: bool = False
    """The input gave no name, so `name` is made up."""


@attrs.frozen(eq=False)
class Table:
    """Columns of equal length."""

    columns: tuple[Column, ...]
    cells: tuple[NDArray[Any], ...]
    """For each column: float64 with NaN for missing, or signed integer codes with -1 for missing."""
    n_rows: int


@attrs.frozen(eq=False)
class Dataset:
    """The rows that a tree learns from: each has a target and a positive weight."""

    table: Table
    """The columns that may be split on."""
    target: Column
    """Numeric for regression. Otherwise its categories are the classes."""
    y: NDArray[Any]
    """float64 for regression, else int32 class codes."""
    weights: Floats | None
    """None where every row weighs 1."""
    extra: dict[str, NDArray[np.generic]]
    """Columns that components may read and that are never split on."""
