import math
import numbers
from typing import Any

import attrs
import numpy as np

from dtcore.plugin import Bools, Component, Context, Floats, Ints, OpenNodes, hookimpl
from dtcore.plugin.compiled import kernel

STREAM = 2001
"""Its own stream of random numbers, so that its draws are not those of another component."""


def _check_size(_: object, field: "attrs.Attribute[Any]", size: Any) -> None:
    is_whole = isinstance(size, numbers.Integral)
    fits = isinstance(size, numbers.Real) and size > 0 and (is_whole or size <= 1)  # type: ignore[operator]
    if isinstance(size, bool) or not (fits or (isinstance(size, str) and size in ("auto", "sqrt", "log2"))):
        raise ValueError(
            f"the columns to try are a whole number, a share up to 1.0, 'auto', 'sqrt' or 'log2'; got {size!r}."
        )


@attrs.frozen
class RandomColumns(Component):
    """Each node tries only a few columns, drawn at random (Breiman 2001, "Random forests").

    `n` is their number, their share as a float, "sqrt" or "log2" of all, or "auto": the square root for classes
    and a third for numbers. They are drawn from the columns that vary at the node, so no draw is wasted.
    """

    n: float | str = attrs.field(default="auto", validator=_check_size, eq=repr)  # 1 is not 1.0

    @hookimpl
    def dtcore_columns(self, nodes: OpenNodes, context: Context) -> Bools | None:
        n_columns = len(context.columns)
        if (size := self._size(n_columns, context.is_regression)) >= n_columns:
            return None
        drawn = np.zeros((len(nodes), n_columns), np.bool_)
        _draw(nodes.varies, nodes.random(size, STREAM), np.empty(n_columns, np.int64), drawn)
        return drawn

    def _size(self, n_columns: int, is_regression: bool) -> int:
        if isinstance(self.n, str):
            root = math.sqrt(n_columns)
            size = {
                "auto": n_columns / 3 if is_regression else root,
                "sqrt": root,
                "log2": math.log2(n_columns),
            }
            return max(1, int(size[self.n]))
        return max(1, int(self.n if isinstance(self.n, numbers.Integral) else self.n * n_columns))


@kernel
def _draw(varies: Bools, random: Floats, urn: Ints, drawn: Bools) -> None:
    for node in range(len(varies)):
        n_left = 0
        for column in range(len(urn)):
            urn[n_left] = column
            n_left += varies[node, column]
        for draw in range(min(n_left, random.shape[1])):
            at = int(random[node, draw] * n_left)
            n_left -= 1
            drawn[node, urn[at]], urn[at] = True, urn[n_left]
