"""Predictions for a Dask frame, which are made only when they are asked for."""

import functools
from collections.abc import Callable
from typing import Any

import pandas as pd
from numpy.typing import NDArray


def by_partition(frame: Any, predict: Callable[[Any], NDArray[Any]], empty: NDArray[Any], names: Any) -> Any:
    """A series or a frame with the same index. `empty` is the prediction for no rows."""
    answer = functools.partial(_answer, predict, empty, names)
    return frame.map_partitions(answer, meta=answer(frame._meta))


def _answer(predict: Callable[[Any], NDArray[Any]], empty: NDArray[Any], names: Any, part: Any) -> Any:
    values = predict(part) if len(part) else empty
    if values.ndim == 1:
        return pd.Series(values, part.index, values.dtype, names)
    return pd.DataFrame(values, part.index, list(names or range(values.shape[1])))
