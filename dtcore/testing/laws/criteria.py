"""The laws of criteria. Most examples are `counts[candidate, branch, class]`."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from dtcore.arrays import Floats
from dtcore.data import prepare
from dtcore.errors import PluginError
from dtcore.hooks.traits import Trait
from dtcore.testing.laws.law import TOLERANCE, Examples, Laws, close, drawn, require, samples
from dtcore.testing.probing import Root, at_root, n_kinds_per_class, score_counts
from dtcore.testing.sample import Sample
from dtcore.testing.strategies import BINARY_FRACTIONS, WHOLE_WEIGHTS, count_tables
from dtcore.testing.subject import Subject

LAWS = Laws()

LARGE = 1000
"""Rows enough that no correction for small samples hides a perfect split."""

ROUNDING = 1e-7
"""Scores this near may pass for a tie, even near 0: a square root turns rounding of 1e-15 into 3e-8."""


def _has_two_branches(subject: Subject) -> bool:
    return subject.declares(Trait.TWO_BRANCHES)


def _tables(**options: Any) -> Examples:
    def examples(subject: Subject) -> st.SearchStrategy[Floats]:
        suited = {"candidates": 1, "branches": 2 if _has_two_branches(subject) else (2, 4)} | options
        n_classes = st.integers(2, 2 if subject.declares(Trait.TWO_CLASSES) else 4)
        return n_classes.flatmap(lambda n: count_tables(classes=n * n_kinds_per_class(subject), **suited))

    return examples


def _scores(subject: Subject, counts: Floats, *others: Floats) -> Floats:
    """The scores of other single tables of the same rows."""
    return np.concatenate(score_counts(subject, counts, *((other, 0) for other in others)))


def _merged(counts: Floats, *groups: Sequence[int]) -> Floats:
    return np.stack([counts[:, list(group)].sum(axis=1) for group in groups], axis=1)


def _shown(counts: Floats, score: float) -> str:
    return f"{counts[0].tolist()} scores {score:.9g}"


@LAWS.add(_tables(), "criterion")
def input_untouched(subject: Subject, counts: Floats) -> None:
    """It leaves its input alone."""
    try:
        _scores(subject, counts, counts)
    except PluginError as error:  # any other is for the next law to name
        require("read-only" not in str(error), f"It writes to its input. Work on a copy. {error}")


@LAWS.add(_tables(weights=(*WHOLE_WEIGHTS, *BINARY_FRACTIONS, 0.1, 1 / 3, 1e-5, 1e7)), "criterion")
def finite(subject: Subject, counts: Floats) -> None:
    """It gives one finite score for each candidate, even with empty branches, absent classes and fractional
    weights. Only a deliberate -inf may rule a candidate out."""
    accidents: list[str] = []
    with np.errstate(divide="call", over="call", call=lambda kind, _: accidents.append(kind)):
        [score] = _scores(subject, counts, counts)
    require(np.isfinite(score) or (score == -np.inf and not accidents), f"{_shown(counts, score)}.")


@LAWS.add(_tables(candidates=(2, 4)), "criterion")
def independent(subject: Subject, counts: Floats) -> None:
    """A candidate's score does not depend on the others in its batch."""
    each = [(table[None], column) for column, table in enumerate(counts)]
    together, *alone = score_counts(subject, counts, (counts, np.arange(len(counts))), *each)
    require(
        close(together, np.concatenate(alone)),
        f"Together they score {together}, and alone {np.concatenate(alone)}.",
    )


def _require_equal_scores(subject: Subject, counts: Floats, *others: Floats) -> None:
    score, *other_scores = _scores(subject, counts, counts, *others)
    for other, other_score in zip(others, other_scores, strict=True):
        require(close(score, other_score), f"{_shown(counts, score)}, but {_shown(other, other_score)}.")


@LAWS.add(_tables(), "criterion")
def branch_order(subject: Subject, counts: Floats) -> None:
    """The order of the branches changes nothing."""
    _require_equal_scores(subject, counts, counts[:, ::-1], np.roll(counts, 1, axis=1))


@LAWS.add(_tables(), "criterion", unless=_has_two_branches)
def empty_branch(subject: Subject, counts: Floats) -> None:
    """An empty branch changes nothing, since tables are padded with them. Not under `two_branches`."""
    _require_equal_scores(subject, counts, np.pad(counts, ((0, 0), (0, 1), (0, 0))))


def _perfect_splits(subject: Subject) -> st.SearchStrategy[Floats]:
    def table(sizes: tuple[int, int]) -> Floats:
        return LARGE * np.diag(np.array(sizes, np.float64)).repeat(n_kinds_per_class(subject), axis=1)[None]

    return st.tuples(st.integers(1, 9), st.integers(1, 9)).map(table)


@LAWS.add(_perfect_splits, "criterion")
def prefers_perfect(subject: Subject, counts: Floats) -> None:
    """At large counts, a perfect split scores above a useless one."""
    useless = counts.sum(axis=2, keepdims=True) * counts.sum(axis=1, keepdims=True) / counts.sum()
    high, low = _scores(subject, counts, counts, useless)
    require(high > low, f"{_shown(counts, high)}, and {_shown(useless, low)}. Higher must be better.")


@LAWS.add(_tables(branches=4), "criterion", trait=Trait.CONCAVE)
def concave(subject: Subject, counts: Floats) -> None:
    """Midway between two ways to halve the same rows, the score is at most the mean of theirs."""
    one, other = _merged(counts, (0, 1), (2, 3)), _merged(counts, (0, 2), (1, 3))
    if one.any(axis=2).all() and other.any(axis=2).all():
        a, b, middle = _scores(subject, counts, one, other, (one + other) / 2)
        shown = f"{_shown(one, a)} and {_shown(other, b)}, but {_shown((one + other) / 2, middle)}."
        require(middle <= (a + b) / 2 or close(middle, (a + b) / 2) or np.isinf([a, b]).any(), shown)


@LAWS.add(_tables(branches=4), "criterion", trait=Trait.ADDITIVE, unless=_has_two_branches)
def additive(subject: Subject, counts: Floats) -> None:
    """What is gained by splitting one branch does not depend on how the other rows are split."""
    coarse, left = _merged(counts, (0, 1), (2, 3)), _merged(counts, (0,), (1,), (2, 3))
    neither, first, second, both = own = _scores(
        subject, counts, coarse, left, _merged(counts, (0, 1), (2,), (3,)), counts
    )
    require(
        close(neither + both, first + second) or np.isinf(own).any(),
        f"Parting the first two branches gains {first - neither:.9g} if the last two are one, and otherwise "
        f"{both - second:.9g}.",
    )


@LAWS.add(_tables(), "criterion", trait=Trait.SCALE_FREE)
def scale_free(subject: Subject, counts: Floats) -> None:
    """Multiplying every weight by one number changes no score."""
    [score], [scaled] = _scores(subject, counts, counts), _scores(subject, 8 * counts, 8 * counts)
    require(close(score, scaled), f"{_shown(counts, score)}, but {_shown(8 * counts, scaled)}.")


def _complete_samples(subject: Subject) -> st.SearchStrategy[Sample]:
    kinds = ("numeric",) if _has_two_branches(subject) else ("numeric", "categorical")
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
    task: Any = "regression" if sample.is_regression else "classification"
    found = at_root(plain.host, prepare(**attrs.asdict(sample, recurse=False), task=task), _score_every_test)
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
