"""Short names for the array types in annotations, and read-only views."""

from typing import Any, TypeVar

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


def as_frozen(array: Any) -> Any:
    """`frozen` as an attrs converter: mypy cannot follow a generic one."""
    return frozen(array)
