"""Choose a short set among the candidates, and each rule's strength.

A rule is in the set while it lowers the training rows' log loss by more than its price. The constants were chosen
on the public sets: see docs/rule-sets.md.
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

RULE_PRICE, CLAUSE_PRICE = 1.6, 0.35
"""In nats of log loss: for a rule, and for each of its clauses."""

LUCK_OF_TREES = 0.1
"""Times the logarithm of the number of trees, it is added to each clause's price."""

FEW_CHOICES = 12
"""A list of categories that was chosen from more lists than this costs more, as one of many may fit by luck."""

HALF_PRICE_ROWS, TINY_ROWS = 200, 25
"""The weights at which a rule's price is halved, and a clause's price and the ridge. Few rows can pay little."""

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

IDLE_PRICE = 2.5
"""In nats: how much more a rule must save if the set makes no more errors without it."""


class Selection:
    """A set of rules that is being chosen. After `run`, `chosen`, `strengths` and `steered_base` describe it."""

    def __init__(
        self, candidates: Candidates, rows: Training, factors: Floats, max_rules: int | None
    ) -> None:
        clauses, bits, premises, classes, n_trees = candidates
        n_rows, total = len(rows.y), rows.weights.sum()
        by_clause = np.array(list(map(_price_of, clauses)), np.float64) + LUCK_OF_TREES * math.log(n_trees)
        caution = total / (total + TINY_ROWS)
        by_clause *= caution
        prices = np.add.reduceat(by_clause[premises.members], premises.first[:-1])
        prices += RULE_PRICE * total / (total + HALF_PRICE_ROWS)
        self._pool = scores.Pool(bits, premises, classes, prices, *np.zeros((2, len(classes))))
        self._odds = scores.Odds(rows.y, rows.weights, np.ones((rows.n_classes, n_rows)), np.empty(n_rows))
        words, listed = np.empty(bits.shape[1], np.uint64), np.empty(n_rows, np.int32)
        chances, weights = np.zeros(len(words) * WORD), np.zeros(len(words) * WORD)
        self._covered = scores.Covered(words, listed, chances, weights, np.empty((len(words), 2)))
        self._class_totals = np.bincount(rows.y, rows.weights, rows.n_classes) + BASE_ROWS
        self._max_rules = len(classes) if max_rules is None else min(max_rules, len(classes))
        self._ridge, self._ridge_loss = caution * FIRST_RIDGE, caution * RIDGE_LOSS
        self._steering = np.log(np.where(factors > 0, factors, 1))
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
        inverse, loss, errors = inverse_hessian(pool, rules, odds, self._ridge), self._loss(), self._errors()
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
            new_loss, new_errors = self._loss(), self._errors()
            if new_loss < loss + IDLE_PRICE * (new_errors <= errors):
                inverse -= np.outer(along, inverse[at])
                loss, errors, n_misses = new_loss, new_errors, 0
            else:
                self.strengths[:], self.base[:], odds.odds[:], odds.totals[:] = before
                n_misses += 1

    def _errors(self) -> float:
        """In single precision, so that the order of the sum does not matter."""
        odds = self._odds
        steered = odds.odds * np.exp(self._steering)[:, None]
        is_wrong = steered[odds.y, np.arange(len(odds.y))] < steered.max(axis=0)
        return float(np.float32((odds.weights * np.exp(self._steering)[odds.y]) @ is_wrong))

    def _loss(self) -> float:
        """The log loss, the ridge and the prices."""
        odds, chosen = self._odds, self.chosen
        chances = odds.odds[odds.y, np.arange(len(odds.y))] / odds.totals
        at_base = np.logaddexp.reduce(self.base) - self.base
        log_loss = BASE_ROWS * at_base.sum() - odds.weights @ np.log(np.maximum(chances, 1e-300))
        return float(
            log_loss + (self._ridge / 2 * self.strengths[chosen] ** 2 + self._pool.prices[chosen]).sum()
        )

    def _fit_ridge(self) -> None:
        squares = self.strengths @ self.strengths / 2 + FIRST_RIDGE_RULES * RIDGE_LOSS / FIRST_RIDGE
        self._ridge = float(self._ridge_loss * (len(self.chosen) + FIRST_RIDGE_RULES) / squares)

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
