"""Sizes and switches that change how fast a tree is grown, and never the tree."""

import attrs


@attrs.frozen(kw_only=True)
class Tuning:
    batch_bytes: int = 96 * 2**20
    """A batch of nodes may take this much, or as much as the root did."""
    task_cells: int = 2**18
    """Rows times columns that one task scans: its runs stay in cache, and Ctrl-C is seen between tasks."""
    table_cells: int = 2**17
    """Numbers in the tables that a hook is given at once."""
    thread_cells: int = 2**17
    """Rows times columns below which a batch is not worth sharing between threads.

    A table needs six times as many to start a thread at all. Two threads that take turns at the interpreter
    keep pulling its memory from each other's caches, which on a smaller table costs more than they gain.
    """
    few_values: int = 255
    """A column with no more values gets a histogram, and no sorted list. At most 255."""
    worker_bytes: int | None = None
    """What one task on a cluster may use. By default it follows the workers' memory."""
    shortcuts: bool = True
    """Whether to skip cuts that declared traits show cannot win."""
