"""The builder's choice at the root, against brute force."""

import attrs
import numpy as np
from hypothesis import strategies as st

from dtcore.data import prepare
from dtcore.hooks.traits import Trait
from dtcore.testing.laws.law import TOLERANCE, Laws, drawn, require, samples
from dtcore.testing.probing import Root, at_root
from dtcore.testing.sample import Sample
from dtcore.testing.subject import Subject

LAWS = Laws()

ROUNDING = 1e-7
"""Scores this near may pass for a tie, even near 0: a square root turns rounding of 1e-15 into 3e-8."""


def _complete_samples(subject: Subject) -> st.SearchStrategy[Sample]:
    kinds = ("numeric",) if subject.declares(Trait.TWO_BRANCHES) else ("numeric", "categorical")
    return samples(kinds=kinds, missing=False)(subject).filter(lambda sample: len(set(sample.y)) > 1)


@LAWS.add(
    _complete_samples,
    "criterion",
    unless=lambda subject: subject.answers("dtcore_choose_cut", "dtcore_choose_column"),
)
def brute_force(subject: Subject, sample: Sample) -> None:
    """The builder's test scores as well as the best of all tests, each tabulated and scored alone. Not for a
    criterion that makes its own choice."""
    plain = Subject(subject.item, None, subject.extra, subject.columns)
    tree = plain.fit(sample, lambda host: host.add("max_depth(1)"))
    dataset = prepare(**attrs.asdict(sample, recurse=False), task=plain.host.task)
    found = at_root(plain.host, dataset, _score_every_test)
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
    for position, (column, cells) in enumerate(zip(dataset.table.columns, dataset.table.cells, strict=True)):
        values = np.unique(cells)
        tests = [(None, values[:, None] == cells, None)] if len(values) > 1 else []
        if column.kind == "numeric":
            pairs = zip(values[:-1, None], values[1:, None], strict=True)
            tests = [(low.item(), np.array([cells <= low, cells > low]), (low, high)) for low, high in pairs]  # type: ignore[misc]
        for low, members, bounds in tests:
            [score] = root.score((members @ weighted)[None], position, bounds)
            found[column.name, low] = score if np.isfinite(score) else -np.inf
    return found  # type: ignore[return-value]
