"""A progress bar on a terminal, as one more component of the recipe."""

from __future__ import annotations

import contextlib
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any

import attrs

from dtcore.hooks.context import Context, RecipeLike
from dtcore.hooks.markers import hookimpl

PATIENCE = 0.5
"""Seconds before the bar appears, so that a quick fit shows nothing and imports nothing."""


@attrs.define(eq=False)
class ProgressBar:
    began: float = attrs.field(init=False, factory=time.monotonic)
    lock: threading.Lock = attrs.field(init=False, factory=threading.Lock)
    display: Any = attrs.field(init=False, default=None)
    done: float = attrs.field(init=False, default=0.0)
    total: float = attrs.field(init=False, default=0.0)
    stage: str = attrs.field(init=False, default="Growing")

    @hookimpl
    def dtcore_start(self, context: Context) -> None:
        with self.lock:
            self.total += context.weight

    @hookimpl
    def dtcore_settled(self, weight: float) -> None:
        with self.lock:
            self.done += weight
            self._show()

    @hookimpl
    def dtcore_grown(self, context: Context) -> None:
        with self.lock:
            self.stage = "Pruning" if context.recipe.pruning else self.stage
            self._show()

    def _show(self) -> None:
        if self.display is None and time.monotonic() - self.began >= PATIENCE:
            from rich.console import Console
            from rich.progress import Progress

            self.display = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self.display.add_task(self.stage)
            self.display.start()
        if self.display is not None:
            self.display.update(0, description=self.stage, completed=self.done, total=self.total)


@contextlib.contextmanager
def watching(recipe: RecipeLike) -> Iterator[RecipeLike]:
    """The recipe with a bar, if standard error is a terminal or a notebook's."""
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        yield recipe
        return
    bar = ProgressBar()
    try:
        yield recipe.add(bar)
    finally:
        if bar.display is not None:
            bar.display.stop()
