"""The warning for a column that has nothing in common with its training values."""

import warnings
from collections.abc import Sequence

import numpy as np

from dtcore.data import Column, Encoded
from dtcore.data.phrases import first_few
from dtcore.errors import UnseenValuesWarning


def warn_of_unseen_columns(encoded: Encoded, columns: Sequence[Column], stacklevel: int) -> None:
    """Warn once for each such column. The text names no new value, so Python does not repeat it for each row."""
    for position, column in enumerate(columns):
        if column.name in encoded.unseen and np.isnan(encoded.cells[:, position]).all():
            warnings.warn(
                f"No value of column {column.name!r} was seen in training, so each is taken as missing. "
                f"The tree knows {first_few(map(repr, column.categories))}.",
                UnseenValuesWarning,
                stacklevel=stacklevel + 1,
            )
