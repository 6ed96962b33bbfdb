"""Each fold's tree is grown once, and is then tried at every price of a test and every strength of smoothing."""

from typing import Any, NamedTuple

import attrs
import numpy as np

from dtcore.plugin import TIE_TOLERANCE, Component, Context, Floats, Recount, Sample, Tree, hookimpl, number
from dtcore_plugins.pruning.changes import balance_of, changes, held_out_losses
from dtcore_plugins.pruning.weakest_link import still_there, weakest_links

STRENGTHS = (0.3, 0.8, 2.0, 5.0, 12.0, 30.0, 80.0, 200.0)
PRICES = np.append(2 ** (np.arange(-60, 100) / 2), np.inf)
"""In nats. For a target other than classes, a nat is taken as twice the root's mean loss."""

FEW_ROWS = 30
"""Folds of a smaller table say next to nothing. It gets FEW_ROWS_PRICE, or less if that would leave no test."""
FEW_ROWS_PRICE = 6.0

ENOUGH_HELD_OUT = 2000
"""No further fold is grown once this many rows outside the largest class are held out, or twice as many numbers."""

LUCK = 2.0
"""A tree that saves less than the loss of this many held-out rows may owe it to luck, and gives way to one leaf."""
SURE_NATS = 25.0
"""Thrift never removes a test with this much evidence."""


class Tuning(NamedTuple):
    """What `tuned` chose. `tuned(price=...)` and the leaf's `strength` give the same tree without any folds."""

    price: float
    strength: float | None
    """None if the leaf has no strength to tune."""
    n_folds: int
    """How many were grown."""


@attrs.frozen
class Tuned(Component):
    """Chooses the tree's size, and the leaves' smoothing, for the best probabilities or numbers on held-out rows.

    A test stays if it changes the predictions by more than a `price`, in nats, so it need not change a label.
    The price, and the `strength` of a leaf that leaves it as None, are chosen together by the Brier score or the
    target's loss over seeded `folds`. A large table needs only some of the folds. For a smaller tree, it gives
    up at most `thrift` of what the best tree saves. The choice is in `tree.notes["tuning"]`.
    """

    price: float | None = number(None, least=0)
    folds: int = number(5, least=2, whole=True)
    thrift: float = number(0.12, least=0, most=1)

    @hookimpl
    def dtcore_prune(self, tree: Tree, context: Context) -> Tree:
        rows = context.recount(tree)
        nat = 1.0 if tree.classes else 2 * abs(held_out_losses(tree, tree.values, rows)[0]) / rows.weight[0]
        if tree.n_nodes == 1 or not nat:
            return tree
        if self.price is not None:
            return tree.cut(_prices(tree, tree.values, rows, nat) <= self.price)
        strengths = STRENGTHS if getattr(context.recipe.leaf, "strength", 0) is None else (None,)
        if context.weight >= FEW_ROWS and (folds := enough_folds(self.folds, rows.counts[0], context)):
            tuning = _cross_validate(folds, strengths, self.thrift, balance_of(tree, rows), nat, context)
        else:
            at_root = _prices(tree, _values(tree, rows, context, strengths[0]), rows, nat)[0]
            tuning = Tuning(min(FEW_ROWS_PRICE, 0.99 * float(at_root)), strengths[0], 0)
        context.notes["tuning"] = tuning
        tree = context.finish(tree.structure, check=False)
        return tree.cut(_prices(tree, tree.values, rows, nat) <= tuning.price)


def enough_folds(n_folds: int, counts: Floats, context: Context) -> list[tuple[Sample, Sample]]:
    """As many of the folds as it takes to tell trees apart, given the root's `counts[label]`."""
    telling = counts.sum() / 2 if context.is_regression else counts.sum() - counts.max()
    return context.folds(n_folds)[: int(np.ceil(n_folds * ENOUGH_HELD_OUT / max(telling, 1)))]


def _cross_validate(
    folds: list[tuple[Sample, Sample]],
    strengths: Any,
    thrift: float,
    balance: float,
    nat: float,
    context: Context,
) -> Tuning:
    def try_fold(fold: int, tree: Tree, inner: Context) -> tuple[Floats, float]:
        own, held_out = inner.recount(tree), context.recount(tree, folds[fold][1])
        tried = [_try(tree, _values(tree, own, inner, one), own, held_out, nat) for one in strengths]
        return np.stack(tried, axis=1), float(held_out.weight[0])

    tried, weights = zip(*context.regrow([growing for growing, _ in folds], try_fold), strict=True)
    loss, n_tests = np.sum(tried, axis=0)  # each [strength, price]
    loss /= sum(weights)
    left, saved = abs(loss.min()), loss[:, -1].min() - loss.min()
    if saved * sum(weights) <= LUCK * left:
        return Tuning(np.inf, strengths[-1], len(folds))
    sure = SURE_NATS * (2 * left / nat if context.is_regression else 1.0)
    is_allowed = (loss <= loss.min() + thrift * saved) & (max(sure, PRICES[_best(loss)[1]]) >= PRICES)
    # Each doubling of the tree has to pay. A nearly perfect tree has little loss left, and so stays whole.
    per_doubling = thrift * min(saved * balance, left)
    loss += per_doubling * np.log2(1 + n_tests / len(folds))
    strength, price = _best(np.where(is_allowed, loss, 2 * np.abs(loss).max()))
    return Tuning(float(PRICES[price]), strengths[strength], len(folds))


def _values(tree: Tree, rows: Recount, context: Context, strength: float | None) -> Floats:
    if strength is None:
        return tree.values
    leaf = attrs.evolve(context.recipe.leaf, strength=strength)
    return context.ask(leaf, "dtcore_leaf", structure=tree.structure, counts=rows.counts, rows=rows)  # type: ignore[no-any-return]


def _prices(tree: Tree, values: Floats, rows: Recount, nat: float) -> Floats:
    """`[node]`: the least price at which its test goes."""
    return weakest_links(tree.structure, changes(tree, values, rows) / nat)


def _try(tree: Tree, values: Floats, own: Recount, held_out: Recount, nat: float) -> Floats:
    """`[(loss, number of tests), price]`"""
    gone_at = PRICES.searchsorted(_prices(tree, values, own, nat))
    root, savings = held_out_losses(tree, values, held_out)
    saved, n_tests = (still_there(one, gone_at, len(PRICES)) for one in (savings, gone_at > 0))
    return np.array([root - saved, n_tests])


def _best(loss: Floats) -> tuple[int, int]:
    """The positions of a strength and a price. Of those that tie: the highest price, then the least strength."""
    is_best = loss <= loss.min() + TIE_TOLERANCE * np.abs(loss).max()
    price = int(np.flatnonzero(is_best.any(axis=0))[-1])
    return int(is_best[:, price].argmax()), price
