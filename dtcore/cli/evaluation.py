"""What `dtcore fit` says of how well its model predicts. It needs no scikit-learn."""

import functools
import math
import operator
from typing import Any

import attrs
import numpy as np

from dtcore.comparing.aligned import aligned
from dtcore.comparing.learners import Learner, own_target
from dtcore.comparing.problem import Problem
from dtcore.comparing.progress import counting
from dtcore.data import Dataset, Folds
from dtcore.export.wording import percent_text, value_text
from dtcore.judging import layout
from dtcore.judging.answers import Answers
from dtcore.judging.layout import amount_text, figure_text
from dtcore.judging.own_loss import LossScores, own_losses
from dtcore.judging.scores import ClassScores, Figures, Predictions
from dtcore.judging.sums import Sums, beside_baseline
from dtcore.judging.training import base_prediction
from dtcore.recipes.recipe import Recipe
from dtcore.targets import Target
from dtcore.tree import Model, Tree, decide

_WIDEST_MATRIX = 40
"""With more classes than this, no screen holds a confusion matrix."""


@attrs.frozen(eq=False)
class Evaluation:
    """A model's scores, each paired with its baseline's, on one table or on each of some folds."""

    model: Model
    usual: list[tuple[Any, Any]]
    """Empty if the model's leaves are no estimates of y."""
    own: list[tuple[LossScores, LossScores]]
    """Empty unless a plugin brought the target."""

    def text(self, title: str, *, by_class: tuple[Any, ...] = ()) -> str:
        """A headline, and the figures beside the baseline's. With `by_class`, a confusion matrix in that order."""
        model = self.model
        if not (self.usual or self.own):
            return f"{title} loss: none, as a plugin's own loss is defined only for a single tree."
        total: Any = functools.reduce(operator.add, (scores for scores, _ in self.usual or self.own))
        parts: list[layout.Block] = [_headline(title, total, model)]
        for pairs in filter(None, (self.usual, self.own)):
            mine, baseline = (_pooled(folds, model) for folds in zip(*pairs, strict=True))
            parts.append(layout.figures_grid({model.kind: mine, "baseline": baseline}))
        parts += layout.caveats(model, total)
        if by_class and isinstance(total, ClassScores):
            parts += ["", _by_class(total, by_class)]
        return layout.as_text(parts)


class Judge:
    """Evaluates one fitted model on any rows."""

    def __init__(
        self, model: Model, trained: Dataset | None, own_target: Target | None, n_jobs: int | None
    ) -> None:
        """`trained` are its rows, which a single tree need not be told. `own_target` is as `own_target` gives it."""
        self._model, self._own_target, self._n_jobs = model, own_target, n_jobs
        self._trained = None if trained is None or isinstance(model, Tree) else Answers.of(model, trained)

    def on(self, rows: Dataset) -> Evaluation:
        model = self._model
        sums = Sums.of(model, rows.table, Answers.of(model, rows), self._n_jobs, self._trained)
        usual = [] if sums.scores is None else [(sums.scores, sums.baseline)]
        if self._own_target is not None and isinstance(model, Tree):
            return Evaluation(model, usual, [own_losses(model, self._own_target, rows)])
        return Evaluation(model, usual, [])

    def out_of_bag(self, rows: Dataset) -> Evaluation | None:
        """A forest's training rows, each as the trees that did not draw it predict it."""
        model, judged = self._model, getattr(self._model, "out_of_bag", None)
        if judged is None or not (has_trees := judged.n_trees > 0).any():
            return None
        if (base := base_prediction(model, self._trained)) is None:
            return None
        outputs, answers = judged.outputs[has_trees], Answers.of(model, rows.take(has_trees))
        predicted = Predictions(np.arange(len(outputs)), outputs, decide(outputs, model.costs))
        return Evaluation(model, [beside_baseline(model, predicted, base, answers)], [])


def cross_validate(
    problem: Problem, learner: Learner, recipe: Recipe, folds: Folds, whole: Model, n_jobs: int | None
) -> Evaluation:
    """Each fold's held-out rows, judged by the model and the baseline that were learnt without them.

    `whole` is the model of all the rows, which has the costs of every class.
    """
    pooled, seed = Evaluation(whole, [], []), problem.options["seed"]
    has_own = own_target(recipe, problem.dataset, seed) is not None
    with counting("Cross-validating", len(folds)) as advance:
        for train, test in map(folds.split, range(len(folds))):
            model = problem.fit(learner, train, n_jobs=n_jobs)
            trained = problem.part(train) if has_own or not isinstance(model, Tree) else None
            target = own_target(recipe, trained, seed) if trained and has_own else None
            fold = Judge(model, trained, target, n_jobs).on(problem.dataset.take(test))
            pooled = Evaluation(whole, pooled.usual + fold.usual, pooled.own + fold.own)
            advance()
    return pooled


def _pooled(folds: tuple[Any, ...], model: Model) -> Figures:
    """Over all the rows. But one fold's probabilities cannot be ranked against another's, so the AUC is a mean."""
    figures: Figures = functools.reduce(operator.add, folds).figures(model)
    if "auc" in figures and len(folds) > 1:
        defined = [auc for fold in folds if not math.isnan(auc := fold.auc())]
        figures["auc"] = float(np.mean(defined)) if defined else math.nan
    return figures


def _headline(title: str, scores: Any, model: Model) -> str:
    if isinstance(scores, ClassScores):
        wrong, weight = scores.wrong, scores.weight
        line = (
            f"{title} error: {amount_text(wrong)} of {amount_text(weight)} ({percent_text(wrong / weight)})"
        )
        return line if (cost := scores.cost(model)) is None else f"{line}, cost {amount_text(cost)}"
    if isinstance(scores, LossScores):
        return f"{title} loss, by the target's own measure, for each row:"
    if "r2" not in (figures := scores.figures(model)):
        return f"{title} error, for each target:"
    r2 = "undefined" if math.isnan(figures["r2"]) else figure_text("r2", figures["r2"])
    return f"{title} error: RMSE {figure_text('rmse', figures['rmse'])}, R² {r2}"


def _by_class(scores: ClassScores, known: tuple[Any, ...]) -> str:
    actual, answered, confusion = scores.by_class(), scores.by_class(predicted=True), scores.confusion
    classes = list(dict.fromkeys([*known, *actual]))
    is_wide = len(classes) > _WIDEST_MATRIX
    rows = [["class", "rows"] if is_wide else ["true \\ predicted", *map(value_text, classes)]]
    rows[0] += ["precision", "recall"]
    for label in classes:
        cells = [actual.get(label, 0)] if is_wide else [confusion[label, other] for other in classes]
        shares = (_share(confusion[label, label], totals.get(label, 0)) for totals in (answered, actual))
        rows.append([value_text(label), *map(amount_text, cells), *shares])
    return aligned(rows)


def _share(part: float, whole: float) -> str:
    return f"{part / whole:.3f}" if whole else "-"
