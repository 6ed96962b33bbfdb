"""What it would cost to drop a rule, if the other rules and the base could make up for it."""

import numpy as np

from dtcore.arrays import Floats, Ints
from dtcore.models.rules.scores import Odds, Pool

SLIGHT_RIDGE = 1e-3
"""On the base. Without it, adding one number to every class would change nothing, and there would be no inverse."""

BLOCK_WORDS = 64


def inverse_hessian(pool: Pool, rules: Ints, odds: Odds, ridge: float) -> Floats:
    """Of the loss, in these rules' strengths and then each class's base."""
    n_classes, (first, members) = len(odds.odds), pool.premises
    classes = np.append(pool.classes[rules], np.arange(n_classes))
    covered = [np.bitwise_and.reduce(pool.bits[members[first[rule] : first[rule + 1]]]) for rule in rules]
    bits = np.array(covered + [~np.zeros(pool.bits.shape[1], np.uint64)] * n_classes, "<u8").view(np.uint8)
    hessian = np.diag(np.append(np.full(len(rules), ridge), np.full(n_classes, SLIGHT_RIDGE)))
    is_same = classes[:, None] == classes
    for start in range(0, len(odds.y), 64 * BLOCK_WORDS):
        rows = slice(start, start + 64 * BLOCK_WORDS)
        roots = np.sqrt(odds.weights[rows] * odds.odds[:, rows] / odds.totals[rows])
        fires = np.unpackbits(bits[:, start // 8 :], axis=1, count=roots.shape[1], bitorder="little")
        scaled = fires * roots[classes]
        hessian += is_same * (scaled @ scaled.T)
        scaled *= np.sqrt(odds.odds[:, rows] / odds.totals[rows])[classes]
        hessian -= scaled @ scaled.T
    return np.linalg.inv(hessian)
