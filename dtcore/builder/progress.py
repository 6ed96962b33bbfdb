"""Progress bars: for one tree, as one more component of its recipe, and for many."""

from __future__ import annotations

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import attrs

from dtcore.hooks.context import Context
from dtcore.hooks.fit import RecipeLike
from dtcore.hooks.markers import hookimpl

PATIENCE = 0.5
"""Seconds before the bar appears, so that a quick fit shows nothing and imports nothing."""


class Bar:
    """Any thread may move it. It is shown only on a terminal, or in a notebook."""

    def __init__(self, stage: str, total: float) -> None:
        self._began, self._lock = time.monotonic(), threading.Lock()
        self._stage, self._done, self._total = stage, 0.0, total
        self._display: Any = None
        self._is_open = True

    @staticmethod
    def can_show() -> bool:
        return sys.stderr.isatty() or "ipykernel" in sys.modules

    def advance(self, done: float = 0.0, total: float = 0.0, stage: str | None = None) -> None:
        with self._lock:
            self._stage, self._done, self._total = (
                stage or self._stage,
                self._done + done,
                self._total + total,
            )
            if self._display is None and self._is_open and time.monotonic() - self._began >= PATIENCE:
                from rich.console import Console
                from rich.progress import Progress

                self._display = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
                self._display.add_task(self._stage)
                self._display.start()
            if self._display is not None:
                self._display.update(0, description=self._stage, completed=self._done, total=self._total)

    def close(self) -> None:
        self._is_open = False  # a worker's news may come late
        if self._display is not None:
            self._display.stop()


@attrs.frozen(eq=False)
class ProgressBar:
    bar: Bar = attrs.field(init=False, factory=lambda: Bar("Growing", 0.0))

    @hookimpl
    def dtcore_start(self, context: Context) -> None:
        self.bar.advance(total=context.weight)

    @hookimpl
    def dtcore_settled(self, weight: float) -> None:
        self.bar.advance(weight)

    @hookimpl
    def dtcore_grown(self, context: Context) -> None:
        self.bar.advance(stage="Pruning" if context.recipe.pruning else None)


@contextlib.contextmanager
def watching(recipe: RecipeLike) -> Iterator[RecipeLike]:
    """The recipe with a bar that follows its rows to their leaves."""
    watcher = ProgressBar()
    with contextlib.closing(watcher.bar):
        yield recipe.add(watcher) if Bar.can_show() else recipe


@contextlib.contextmanager
def counting(n_trees: int, is_wanted: bool) -> Iterator[Callable[[int], None]]:
    """A function to be told how many more of these trees are done."""
    with contextlib.closing(Bar(f"Growing {n_trees:,} trees", n_trees)) as bar:
        yield bar.advance if is_wanted and Bar.can_show() else lambda _: None
