"""Look inside a fit, where a law needs the context."""

from collections.abc import Callable, Generator
from typing import Any, Generic, TypeVar, cast

import attrs

from dtcore.hooks.context import Context
from dtcore.hooks.markers import hookimpl
from dtcore.recipes import Recipe
from dtcore.testing.sample import Sample
from dtcore.testing.subject import Subject
from dtcore.tree import Tree

Result = TypeVar("Result")
Wrapper = Generator[None, Any, Any]


@attrs.frozen(eq=False)
class Visitor(Generic[Result]):
    """A component that calls a function during a fit, and keeps what came of it."""

    slot = "extras"

    function: Callable[..., Result]
    _outcome: list[Result | Exception] = attrs.field(init=False, factory=list)

    def visit(self, *arguments: Any) -> None:
        try:
            self._outcome.append(self.function(*arguments))
        except Exception as error:  # raised again after the fit, which would put this component's name on it
            self._outcome.append(error)

    def raise_any(self) -> None:
        for outcome in self._outcome:
            if isinstance(outcome, Exception):
                raise outcome

    def result(self) -> Result:
        """That of the first visit."""
        self.raise_any()
        return cast(Result, self._outcome[0])


@attrs.frozen(eq=False)
class _AtGrown(Visitor[Result]):
    @hookimpl
    def dtcore_grown(self, tree: Tree, context: Context) -> None:
        if not context.nested:
            self.visit(tree, context)


def unpruned(recipe: Recipe) -> Recipe:
    return recipe.replace(pruning=[]) if recipe.pruning else recipe


def when_grown(
    subject: Subject,
    sample: Sample,
    look: Callable[[Tree, Context], Result],
    change: Callable[[Recipe], Recipe] = unpruned,
) -> Result:
    """What `look` makes of the tree before any pruning, and of its context."""
    visitor = _AtGrown(look)
    subject.fit(sample, lambda host: change(host).add(visitor))
    return visitor.result()
