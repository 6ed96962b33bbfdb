"""Sizes and switches that change how fast a tree is grown, and never the tree."""

import attrs


@attrs.frozen(kw_only=True)
class Tuning:
    batch_bytes: int = 32 * 2**20
    """A batch of nodes may take this much, or as much as the root did."""
    task_cells: int = 2**17
    """Rows times columns that one task scans: its runs stay in cache, and Ctrl-C is seen between tasks."""
    table_cells: int = 2**17
    """Numbers in the tables that a hook is given at once."""
    thread_cells: int = 2**16
    """Rows times columns below which work is not worth sharing between threads."""
    few_values: int = 255
    """A column with no more values is counted, not kept sorted. Its codes must fit in a byte."""
    shortcuts: bool = True
    """Whether to skip cuts that declared traits show cannot win."""
