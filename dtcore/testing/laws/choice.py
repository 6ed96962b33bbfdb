"""The builder's choice at the root: between a perfect test and useless ones, and against brute force."""

import attrs
import numpy as np
from hypothesis import strategies as st

from dtcore.data import prepare
from dtcore.hooks.components import SLOT_HOOKS
from dtcore.hooks.traits import Trait
from dtcore.recipes import Recipe
from dtcore.testing.laws.criteria import LARGE
from dtcore.testing.laws.law import TOLERANCE, Broken, Laws, drawn, require, samples
from dtcore.testing.probing import Root, at_root
from dtcore.testing.sample import Sample
from dtcore.testing.subject import Subject

LAWS = Laws()

ROUNDING = 1e-7
"""Scores this near may pass for a tie, even near 0: a square root turns rounding of 1e-15 into 3e-8."""


def _perfect_and_useless(subject: Subject) -> st.SearchStrategy[Sample]:
    """The first column parts two targets, and the others say nothing of them."""
    first, *others = subject.columns or ("x0", "x1")

    def sample(host: Recipe, weight: int) -> Sample:
        low, high = subject.two_values(host)
        X = {first: [0.0, 0.0, 1.0, 1.0]} | {name: [0.0, 1.0, 0.0, 1.0] for name in others}
        return Sample(X, [low, low, high, high], [float(LARGE * weight)] * 4)

    return st.builds(sample, st.sampled_from(list(subject.hosts.values())), st.integers(1, 9))


@LAWS.add(
    _perfect_and_useless, "dtcore_choose_cut", "dtcore_charge", unless=lambda subject: subject.redefines_y
)
def perfect_column_wins(subject: Subject, sample: Sample) -> None:
    """At large counts, a perfect test does not lose to useless ones in every column that it is put in. Not
    where extra columns or a target of the recipe's own give `y` another meaning."""
    names, cells = list(sample.X), list(sample.X.values())
    for at, perfect in enumerate(names):
        moved = attrs.evolve(sample, X=dict(zip(names, cells[-at:] + cells[:-at], strict=True)))
        tree = subject.fit(moved, lambda host: subject.bare(host).add("max_depth(1)"))
        if tree.root.test is None or tree.root.test.column.name == perfect:
            return
    raise Broken(f"{perfect} parts the targets, but it grew\n{drawn(tree)}\nHigher must be better.")


def _complete_samples(subject: Subject) -> st.SearchStrategy[Sample]:
    kinds = ("numeric",) if subject.declares(Trait.TWO_BRANCHES) else ("numeric", "categorical")
    return samples(kinds=kinds, missing=False)(subject).filter(lambda sample: len(set(sample.y)) > 1)


def _has_a_say(subject: Subject) -> bool:
    return subject.answers(
        *SLOT_HOOKS["stopping"],
        *("dtcore_choose_cut", "dtcore_charge", "dtcore_choose_column"),
        *("dtcore_group", "dtcore_propose", "dtcore_prepare"),
    )


@LAWS.add(_complete_samples, "criterion", unless=_has_a_say)
def brute_force(subject: Subject, sample: Sample) -> None:
    """The builder's test scores as well as the best of all tests, each tabulated and scored alone. Not for a
    component that also has a say in which tests are tried or chosen."""
    host = subject.bare(subject.host_for(sample)).replace(numeric_split="threshold")
    host = host if host.has(Trait.TWO_BRANCHES) else host.replace(categorical_split="multiway")
    plain = attrs.evolve(subject, recipe=host, given_extra=subject.extra)
    if _has_a_say(Subject(host.criterion)):  # the one that it wraps
        return
    tree = plain.fit(sample, lambda host: host.add("max_depth(1)"))
    dataset = prepare(**attrs.asdict(sample, recurse=False), task=host.task)
    found = at_root(plain, dataset, _score_every_test)
    test, chosen = tree.root.test, -np.inf
    if test:
        low = None if test.cut is None else max(x for x in sample.X[test.column.name] if x <= test.cut)
        chosen = found[test.column.name, low]
    for (name, low), score in found.items():
        require(
            chosen >= score - max(TOLERANCE * abs(score), ROUNDING),
            f"The builder chose\n{drawn(tree)}\nwhich scores {chosen:.9g}, but the test on {name}"
            f"{'' if low is None else f' <= {low}'} scores {score:.9g}. Is dtcore_scale too large?",
        )


def _score_every_test(root: Root) -> dict[tuple[str, float | None], float]:
    dataset, found = root.context.dataset, {}
    weighted = root.statistics * (1 if dataset.weights is None else dataset.weights[:, None])
    if not root.context.target.is_mixed(root.nodes._facts.summary).all():
        return {}
    for position, (column, cells) in enumerate(zip(dataset.table.columns, dataset.table.cells, strict=True)):
        values = np.unique(cells)
        tests = [(None, values[:, None] == cells, None)] if len(values) > 1 else []
        if column.kind == "numeric":
            pairs = zip(values[:-1, None], values[1:, None], strict=True)
            tests = [(low.item(), np.array([cells <= low, cells > low]), (low, high)) for low, high in pairs]  # type: ignore[misc]
        for low, members, bounds in tests:
            [score] = root.score((members @ weighted)[None], position, bounds, members.argmax(axis=0)[None])
            found[column.name, low] = score if np.isfinite(score) else -np.inf
    return found  # type: ignore[return-value]
