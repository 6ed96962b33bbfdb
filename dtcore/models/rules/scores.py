"""The kernels that weigh rules: a multinomial logistic model, in which a rule adds to the log odds of one class.

Its loss is the rows' log loss, plus ridge / 2 * strength^2 for each rule in the set.
"""

from typing import NamedTuple

import numpy as np

from dtcore.arrays import Floats, Ints
from dtcore.kernels.jit import kernel, loose_step, step
from dtcore.models.rules.bits import WORD, Bits, Premises, count_bits, find_covered, list_rows, lowest_bit

MAX_STRENGTH = 25.0
"""In log odds. Only weights in the billions come near it."""

CLOSE_ENOUGH = 0.02
"""In log odds: about half a point."""

MAX_NEWTON_STEPS = 8


class Pool(NamedTuple):
    """The candidates. Each array after `premises` has an entry for each."""

    bits: Bits
    premises: Premises
    classes: Ints
    prices: Floats
    """The fall in the loss that it must bring to be in the set."""
    strengths: Floats
    """In log odds; 0 unless it is in the set."""
    gains: Floats
    """The fall in the loss that it brought when last tried, less its price."""


class Odds(NamedTuple):
    """The model's answer for each training row."""

    y: Ints
    weights: Floats
    odds: Floats
    """[class, row], in proportion to the probabilities."""
    totals: Floats
    """[row]"""


class Prior(NamedTuple):
    """What holds a strength back."""

    ridge: float
    least: Floats
    """[class]: the least strength that lets a rule outvote the default."""


class Covered(NamedTuple):
    """Scratch for the rows on which one rule fires, with room for all the rows of all the words."""

    bits: Bits
    rows: Ints
    chances: Floats
    """The probability of the rule's class. `foresee` keeps residuals here, and variances in `weights`."""
    weights: Floats
    by_word: Floats
    """[word, (residual, variance)]: their sums. The variance is negative until the word is filled."""


@step
def _gather(pool: Pool, rule: int, odds: Odds, covered: Covered) -> tuple[int, float]:
    """Fill the scratch. Gives the number of rows, and the weight of those that have the rule's class."""
    n_rows, label = list_rows(pool.bits, pool.premises, rule, covered.bits, covered.rows), pool.classes[rule]
    own, right = odds.odds[label], 0.0
    for at in range(n_rows):
        row = np.uintp(covered.rows[at])
        covered.chances[at], covered.weights[at] = min(own[row] / odds.totals[row], 1.0), odds.weights[row]
        right += odds.weights[row] * (odds.y[row] == label)
    return n_rows, right


@loose_step
def _expected(covered: Covered, n_rows: int, change: float) -> tuple[float, float]:
    """The weight that the model would expect to have the class after this change, and its variance."""
    factor, mean, variance = np.exp(change), 0.0, 0.0
    for at in range(n_rows):
        chance = covered.chances[at]
        chance = chance * factor / (1 - chance + chance * factor)
        mean += covered.weights[at] * chance
        variance += covered.weights[at] * chance * (1 - chance)
    return mean, variance


@step
def _best_strength(
    covered: Covered, n_rows: int, right: float, now: float, prior: Prior, label: int
) -> float:
    strength, least = now, prior.least[label]
    for _ in range(MAX_NEWTON_STEPS):
        mean, variance = _expected(covered, n_rows, strength - now)
        move = (right - mean - prior.ridge * strength) / (variance + prior.ridge)
        # Where the class is unlikely its expected weight grows as exp(move), and Newton's own step overshoots.
        before, strength = strength, max(min(strength + np.arcsinh(move), MAX_STRENGTH), least)
        if abs(strength - before) < CLOSE_ENOUGH:
            break
    return strength


@step
def _fall_in_log_loss(covered: Covered, n_rows: int, right: float, change: float) -> float:
    """A logarithm takes far longer than a product, so one serves a run of rows that have the same weight."""
    factor, fall, product, weight = np.exp(change), right * change, 1.0, 1.0
    for at in range(n_rows):
        if covered.weights[at] != weight or not 1e-200 < product < 1e200:
            fall -= weight * np.log(product)
            product, weight = 1.0, covered.weights[at]
        product *= 1 - covered.chances[at] + covered.chances[at] * factor
    return fall - weight * np.log(product)  # type: ignore[no-any-return]


@step
def _set_strength(pool: Pool, rule: int, strength: float, odds: Odds, rows: Ints) -> None:
    own, factor = odds.odds[pool.classes[rule]], np.exp(strength - pool.strengths[rule])
    for at in range(len(rows)):
        row = np.uintp(rows[at])
        others = max(odds.totals[row] - own[row], 0.0)
        own[row] *= factor
        odds.totals[row] = others + own[row]
    pool.strengths[rule] = strength


@loose_step
def _fill_word(odds: Odds, label: int, word: int, covered: Covered) -> None:
    """Put one word's residuals and variances for a class in the scratch, and their sums."""
    rows = slice(word * WORD, (word + 1) * WORD)
    own, totals, weights, y = odds.odds[label][rows], odds.totals[rows], odds.weights[rows], odds.y[rows]
    residuals, variances = covered.chances[rows], covered.weights[rows]
    residual = variance = 0.0
    for at in range(len(y)):
        chance = min(own[at] / totals[at], 1.0)
        residuals[at] = weights[at] * (np.float64(y[at] == label) - chance)
        variances[at] = weights[at] * chance * (1 - chance)
        residual += residuals[at]
        variance += variances[at]
    covered.by_word[word, 0], covered.by_word[word, 1] = residual, variance


@step
def _residual_and_variance(odds: Odds, label: int, covered: Covered) -> tuple[float, float]:
    """Summed over the rows in `covered.bits`. A word that is mostly set takes the other rows from its sums."""
    residual = variance = 0.0
    for word in range(len(covered.bits)):
        left, sign = covered.bits[word], 1.0
        if not left:
            continue
        if covered.by_word[word, 1] < 0:
            _fill_word(odds, label, word, covered)
        if count_bits(left) > WORD // 2 and (word + 1) * WORD <= len(odds.y):
            left, sign = ~left, -1.0
            residual += covered.by_word[word, 0]
            variance += covered.by_word[word, 1]
        own_residual = own_variance = 0.0
        while left:
            row = np.uintp(word * WORD + lowest_bit(left))
            own_residual += covered.chances[row]
            own_variance += covered.weights[row]
            left &= left - np.uint64(1)
        residual += sign * own_residual
        variance += sign * own_variance
    return residual, max(variance, 1e-300)


@kernel
def foresee(pool: Pool, rules: Ints, odds: Odds, covered: Covered) -> None:
    """Set these rules' gains to hopeful estimates, in a small part of the time that `try_to_add` takes.

    Rules of one class should be together.
    """
    label = -1
    for rule in rules:
        if pool.classes[rule] != label:
            label = pool.classes[rule]
            for word in range(len(covered.bits)):
                covered.by_word[word, 1] = -1.0
        find_covered(pool.bits, pool.premises, rule, covered.bits)
        (residual, variance), fall = _residual_and_variance(odds, label, covered), 0.0
        if residual > 0:
            # Newton's method foresees residual * move / 2. Over a long move the truth may be twice that, but
            # it then grows only as the logarithm of the move.
            move = residual / variance
            fall = residual * min(move * (1 + min(move, 1.0)) / 2, 1 + np.log1p(move))
        pool.gains[rule] = fall - pool.prices[rule]


@kernel
def try_to_add(
    pool: Pool, rules: Ints, bar: float, room: int, odds: Odds, prior: Prior, covered: Covered
) -> int:
    """Try each of these rules in turn, and add it if its gain is above `bar`. Gives how many were added."""
    n_added = 0
    for rule in rules:
        if n_added == room:
            break
        label, (n_rows, right) = pool.classes[rule], _gather(pool, rule, odds, covered)
        strength = _best_strength(covered, n_rows, right, 0.0, prior, label)
        fall = _fall_in_log_loss(covered, n_rows, right, strength) - prior.ridge / 2 * strength**2
        pool.gains[rule] = fall - pool.prices[rule]
        if pool.gains[rule] > bar:
            _set_strength(pool, rule, strength, odds, covered.rows[:n_rows])
            n_added += 1
    return n_added


@kernel
def reweigh(pool: Pool, rules: Ints, odds: Odds, prior: Prior, covered: Covered) -> None:
    """Give each of these rules in turn its best strength."""
    for rule in rules:
        n_rows, right = _gather(pool, rule, odds, covered)
        strength = _best_strength(covered, n_rows, right, pool.strengths[rule], prior, pool.classes[rule])
        _set_strength(pool, rule, strength, odds, covered.rows[:n_rows])


@kernel
def try_to_drop(pool: Pool, rules: Ints, bar: float, odds: Odds, prior: Prior, covered: Covered) -> int:
    """Work out the gain of each of these rules in turn, and drop it if that is below `bar`. Gives how many went."""
    n_dropped = 0
    for rule in rules:
        strength = pool.strengths[rule]
        n_rows, right = _gather(pool, rule, odds, covered)
        fall = -_fall_in_log_loss(covered, n_rows, right, -strength) - prior.ridge / 2 * strength**2
        pool.gains[rule] = fall - pool.prices[rule]
        if pool.gains[rule] < bar:
            _set_strength(pool, rule, 0.0, odds, covered.rows[:n_rows])
            n_dropped += 1
    return n_dropped


@kernel
def multiply_odds(odds: Odds, factors: Floats) -> None:
    """Multiply each class's odds, and scale each row's to sum to 1, so that none overflows however many rules fire."""
    totals = odds.totals
    for row in range(len(totals)):
        totals[row] = 0.0
    for label in range(len(factors)):
        own, factor = odds.odds[label], factors[label]
        for row in range(len(totals)):
            totals[row] += own[row] * factor
    for row in range(len(totals)):
        totals[row] = 1 / totals[row]
    for label in range(len(factors)):
        own, factor = odds.odds[label], factors[label]
        for row in range(len(totals)):
            own[row] *= factor * totals[row]
    for row in range(len(totals)):
        totals[row] = 1.0


@kernel
def set_strengths(pool: Pool, rules: Ints, strengths: Floats, odds: Odds, covered: Covered) -> None:
    for at, rule in enumerate(rules):
        n_rows = list_rows(pool.bits, pool.premises, rule, covered.bits, covered.rows)
        _set_strength(pool, rule, strengths[at], odds, covered.rows[:n_rows])
