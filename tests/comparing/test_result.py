import numpy as np
import pytest
from scipy import stats

from dtcore import DataError
from dtcore.comparing import Comparison, statistics


def comparison_of(scores, *, higher=True):
    """From scores[data set, contestant, repeat, fold]."""
    scores = np.asarray(scores, float)
    return Comparison(
        datasets=tuple(f"d{at}" for at in range(len(scores))),
        contestants=tuple("abcd"[: scores.shape[1]]),
        metrics=("m",),
        higher_is_better={"m": higher, "leaves": False, "seconds": False},
        values={"m": scores, "leaves": np.full_like(scores, 3), "seconds": np.full_like(scores, 0.002)},
        baseline="a",
    )


SCORES = np.random.default_rng(0).normal(0.7, 0.02, (12, 3, 2, 5)) + np.array([0, 0.1, 0.004])[:, None, None]


def test_the_corrected_test_is_the_paired_test_with_a_wider_variance():
    paired = stats.ttest_rel(SCORES[0, 2].ravel(), SCORES[0, 0].ravel())
    widened = paired.statistic * np.sqrt((1 / 10) / (1 / 10 + 1 / 4))
    assert comparison_of(SCORES).p_values()[0, 2] == pytest.approx(2 * stats.t.sf(abs(widened), 9))


def test_wins_and_ranks_follow_the_metric_s_direction():
    assert comparison_of(SCORES).records() == {"b": (12, 0, 0), "c": (0, 12, 0)}
    assert comparison_of(SCORES, higher=False).records()["b"] == (0, 0, 12)
    assert comparison_of(SCORES).mean_ranks()["b"] == 1
    assert comparison_of(SCORES, higher=False).mean_ranks()["b"] == 3


def test_friedman_and_wilcoxon_are_scipy_s_on_the_means():
    result, means = comparison_of(SCORES), SCORES.mean(axis=(2, 3)).T
    assert result.friedman() == pytest.approx(stats.friedmanchisquare(*means).pvalue)
    assert result.wilcoxon()["a", "b"] == pytest.approx(3 * stats.wilcoxon(means[0], means[1]).pvalue)
    assert result.wilcoxon()["a", "c"] == pytest.approx(stats.wilcoxon(means[0], means[2]).pvalue)


def test_holm_s_correction():
    corrected = statistics.holm(np.array([0.01, 0.04, np.nan, 0.03, 0.005]))
    np.testing.assert_allclose(corrected, [0.03, 0.06, np.nan, 0.06, 0.02])


@pytest.mark.filterwarnings("error")
def test_means_that_differ_only_by_rounding_tie():
    result = comparison_of([[[[0.1, 0.2, 0.3]], [[0.3, 0.2, 0.1]], [[0.1, 0.2, 0.3]]]] * 4)
    assert result.means()[0, 0] != result.means()[0, 1]
    assert set(result.mean_ranks().values()) == {2}
    assert {result.friedman(), *result.wilcoxon().values()} == {1}
    assert set(result.records().values()) == {(0, 4, 0)}


def test_the_table():
    result = comparison_of([[[[0.5, 0.6, 0.7]], [[0.7, 0.8, 0.91]]]])
    assert result.table().splitlines()[:6] == [
        "m: mean and standard deviation over 3 folds; higher is better",
        "                             a               b",
        "d0                0.600 ±0.100    0.803 ±0.105 +",
        "------------------------------------------------",
        "wins/ties/losses                         1/0/0",
        "mean rank                 2.00            1.00",
    ]
    with pytest.raises(DataError, match="Did you mean 'leaves'"):
        result.table("leafs")
