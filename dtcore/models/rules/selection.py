"""Choose a short set among the candidates, and each rule's strength.

A rule is in the set while it lowers the training rows' log loss by more than its price. The constants were chosen
on half of the public sets: see docs/rule-sets.md.
"""

import math

import numpy as np

from dtcore.arrays import Floats, Ints
from dtcore.models.rules import scores
from dtcore.models.rules.bits import WORD
from dtcore.models.rules.candidates import Candidates
from dtcore.models.rules.curvature import inverse_hessian
from dtcore.models.rules.rule import POINT, Clause
from dtcore.models.rules.training import Training

RULE_PRICE, CLAUSE_PRICE = 1.9, 0.35
"""In nats of log loss: for a rule, and for each of its clauses."""

FEW_CHOICES = 12
"""A list of categories that was chosen from more lists than this costs more, as one of many may fit by luck."""

HALF_PRICE_ROWS = 50
"""Prices are halved on a table of this weight, and lower still on a smaller one, which could pay for no rule."""

FIRST_RIDGE, RIDGE_LOSS, FIRST_RIDGE_RULES = 0.7, 2.5, 3
"""The ridge is then set so that it costs a rule RIDGE_LOSS on average, counting the first as that of a few rules.

So the weak rules of a noisy table are held back hard, and the strong ones of a clean table hardly at all.
"""

BASE_ROWS = 0.5
"""Each class gets this much weight on which no rule fires, so that none has a probability of 0."""

NEARLY_BEST, NEGLIGIBLE_GAIN = 0.9, 0.05
"""A rule is added if its gain is within this share, and this many nats, of the best that any had when last tried."""

GROWTH_BETWEEN_SWEEPS = 1.3
"""All strengths are fitted again whenever the set has grown by this factor."""

ROUNDS, SETTLED = 4, 0.05
"""The most rounds of adding and then dropping. One that adds no more than this share of the set is the last."""

JOINT_WORK, MOST_MISSES, JOINT_PASSES = 2**29, 3, 2
"""The Hessian is used if rules squared times rows is at most the first, until this many trials in a row fail.

A trial that failed may succeed once other rules are gone, so there is another pass.
"""

SURE = 0.9
"""A rule is also dropped if every row's class stays this likely. On a clean table it only shares the others' ridge."""


class Selection:
    """A set of rules that is being chosen. After `run`, `chosen`, `strengths` and `steered_base` describe it."""

    def __init__(
        self, candidates: Candidates, rows: Training, factors: Floats, max_rules: int | None
    ) -> None:
        clauses, bits, premises, classes = candidates
        n_rows, total = len(rows.y), rows.weights.sum()
        by_clause = np.array(list(map(_price_of, clauses)), np.float64)
        prices = RULE_PRICE + np.add.reduceat(by_clause[premises.members], premises.first[:-1])
        prices *= total / (total + HALF_PRICE_ROWS)
        self._pool = scores.Pool(bits, premises, classes, prices, *np.zeros((2, len(classes))))
        self._odds = scores.Odds(rows.y, rows.weights, np.ones((rows.n_classes, n_rows)), np.empty(n_rows))
        words, listed = np.empty(bits.shape[1], np.uint64), np.empty(n_rows, np.int32)
        chances, weights = np.zeros(len(words) * WORD), np.zeros(len(words) * WORD)
        self._covered = scores.Covered(words, listed, chances, weights, np.empty((len(words), 2)))
        self._class_totals = np.bincount(rows.y, rows.weights, rows.n_classes) + BASE_ROWS
        self._max_rules = len(classes) if max_rules is None else min(max_rules, len(classes))
        self._ridge, self._steering = FIRST_RIDGE, np.log(np.where(factors > 0, factors, 1))
        self.base = np.zeros(rows.n_classes)
        """[class]: its log odds where no rule fires."""
        self._move_base(np.log(self._class_totals / self._class_totals.max()))

    @property
    def strengths(self) -> Floats:
        """[candidate]: what it adds to its class's log odds; 0 unless it is in the set."""
        return self._pool.strengths

    @property
    def chosen(self) -> Ints:
        return np.flatnonzero(self.strengths)

    @property
    def steered_base(self) -> Floats:
        """[class]: `base`, with the greatest at 0, after class weights and costs. Those only multiply the odds."""
        steered = self.base + self._steering
        return steered - steered.max()  # type: ignore[no-any-return]

    def run(self) -> None:
        for _ in range(ROUNDS):
            n_added = self._add()
            self._reweigh(2)
            self._fit_ridge()
            self._reweigh(2)
            self._drop()
            if n_added <= SETTLED * len(self.chosen):
                break
        for _ in range(JOINT_PASSES):
            size = len(self.chosen)
            if (size + len(self.base)) ** 2 * len(self._odds.y) <= JOINT_WORK:
                self._drop_jointly()
            if len(self.chosen) == size:
                break
        self._reweigh(5)

    @property
    def _model(self) -> tuple[scores.Odds, scores.Prior, scores.Covered]:
        """The last arguments of each kernel."""
        return self._odds, scores.Prior(self._ridge, POINT - self.steered_base), self._covered

    def _add(self) -> int:
        """Add rules, about the best first, while any gains. Gains mostly fall, so only the leaders are tried again."""
        pool, waiting = self._pool, np.flatnonzero(self.strengths == 0)
        size = first_size = size_at_sweep = len(self.chosen)
        waiting = waiting[np.argsort(pool.classes[waiting], kind="stable")]
        scores.foresee(pool, waiting, self._odds, self._covered)
        while size < self._max_rules:
            waiting = waiting[(pool.gains[waiting] > 0) & (pool.strengths[waiting] == 0)]
            if not len(waiting):
                break
            gains = pool.gains[waiting]
            bar = max(NEARLY_BEST * float(gains.max()) - NEGLIGIBLE_GAIN, 0.0)
            leaders = waiting[gains > bar]
            scores.foresee(pool, leaders, self._odds, self._covered)
            leaders = leaders[pool.gains[leaders] > bar]
            leaders = leaders[_rising(-pool.gains[leaders])]
            size += scores.try_to_add(pool, leaders, bar, self._max_rules - size, *self._model)
            if size > GROWTH_BETWEEN_SWEEPS * size_at_sweep:
                self._reweigh(1)
                size_at_sweep = size
        return size - first_size

    def _drop(self) -> None:
        """Drop the rules that no longer pay their price, the worst first."""
        pool = self._pool
        while True:
            chosen = self.chosen
            scores.try_to_drop(pool, chosen, -np.inf, *self._model)
            doubtful = chosen[pool.gains[chosen] < 0]
            if not scores.try_to_drop(pool, doubtful[_rising(pool.gains[doubtful])], 0.0, *self._model):
                return
            self._reweigh(2)

    def _drop_jointly(self) -> None:
        """Drop the rules that the others can make up for, as the Hessian foresees and the loss then confirms."""
        pool, odds, rules = self._pool, self._odds, self.chosen
        inverse, loss = inverse_hessian(pool, rules, odds, self._ridge), self._loss()
        untried, n_misses = np.ones(len(rules), np.bool_), 0
        while untried.any() and n_misses < MOST_MISSES:
            strengths, left = self.strengths[rules], np.flatnonzero(untried)
            gains = strengths[left] ** 2 / (2 * inverse.diagonal()[left]) - pool.prices[rules[left]]
            at = left[_rising(gains)[0]]
            untried[at], along = False, inverse[at] / inverse[at, at]
            before = self.strengths.copy(), self.base.copy(), odds.odds.copy(), odds.totals.copy()
            moves = np.clip(-strengths[at] * along, -scores.MAX_STRENGTH, scores.MAX_STRENGTH)
            self._move_base(moves[len(rules) :])
            moved = np.where(strengths > 0, np.maximum(strengths + moves[: len(rules)], POINT), 0.0)
            moved[at] = 0.0
            scores.set_strengths(pool, rules, moved, odds, self._covered)
            self._reweigh(2)
            if (new_loss := self._loss()) < loss or self._chances().min() > SURE:
                inverse -= np.outer(along, inverse[at])
                loss, n_misses = new_loss, 0
            else:
                self.strengths[:], self.base[:], odds.odds[:], odds.totals[:] = before
                n_misses += 1

    def _chances(self) -> Floats:
        """[row]: the probability of its own class."""
        odds = self._odds
        return odds.odds[odds.y, np.arange(len(odds.y))] / odds.totals

    def _loss(self) -> float:
        """The log loss, the ridge and the prices."""
        odds, chosen = self._odds, self.chosen
        at_base = np.logaddexp.reduce(self.base) - self.base
        log_loss = BASE_ROWS * at_base.sum() - odds.weights @ np.log(np.maximum(self._chances(), 1e-300))
        return float(
            log_loss + (self._ridge / 2 * self.strengths[chosen] ** 2 + self._pool.prices[chosen]).sum()
        )

    def _fit_ridge(self) -> None:
        squares = self.strengths @ self.strengths / 2 + FIRST_RIDGE_RULES * RIDGE_LOSS / FIRST_RIDGE
        self._ridge = float(RIDGE_LOSS * (len(self.chosen) + FIRST_RIDGE_RULES) / squares)

    def _reweigh(self, n_sweeps: int) -> None:
        """Fit the base, and then each strength in turn."""
        odds = self._odds
        for _ in range(n_sweeps):
            alone = np.exp(self.base - self.base.max())
            expected = np.einsum("cr,r->c", odds.odds, odds.weights / odds.totals)
            self._move_base(np.log(self._class_totals / (expected + BASE_ROWS * alone / alone.mean())))
            scores.reweigh(self._pool, self.chosen, *self._model)

    def _move_base(self, change: Floats) -> None:
        self.base += change
        scores.multiply_odds(self._odds, np.exp(change))


def _price_of(clause: Clause) -> float:
    """Luck can give no more than about half a nat for each category, however many lists there are."""
    n_categories, n_listed = len(clause.condition.column.categories), len(clause.condition.codes or ())
    log_lists = (
        math.lgamma(n_categories + 1) - math.lgamma(n_listed + 1) - math.lgamma(n_categories - n_listed + 1)
    )
    return CLAUSE_PRICE + max(min(log_lists, n_categories / 2) - math.log(FEW_CHOICES), 0.0)


def _rising(gains: Floats) -> Ints:
    """Their order. It is in single precision, so that rounding in a sum does not choose between equal rules."""
    return np.argsort(gains.astype(np.float32), kind="stable")
