"""What a model remembers of its training rows."""

import numpy as np

from dtcore.arrays import Floats, sum_by
from dtcore.judging.answers import Answers, target_names
from dtcore.tree import Model, Tree


def base_prediction(model: Model, trained: Answers | None = None) -> Floats | None:
    """[class or target]: the classes' shares of the training rows, before class weights, or the targets' means.

    None if a plugin's own target made the leaves, which are then no estimates of y itself.
    A forest knows only the rows that its trees drew, so `trained` may give the answers of all.
    """
    if model.kind == "rules":
        return np.divide(model.counts, sum(model.counts) or 1)  # type: ignore[attr-defined,no-any-return]
    names, trees = target_names(model), [model] if isinstance(model, Tree) else model.trees  # type: ignore[attr-defined]
    roots = ((tree.structure.counts[0].copy(), tree.structure.moments[0].copy()) for tree in trees)
    counts, moments = map(np.array, zip(*roots, strict=True))
    plain = (len(model.classes), 0) if model.classes else (1, 2 * len(names))
    if (counts.shape[1], moments.shape[1]) != plain or model.outputs not in ((), names):
        return None
    if trained is not None:
        return _mean_answer(trained)
    weights = counts.sum(axis=1)
    means = counts / weights[:, None] if model.classes else moments[:, ::2]
    return np.asarray((weights / weights.sum()) @ means)


def _mean_answer(answers: Answers) -> Floats:
    if answers.classes:
        counts = sum_by(answers.truth, answers.weights, len(answers.classes))
        return counts / counts.sum()  # type: ignore[no-any-return]
    is_known = answers.truth == answers.truth
    weights = is_known * (1.0 if answers.weights is None else answers.weights)
    totals = weights.sum(axis=1)
    return np.vecdot(weights, np.nan_to_num(answers.truth)) / np.where(totals > 0, totals, 1)  # type: ignore[no-any-return]
