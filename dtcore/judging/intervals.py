"""95% confidence intervals, without scipy. A size may be fractional: with weights it is the effective one."""

import math
import statistics

import numpy as np

from dtcore.arrays import Floats

LEVEL = 0.95
Z = statistics.NormalDist().inv_cdf((1 + LEVEL) / 2)

_MOST_DEGREES = 1e7
"""Past this, Student's quantile is the normal one to seven digits, and its formula would lose more."""
_NEWTON_STEPS, _QUADRATURE_POINTS = 8, 24
"""These give eight digits for any degrees of freedom from 1 up."""
_SIZE_ROUNDING = 1e-9
"""Two rows of equal weight have an effective size of 2, give or take this."""


def ratio(part: Floats | float, whole: Floats | float) -> Floats:
    """NaN where the whole is not above 0."""
    return np.divide(part, np.where(np.greater(whole, 0), whole, np.nan))


def effective_size(weight: Floats, squares: Floats) -> Floats:
    """Kish's: how many rows of equal weight would give a mean as precise. `squares` sums the squared weights."""
    return weight * ratio(weight, squares)


def rate_interval(rate: Floats, size: Floats) -> tuple[Floats, Floats]:
    """Wilson's score interval, which has some width even at a rate of 0 or 1."""
    pull = Z**2 / size
    middle = (rate + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * np.maximum(rate * (1 - rate), 0) + pull**2 / 4) / (1 + pull)
    # Rounding must not leave a rate of 0 or 1 outside its own interval.
    return (middle - reach).clip(0, rate), (middle + reach).clip(rate, 1)


def mean_interval(mean: Floats, variance: Floats, size: Floats) -> tuple[Floats, Floats]:
    """Student's interval, from the variance of the rows themselves. Fewer than two rows have none: NaN."""
    reach, has_spread = np.full(len(mean), np.nan), size >= 2 - _SIZE_ROUNDING
    degrees, places = np.unique(size[has_spread] - 1, return_inverse=True)
    reach[has_spread] = student_quantile(degrees)[places] * np.sqrt(variance[has_spread] / degrees[places])
    return mean - reach, mean + reach


def student_quantile(degrees: Floats) -> Floats:
    """The t that holds LEVEL of Student's distribution between -t and t.

    With t = sqrt(degrees) * tan(angle), the angle's density is in proportion to cos(angle) ** (degrees - 1).
    Its integral is concave, so Newton's method climbs to the answer from the normal quantile, which is below it.
    """
    degrees = np.minimum(degrees, _MOST_DEGREES)
    log_ratio = [math.lgamma(one / 2) - math.lgamma((one + 1) / 2) for one in degrees.tolist()]
    wanted = LEVEL * math.sqrt(math.pi) / 2 * np.exp(log_ratio)
    points, weights = np.polynomial.legendre.leggauss(_QUADRATURE_POINTS)
    angle = np.arctan(Z / np.sqrt(degrees))
    for _ in range(_NEWTON_STEPS):
        area = angle / 2 * (weights @ np.cos(np.outer((points + 1) / 2, angle)) ** (degrees - 1))
        angle += (wanted - area) / np.cos(angle) ** (degrees - 1)
    return np.sqrt(degrees) * np.tan(angle)
