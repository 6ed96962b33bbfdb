"""A progress bar over the folds."""

import contextlib
import sys
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def counting(description: str, total: int, *, shown: bool = True) -> Iterator[Callable[[], None]]:
    """A function to call after each step. The bar appears only on a terminal or in a notebook."""
    if not (shown and total and (sys.stderr.isatty() or "ipykernel" in sys.modules)):
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda: bar.advance(task)
