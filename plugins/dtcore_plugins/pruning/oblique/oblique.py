import math
from typing import Any, NamedTuple

import attrs
import numpy as np

from dtcore.plugin import (
    TIE_TOLERANCE,
    Component,
    Context,
    Proposals,
    Rivals,
    Sample,
    Trait,
    Tree,
    hookimpl,
    number,
)
from dtcore_plugins.pruning.costs import losses
from dtcore_plugins.pruning.oblique.proposing import linear_tests
from dtcore_plugins.pruning.tuned import enough_folds

MARGIN = 1.0
"""The standard errors by which linear tests must win: they are harder to read."""


class Trial(NamedTuple):
    """How the recipe did on held-out rows, with linear tests and without: the Brier score, or the target's loss."""

    kept: bool
    loss: float
    plain_loss: float
    n_folds: int


@attrs.frozen
class Oblique(Component):
    """Each node may test a weighted sum of up to `terms` numeric columns (after Breiman et al. 1984, chapter 5).

    Choose it where columns measure related things, so that classes part along a slant. Each term after the first
    costs `charge` nats of evidence. After the earlier pruners, cross-validation over `folds` compares the recipe
    with and without linear tests, and the plain tree replaces this one unless they clearly win. The result is in
    `tree.notes["oblique"]`. `folds=0` leaves that out, as the trees of a forest do.
    """

    terms: int = number(32, least=2, whole=True)
    charge: float = number(1.0, least=0, most=1e6)
    folds: int = number(5, least=0, whole=True)

    @hookimpl
    def dtcore_propose(self, rivals: Rivals, context: Context) -> Proposals | None:
        return linear_tests(rivals, context, self.terms, self.charge)

    @hookimpl
    def dtcore_prune(self, tree: Tree, context: Context) -> Tree:
        if self.folds < 2 or context.nested:
            return tree
        is_slanted = any(node.test and node.test.terms for node in tree.nodes())
        if not (folds := is_slanted and enough_folds(self.folds, context.root_counts, context)):
            return tree
        plain = context.recipe.replace(pruning=[one for one in context.recipe.pruning if one != self])
        trial = _cross_validate(folds, plain, context)
        if not trial.kept:
            [(tree, notes)] = context.regrow(
                [context.sample], lambda _, own, inner: (own, inner.notes), recipe=plain, kept=True
            )
            context.notes.update(notes)
            tree = attrs.evolve(tree, recipe=context.recipe.to_dict(), notes=context.notes)
        context.notes["oblique"] = trial
        return tree


def _cross_validate(folds: list[tuple[Sample, Sample]], plain: Any, context: Context) -> Trial:
    def try_fold(fold: int, tree: Tree, _: Context) -> float:
        return _mean_loss(tree, folds[fold][1], context)

    samples = [growing for growing, _ in folds]
    with_them, without = (np.array(context.regrow(samples, try_fold, recipe=one)) for one in (None, plain))
    saved = (without - with_them) / (np.abs(without).max() or 1.0)  # so that its squares cannot overflow
    error = saved.std(ddof=1) / math.sqrt(len(folds)) if len(folds) > 1 else 0.0
    kept = saved.mean() > MARGIN * error + TIE_TOLERANCE
    return Trial(bool(kept), float(with_them.mean()), float(without.mean()), len(folds))


def _mean_loss(tree: Tree, held_out: Sample, context: Context) -> float:
    if not tree.classes and not context.recipe.has(Trait.LINEAR_LEAVES):
        rows = context.recount(tree, held_out)
        subtrees = losses(tree, tree.values, rows)
        return float((subtrees.root - subtrees.savings.sum()) / rows.weight[0])
    y, weights = context.dataset.y[held_out.rows], held_out.by_row(len(context.dataset))[held_out.rows]
    if (factors := context.target.priors) is not None:
        weights = weights * factors[y]
    truth = y[:, None] == np.arange(len(tree.classes)) if tree.classes else y[:, None]
    errors = tree.predict_encoded(context.cells(held_out.rows)) - truth
    return float(np.average((errors**2).sum(axis=1), weights=weights))
