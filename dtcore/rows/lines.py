"""Segments whose categorical values stand in the line that a component asked for."""

import numpy as np

from dtcore.arrays import Floats
from dtcore.kernels.layouts import BestSplits
from dtcore.kernels.lining_up import Lines, line_up, list_groups
from dtcore.rows.node_rows import NodeRows
from dtcore.rows.segments import Segments


class LinedUp:
    def __init__(self, given: Segments, rows: NodeRows, direction: Floats) -> None:
        """`direction[node, statistic]` is the answer to `dtcore_line_up`. The given segments are used up."""
        fields, size, lists, room, longest, _ = given
        self._rows, items, by_value = rows, np.empty((1, room), np.uint32), np.empty((2, room), np.int32)
        self._lines = Lines(np.empty(size + 1, np.int64), by_value[0], by_value[1])
        scratch, index = (np.empty(longest), np.empty((2, longest + 1), np.uint32)), rows.index
        line_up(fields, lists, index.ordered, index.codes, direction, *scratch, self._lines, items[0])
        self.segments = given._replace(lists=lists._replace(items=items), has_lines=True)

    def record_groups(self, best: BestSplits) -> None:
        """Once the segments' cuts are in `best`."""
        list_groups(self.segments.fields, self._lines, self._rows.index.codes, self._rows.entries.rows, best)
