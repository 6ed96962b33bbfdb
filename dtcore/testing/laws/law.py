"""What a law is, and the comparisons that laws share."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from dtcore.hooks.traits import Trait
from dtcore.testing.sample import Sample
from dtcore.testing.strategies import data_tables
from dtcore.testing.subject import Subject
from dtcore.tree import Tree

TOLERANCE = 1e-6
"""Of a number's size, or of 1. The square root of a variance that rounding left at 1e-15 must pass for 0."""

Check = Callable[[Subject, Any], None]
Examples = Callable[[Subject], st.SearchStrategy[Any]]


class Broken(Exception):
    """What an example showed."""


@attrs.frozen
class Law:
    check: Check = attrs.field(repr=False)
    examples: Examples = attrs.field(repr=False)
    slots: tuple[str, ...]
    """Those that it is for, where "recipe" is a whole recipe; empty for all."""
    trait: Trait | None
    """It holds only where this is declared."""
    unless: Callable[[Subject], bool] | None = attrs.field(repr=False)

    @property
    def name(self) -> str:
        return self.check.__name__

    @property
    def summary(self) -> str:
        return " ".join(inspect.cleandoc(self.check.__doc__ or "").split())

    def applies_to(self, subject: Subject) -> bool:
        return (
            (not self.slots or subject.slot in self.slots)
            and (self.trait is None or subject.declares(self.trait))
            and not (self.unless and self.unless(subject))
        )


class Laws(list[Law]):
    def add(
        self,
        examples: Examples,
        *slots: str,
        trait: Trait | None = None,
        unless: Callable[[Subject], bool] | None = None,
    ) -> Callable[[Check], Check]:
        """A decorator. The function's name and docstring are the law's."""

        def register(check: Check) -> Check:
            self.append(Law(check, examples, slots, trait, unless))
            return check

        return register


def samples(**options: Any) -> Callable[[Subject], st.SearchStrategy[Sample]]:
    """`data_tables` that suit the subject, for each task that it takes."""

    def examples(subject: Subject) -> st.SearchStrategy[Sample]:
        suited: dict[str, Any] = {"extra": subject.extra, "columns": subject.columns or (1, 4)} | options
        return st.one_of(
            [
                data_tables(host.task, most_classes=2 if host.has(Trait.TWO_CLASSES) else 4, **suited)
                for host in subject.hosts.values()
            ]
        )

    return examples


def require(holds: Any, otherwise: str) -> None:
    if not np.all(holds):
        raise Broken(otherwise)


def drawn(tree: Tree) -> str:
    """Its branches, indented, without the notes beneath them."""
    return textwrap.indent(tree.to_text(surrogates=True).partition("\n\n")[0], "    ")


def close(one: Any, other: Any) -> bool:
    return np.shape(one) == np.shape(other) and np.allclose(one, other, TOLERANCE, TOLERANCE, equal_nan=True)


def require_same(one: Tree, other: Tree, change: str) -> None:
    """The same tests, and the same counts, shares and predictions within rounding."""
    a, b = one.structure.packed(), other.structure.packed()
    is_same = all(
        close(mine, theirs)
        for mine, theirs in ((a.counts, b.counts), (a.shares, b.shares), (one.values, other.values))
    ) and all(
        repr(getattr(a, name).tolist()) == repr(getattr(b, name).tolist())  # NaN differs from itself
        for name in ("tests", "links", "surrogates", "groups")
    )
    if not is_same:
        unseen = "\n(They differ in their predictions or shares.)" * (drawn(one) == drawn(other))
        raise Broken(f"The tree is\n{drawn(one)}\nbut {change}, it is\n{drawn(other)}{unseen}")
