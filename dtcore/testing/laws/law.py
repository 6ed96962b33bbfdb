"""What a law is, and the comparisons that laws share."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from dtcore.arrays import Floats
from dtcore.hooks.traits import Trait
from dtcore.kernels.records import LINEAR
from dtcore.testing.sample import Sample
from dtcore.testing.strategies import data_tables
from dtcore.testing.subject import Subject
from dtcore.tree import Tree
from dtcore.tuning import Tuning

PIECEMEAL = Tuning(batch_bytes=0, task_cells=64, table_cells=64)
"""A batch for each node, and a few candidates at a time."""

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
    """The slots and hooks that it is for, wrappers included, where "recipe" is a whole recipe; empty for all."""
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
            (not self.slots or not subject.roles.isdisjoint(self.slots))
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
        suited: dict[str, Any] = {"extra": subject.extra, "columns": subject.columns or (1, 4)}
        suited |= {"targets": subject.targets} | options
        return st.one_of(
            [
                data_tables(host.task, most_classes=2 if host.has(Trait.TWO_CLASSES) else 4, **suited)
                for host in subject.hosts.values()
            ]
        )

    return examples


def weighted_samples(subject: Subject) -> st.SearchStrategy[Sample]:
    """With whole weights, which are not all 1."""

    def weighted(sample: Sample) -> Sample:
        return attrs.evolve(sample, sample_weight=sample.sample_weight or [2.0] + [1.0] * (len(sample.y) - 1))

    return samples(weights=(1, 2, 3))(subject).map(weighted)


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
    (exact, rounded), (other_exact, other_rounded) = _contents(one), _contents(other)
    if exact != other_exact or not all(map(close, rounded, other_rounded)):
        unseen = "\n(They differ in their predictions or shares.)" * (drawn(one) == drawn(other))
        raise Broken(f"The tree is\n{drawn(one)}\nbut {change}, it is\n{drawn(other)}{unseen}")


def _contents(tree: Tree) -> tuple[str, list[Floats]]:
    """What must be equal, as text since NaN differs from itself, and the numbers that come from sums."""
    structure = tree.structure.packed()
    tests, terms = structure.tests.copy(), structure.terms
    is_linear = tests["kind"] == LINEAR
    rounded = [structure.counts, structure.shares, tree.values, tests["threshold"][is_linear]]
    rounded += [terms["weight"], _slopes(tree)]
    tests["threshold"][is_linear] = 0
    exact = tests, structure.links, structure.surrogates, structure.groups, structure.bounds, terms["column"]
    return repr([array.tolist() for array in exact]), rounded


def _slopes(tree: Tree) -> Floats:
    """`[node, column, category]`, so that a weight which rounding left near 0 equals an absent term."""
    if tree.slopes is None:
        return np.empty(0)
    width = 1 + max(len(column.categories) for column in tree.columns) if tree.columns else 1
    weights, slopes = (
        np.zeros((tree.n_nodes, len(tree.columns), width)),
        tree.slopes.take(np.arange(tree.n_nodes)),
    )
    node = np.arange(tree.n_nodes).repeat(np.diff(slopes.first))
    weights[node, slopes.terms["column"], slopes.terms["category"]] = slopes.terms["weight"]
    return weights
