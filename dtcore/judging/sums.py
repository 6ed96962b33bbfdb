"""All that a report needs to know of some rows. The sums of chunks of rows add up to those of the whole."""

import functools
import operator
from typing import Any, NamedTuple, cast

import attrs
import numpy as np

from dtcore.arrays import Floats, Ints, sum_by
from dtcore.errors import DataError
from dtcore.judging.answers import Answers, target_names
from dtcore.judging.moments import Moments, measure
from dtcore.judging.scores import ClassScores, NumberScores, Predictions, Scores
from dtcore.judging.training import base_prediction
from dtcore.tree import Model, Tree, decide
from dtcore.tree.model import Predicts
from dtcore.tree.predictor import Predictor


class Parts(NamedTuple):
    """Where rows end. One that a missing value shares among branches has several parts."""

    rows: Ints
    nodes: Ints
    shares: Floats


@attrs.frozen(eq=False)
class LeafSums:
    """By the node at which the rows end. That is a leaf, unless a test has no branch for their category."""

    rows: Floats
    """[node]: their number. A shared row counts in part."""
    weight: Floats
    """[node]"""
    squares: Floats
    """[node]: the sum of their squared weights."""
    counts: Floats
    """[node, class of the tree] weights."""
    moments: tuple[Moments, ...]
    """For each numeric target, by node."""

    @classmethod
    def of(cls, tree: Tree, parts: Parts, answers: Answers) -> "LeafSums":
        nodes, size, n_classes = parts.nodes, tree.n_nodes, len(tree.classes)
        is_whole = len(nodes) == len(answers)

        def by_part(of_row: Floats | None, power: int = 1) -> Floats | None:
            if is_whole:
                return of_row
            return parts.shares**power * (1.0 if of_row is None else of_row[parts.rows])

        truth = answers.truth if is_whole else answers.truth[..., parts.rows]
        weights, squared = by_part(answers.weights), by_part(answers.squares, 2)
        moments: tuple[Moments, ...] = ()
        if n_classes:
            cells = nodes * (n_classes + 1) + np.minimum(truth, n_classes)
            counts = sum_by(cells, weights, size * (n_classes + 1)).reshape(size, -1)
        else:
            moments = tuple(measure(own, weights, squared, nodes, np.zeros(size)).moments for own in truth)
            counts = (moments[0].weight if len(moments) == 1 else sum_by(nodes, weights, size))[:, None]
        rows = weight = counts.sum(axis=1)
        if answers.weights is not None:
            rows = sum_by(nodes, by_part((answers.weights > 0).astype(np.float64)), size)
        squares = weight if squared is None else sum_by(nodes, squared, size)
        return cls(rows, weight, squares, counts[:, :-1], moments)

    def __add__(self, other: "LeafSums") -> "LeafSums":
        arrays = (
            getattr(self, name) + getattr(other, name) for name in ("rows", "weight", "squares", "counts")
        )
        return LeafSums(*arrays, tuple(map(operator.add, self.moments, other.moments)))  # type: ignore[call-arg]


@attrs.frozen(eq=False)
class Sums:
    """Their size does not grow with the rows, but for the distinct scores of a `Ranking`, which are capped."""

    n_rows: int
    """Those that count."""
    n_left_out: int
    """Those with no target, or with a weight of 0."""
    scores: Scores | None
    """None, like `baseline`, for a plugin's own target."""
    baseline: Scores | None
    leaves: LeafSums | None
    """None unless the model is a tree."""

    @classmethod
    def of(
        cls, model: Model, X: Any, answers: Answers, n_jobs: int | None = None, trained: Answers | None = None
    ) -> "Sums":
        """For a table in memory, which may be one chunk of a larger. `trained` is as in `base_prediction`."""
        total: Any = None
        stop, base = 0, base_prediction(model, trained)
        for predictor, cells in model._in_blocks(X):
            start, stop = stop, stop + len(cells)
            if stop <= len(answers):
                own = cls._of_block(model, predictor, cells, answers[start:stop], base, n_jobs)
                total = own if total is None else total + own
        if stop != len(answers):
            raise DataError(f"X has {stop:,} rows, and y has {len(answers):,} values.")
        return cast(Sums, total)

    @classmethod
    def _of_block(
        cls,
        model: Model,
        predictor: Predicts,
        cells: Floats,
        answers: Answers,
        base: Floats | None,
        n_jobs: int | None,
    ) -> "Sums":
        n_rows = len(answers) if answers.weights is None else int(np.count_nonzero(answers.weights))
        parts = leaves = None
        if isinstance(model, Tree):
            parts = Parts(*cast(Predictor, predictor).router.route(cells))
            leaves = LeafSums.of(model, parts, answers)
        if base is None:
            return cls(n_rows, len(answers) - n_rows, None, None, leaves)
        scores, baseline = beside_baseline(
            model, _predictions(model, predictor, cells, parts, n_jobs), base, answers
        )
        return cls(n_rows, len(answers) - n_rows, scores, baseline, leaves)

    def __add__(self, other: "Sums") -> "Sums":
        pairs = zip(*map(functools.partial(attrs.astuple, recurse=False), (self, other)), strict=True)
        return Sums(*(None if mine is None else mine + theirs for mine, theirs in pairs))  # type: ignore[arg-type]

    def check_has_rows(self, model: Model) -> None:
        if not self.n_rows:
            name = model.target.name
            raise DataError(f"No row has a value in {name!r} and a weight above zero, so none can be judged.")


def beside_baseline(
    model: Model, predicted: Predictions, base: Floats, answers: Answers
) -> tuple[Scores, Scores]:
    """The scores of a model's predictions, and those of predicting `base[class or target]` for every row."""
    guessed = Predictions(np.zeros(len(answers), np.intp), base[None], decide(base[None], model.costs))
    return _scores(model, predicted, answers), _scores(model, guessed, answers)


def _scores(model: Model, predicted: Predictions, answers: Answers) -> Scores:
    if model.classes:
        return ClassScores.of(predicted, answers)
    return NumberScores.of(predicted, answers, target_names(model))


def _predictions(
    model: Model, predictor: Predicts, cells: Floats, parts: Parts | None, n_jobs: int | None
) -> Predictions:
    def row_by_row(own: Floats) -> tuple[Floats, Ints]:
        values = predictor.values(own, n_jobs)
        return values, decide(values, model.costs) if model.classes else np.zeros(len(own), np.intp)

    if parts is None or not isinstance(model, Tree) or model.slopes is not None:
        return Predictions(np.arange(len(cells)), *row_by_row(cells))
    if len(parts.rows) == len(cells):
        return Predictions(parts.nodes, model.values, model.labels)
    case, shared = np.empty(len(cells), np.int64), np.flatnonzero(np.bincount(parts.rows) > 1)
    case[parts.rows] = parts.nodes
    case[shared] = model.n_nodes + np.arange(len(shared))
    values, labels = row_by_row(cells[shared])
    return Predictions(case, np.vstack([model.values, values]), np.append(model.labels, labels))
