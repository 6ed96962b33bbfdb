"""Short names for the array types in annotations."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Seeds = NDArray[np.uint64]
Records = NDArray[np.void]
