"""Short names for the array types in annotations, read-only views, and arrays made on first use."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Seeds = NDArray[np.uint64]
Records = NDArray[np.void]

Anything = TypeVar("Anything")


def frozen(array: Anything) -> Anything:
    """A view that cannot be written through. What is no array stays as it is."""
    if not isinstance(array, np.ndarray):
        return array
    view = array.view()
    view.setflags(False)  # type: ignore[call-arg]  # by position, which is quicker
    return view


def sum_by(groups: Ints, values: Floats | None, n_groups: Any = 0) -> Floats:
    """`[group]`: the sum of the values in each group, or their number."""
    return np.bincount(groups, values, n_groups).astype(np.float64, copy=False)


def join_records(arrays: Sequence[NDArray[Any]]) -> Records:
    """A copy of some records, end to end. NumPy's own takes many times as long, as it goes field by field."""
    return np.concatenate([np.ascontiguousarray(array).view(np.uint8) for array in arrays]).view(
        arrays[0].dtype
    )


def as_frozen(array: Any) -> Any:
    """`frozen` as an attrs converter: mypy cannot follow a generic one."""
    return frozen(array)


class lazy(Generic[Anything]):
    """`functools.cached_property` without the lock that makes all threads take turns on Python 3.11."""

    def __init__(self, compute: Callable[[Any], Anything]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Anything:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value
