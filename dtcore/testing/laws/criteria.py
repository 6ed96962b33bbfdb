"""The laws of criteria, and of the wrappers of their scores. Most examples are `counts[candidate, branch, class]`."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from hypothesis import strategies as st

from dtcore.arrays import Floats
from dtcore.errors import PluginError
from dtcore.hooks.traits import Trait
from dtcore.testing.laws.law import Examples, Laws, close, require
from dtcore.testing.probing import n_kinds_per_class, score_batches, score_each
from dtcore.testing.strategies import BINARY_FRACTIONS, WHOLE_WEIGHTS, count_tables
from dtcore.testing.subject import Subject

LAWS = Laws()

LARGE = 1000
"""Rows enough that no correction for small samples hides a perfect split."""

MOST_PARTINGS = 136
"""All the pairs of the kinds that two targets and three extra columns of two values make."""


def _has_two_branches(subject: Subject) -> bool:
    return subject.declares(Trait.TWO_BRANCHES)


def _tables(**options: Any) -> Examples:
    def examples(subject: Subject) -> st.SearchStrategy[Floats]:
        suited: dict[str, Any] = {
            "candidates": 1,
            "branches": 2 if _has_two_branches(subject) else (2, 4),
        } | options
        n_classes = st.integers(2, 2 if subject.host.has(Trait.TWO_CLASSES) else min(4, len(subject.targets)))
        return n_classes.flatmap(lambda n: count_tables(classes=n * n_kinds_per_class(subject), **suited))

    return examples


def _merged(counts: Floats, *groups: Sequence[int]) -> Floats:
    return np.stack([counts[:, list(group)].sum(axis=1) for group in groups], axis=1)


def _shown(counts: Floats, score: float) -> str:
    return f"{counts[0].tolist()} scores {score:.9g}"


@LAWS.add(_tables(), "criterion")
def input_untouched(subject: Subject, counts: Floats) -> None:
    """It leaves its input alone."""
    try:
        score_each(subject, counts)
    except PluginError as error:  # any other is for the next law to name
        require("read-only" not in str(error), f"It writes to its input. Work on a copy. {error}")


@LAWS.add(_tables(weights=(*WHOLE_WEIGHTS, *BINARY_FRACTIONS, 0.1, 1 / 3, 1e-5, 1e7)), "criterion")
def finite(subject: Subject, counts: Floats) -> None:
    """It gives one finite score for each candidate, even with empty branches, absent classes and fractional
    weights. Only a deliberate -inf may rule a candidate out."""
    accidents: list[str] = []
    with np.errstate(divide="call", over="call", call=lambda kind, _: accidents.append(kind)):
        [score] = score_each(subject, counts)
    require(np.isfinite(score) or (score == -np.inf and not accidents), f"{_shown(counts, score)}.")


@LAWS.add(_tables(candidates=(2, 4)), "criterion")
def independent(subject: Subject, counts: Floats) -> None:
    """A candidate's score does not depend on the others in its batch."""
    every = np.arange(len(counts))
    together, *alone = score_batches(subject, counts, every, *every[:, None])
    require(
        close(together, np.concatenate(alone)),
        f"Together they score {together}, and alone {np.concatenate(alone)}.",
    )


def _require_equal(counts: Floats, score: float, other: Floats, other_score: float) -> None:
    require(close(score, other_score), f"{_shown(counts, score)}, but {_shown(other, other_score)}.")


@LAWS.add(_tables(), "criterion")
def branch_order(subject: Subject, counts: Floats) -> None:
    """The order of the branches changes no score, though it may rule a test out."""
    others = counts[:, ::-1], np.roll(counts, 1, axis=1)
    score, *other_scores = score_each(subject, counts, *others)
    for other, other_score in zip(others, other_scores, strict=True):
        if -np.inf not in (score, other_score):
            _require_equal(counts, score, other, other_score)


@LAWS.add(_tables(), "criterion", unless=_has_two_branches)
def empty_branch(subject: Subject, counts: Floats) -> None:
    """An empty branch changes nothing, since tables are padded with them. Not under `two_branches`."""
    padded = np.pad(counts, ((0, 0), (0, 1), (0, 0)))
    score, padded_score = score_each(subject, counts, padded)
    _require_equal(counts, score, padded, padded_score)


def _perfect_splits(subject: Subject) -> st.SearchStrategy[Floats]:
    def table(sizes: tuple[int, int]) -> Floats:
        return LARGE * np.diag(np.array(sizes, np.float64)).repeat(n_kinds_per_class(subject), axis=1)[None]

    return st.tuples(st.integers(1, 9), st.integers(1, 9)).map(table)


@LAWS.add(_perfect_splits, "criterion")
def prefers_perfect(subject: Subject, counts: Floats) -> None:
    """At large counts, a test that parts two targets scores above a useless one. If the two tie because extra
    columns are part of the target, some other way to part the kinds of row must."""
    useless = counts.sum(axis=2, keepdims=True) * counts.sum(axis=1, keepdims=True) / counts.sum()
    low, *both_ways = score_each(subject, useless, counts, counts[:, ::-1])
    high = max(both_ways)
    if subject.extra and (high == -np.inf or close(high, low)):
        low, high = max(low, high), score_each(subject, *_partings(counts.sum(axis=1)[0])).max()
    require(
        high > low, f"{_shown(counts, max(both_ways))}, and {_shown(useless, low)}. Higher must be better."
    )


def _partings(totals: Floats) -> list[Floats]:
    """Tables that lean one kind of row, or two, towards the first branch. Both branches keep some of every kind."""
    kinds = np.arange(len(totals))
    chosen = itertools.islice(itertools.combinations_with_replacement(kinds, 2), MOST_PARTINGS)
    shares = [np.where(np.isin(kinds, pair), 7 / 8, 1 / 8) for pair in chosen]
    return [np.array([[share * totals, (1 - share) * totals]]) for share in shares]


@LAWS.add(_tables(branches=4), "criterion", trait=Trait.CONCAVE)
def concave(subject: Subject, counts: Floats) -> None:
    """Midway between two ways to halve the same rows, the score is at most the mean of theirs."""
    one, other = _merged(counts, (0, 1), (2, 3)), _merged(counts, (0, 2), (1, 3))
    if one.any(axis=2).all() and other.any(axis=2).all():
        a, b, middle = score_each(subject, one, other, (one + other) / 2)
        shown = f"{_shown(one, a)} and {_shown(other, b)}, but {_shown((one + other) / 2, middle)}."
        require(middle <= (a + b) / 2 or close(middle, (a + b) / 2) or np.isinf([a, b]).any(), shown)


@LAWS.add(_tables(branches=4), "criterion", trait=Trait.ADDITIVE, unless=_has_two_branches)
def additive(subject: Subject, counts: Floats) -> None:
    """What is gained by splitting one branch does not depend on how the other rows are split."""
    coarse, left = _merged(counts, (0, 1), (2, 3)), _merged(counts, (0,), (1,), (2, 3))
    neither, first, second, both = own = score_each(
        subject, coarse, left, _merged(counts, (0, 1), (2,), (3,)), counts
    )
    require(
        close(neither + both, first + second) or np.isinf(own).any(),
        f"Parting the first two branches gains {first - neither:.9g} if the last two are one, and otherwise "
        f"{both - second:.9g}.",
    )


@LAWS.add(_tables(), "criterion", trait=Trait.SCALE_FREE)
def scale_free(subject: Subject, counts: Floats) -> None:
    """Multiplying every weight by one number changes no score."""
    [score], [scaled] = score_each(subject, counts), score_each(subject, 8 * counts)
    require(close(score, scaled), f"{_shown(counts, score)}, but {_shown(8 * counts, scaled)}.")
