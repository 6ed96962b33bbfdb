"""What a comparison found."""

import itertools
import os
from typing import IO, Any, NamedTuple

import attrs
import numpy as np

from dtcore.arrays import Floats, Ints
from dtcore.atomic import atomic_write
from dtcore.comparing import statistics
from dtcore.errors import DataError, suggest

KEYS = ("data", "contestant", "repeat", "fold")
SIZE_AND_TIME = ("leaves", "seconds")


class Failure(NamedTuple):
    """Why a contestant has no score on a data set."""

    data: str
    contestant: str
    message: str


class Record(NamedTuple):
    """On how many data sets a contestant is significantly better than the baseline, neither, or worse."""

    wins: int
    ties: int
    losses: int


@attrs.frozen(eq=False, repr=False, kw_only=True)
class Comparison:
    """Scores by data set, contestant and fold. It prints as a paper's table.

    A `measure` is a metric's name, "leaves" or "seconds". Where it is None, the first metric is meant.
    """

    datasets: tuple[str, ...]
    contestants: tuple[str, ...]
    metrics: tuple[str, ...]
    higher_is_better: dict[str, bool]
    """By measure."""
    values: dict[str, Floats]
    """By measure: [data set, contestant, repeat, fold], with NaN where there is no value."""
    baseline: str
    """The contestant that wins, ties and losses are counted against."""
    alpha: float = 0.05
    errors: dict[tuple[int, int, int, int], str] = attrs.field(factory=dict)
    """The message of each fold that failed, by its index in `values`."""
    folds: dict[str, Ints] = attrs.field(factory=dict)
    """By data set: [repeat, row], the fold that held the row out, or -1 if no one fold did."""
    held_out_ratios: dict[str, float] = attrs.field(factory=dict)
    """For each data set whose folds follow time: the rows held out, over those learnt from."""
    trees: dict[tuple[str, str, int, int], Any] = attrs.field(factory=dict)
    """With `keep_trees`: what was fitted, by (data set, contestant, repeat, fold)."""

    @property
    def rows(self) -> list[dict[str, Any]]:
        """A dict for each fold of each contestant on each data set, ready for a data frame."""
        rows = []
        for index in np.ndindex(self.scores().shape):
            keys = (self.datasets[index[0]], self.contestants[index[1]], *index[2:])
            found = {name: values.item(index) for name, values in self.values.items()}
            cells = {name: None if value != value else value for name, value in found.items()}
            error = self.errors.get(index)
            rows.append({**dict(zip(KEYS, keys, strict=True)), **cells, "error": error})
        return rows

    @property
    def failures(self) -> list[Failure]:
        """The first error of each contestant on each data set."""
        first = {index[:2]: message for index, message in sorted(self.errors.items(), reverse=True)}
        return [Failure(self.datasets[d], self.contestants[c], first[d, c]) for d, c in sorted(first)]

    def measure(self, name: str | None = None) -> str:
        """Checks a measure's name and returns it. None gives the first metric's."""
        if name is not None and name not in self.values:
            raise DataError(f"This comparison did not measure {name!r}. {suggest(str(name), self.values)}")
        return name or self.metrics[0]

    def scores(self, measure: str | None = None) -> Floats:
        """[data set, contestant, repeat, fold]. A contestant that failed on any fold of a set has none."""
        scores = self.values[self.measure(measure)].copy()
        for index in self.errors:
            scores[index[:2]] = np.nan  # the folds that worked may be the easy ones
        return scores

    def means(self, measure: str | None = None) -> Floats:
        """[data set, contestant]: the mean over the folds, or NaN."""
        return np.ma.masked_invalid(self._by_fold(measure)).mean(axis=2).filled(np.nan)  # type: ignore[no-any-return]

    def deviations(self, measure: str | None = None) -> Floats:
        """[data set, contestant]: the standard deviation over the folds, or NaN."""
        return np.ma.masked_invalid(self._by_fold(measure)).std(axis=2, ddof=1).filled(np.nan)  # type: ignore[no-any-return]

    def p_values(self, measure: str | None = None) -> Floats:
        """[data set, contestant]: Nadeau and Bengio's corrected t-test against the baseline."""
        usual = 1 / (self.scores(measure).shape[3] - 1)
        ratios = (self.held_out_ratios.get(name, usual) for name in self.datasets)
        pairs = zip(self._over_baseline(measure), ratios, strict=True)
        return np.array([[statistics.corrected_t_test(one, ratio) for one in own] for own, ratio in pairs])

    def verdicts(self, measure: str | None = None) -> Floats:
        """[data set, contestant]: 1 if significantly better than the baseline, -1 if worse, else 0 or NaN."""
        p_values = self.p_values(measure)
        signs = np.sign(np.nansum(self._over_baseline(measure), axis=2))
        return np.where(np.isnan(p_values), np.nan, np.where(p_values < self.alpha, signs, 0.0))

    def records(self, measure: str | None = None) -> dict[str, Record]:
        """Each other contestant's wins, ties and losses against the baseline."""
        return {
            name: Record(*(int((verdicts == verdict).sum()) for verdict in (1, 0, -1)))
            for name, verdicts in zip(self.contestants, self.verdicts(measure).T, strict=True)
            if name != self.baseline
        }

    def common_ground(self, measure: str | None = None) -> tuple[list[str], Floats]:
        """The contestants with any score, and their means[data set, contestant] on the sets where all have one."""
        means = self.means(measure)
        scored = ~np.isnan(means).all(axis=0)
        means = means[:, scored]
        names = list(itertools.compress(self.contestants, np.ravel(scored)))
        return names, means[~np.isnan(means).any(axis=1)]

    def mean_ranks(self, measure: str | None = None) -> dict[str, float]:
        """Each contestant's mean rank over the sets of `common_ground`. The best on a data set has rank 1."""
        names, ranked = self._ranks(measure)
        return dict(zip(names, ranked.mean(axis=0).tolist(), strict=True)) if ranked.size else {}

    def friedman(self, measure: str | None = None) -> float:
        """The p-value for all contestants being alike. It needs 3 of them and 2 data sets, or is NaN."""
        return statistics.friedman_test(self._ranks(measure)[1])

    def wilcoxon(self, measure: str | None = None) -> dict[tuple[str, str], float]:
        """For each pair, the signed-ranks p-value over the data sets, after Holm's correction."""
        means = dict(zip(self.contestants, self.means(measure).T, strict=True))
        pairs = list(itertools.combinations(self.contestants, 2))
        p_values = np.array([statistics.wilcoxon_test(means[a], means[b]) for a, b in pairs])
        return dict(zip(pairs, statistics.holm(p_values).tolist(), strict=True))

    def table(self, measure: str | None = None) -> str:
        """One measure's means by data set and contestant, with the tests."""
        from dtcore.comparing.report import measure_table

        return measure_table(self, self.measure(measure))

    def to_csv(self, path: str | os.PathLike[str] | IO[Any]) -> None:
        """Write `rows` to a path or an open file."""
        from dtcore.files import write_csv

        if isinstance(path, str | os.PathLike):
            with atomic_write(path) as file:
                write_csv(self.rows, file)
        else:
            write_csv(self.rows, path)

    def plot(self, *args: Any, **options: Any) -> Any:
        """Draw each contestant's score against its size. See `dtcore.pictures.plot_comparison`."""
        from dtcore import pictures

        return pictures.plot_comparison(self, *args, **options)

    def __repr__(self) -> str:
        from dtcore.comparing.report import report

        return report(self)

    def _by_fold(self, measure: str | None) -> Floats:
        return self.scores(measure).reshape(len(self.datasets), len(self.contestants), -1)

    def _oriented(self, measure: str | None, scores: Floats) -> Floats:
        """The scores, negated if need be so that higher is better."""
        return scores if self.higher_is_better[self.measure(measure)] else -scores

    def _over_baseline(self, measure: str | None) -> Floats:
        gains = self._oriented(measure, self._by_fold(measure))
        return gains - gains[:, [self.contestants.index(self.baseline)]]

    def _ranks(self, measure: str | None) -> tuple[list[str], Floats]:
        names, means = self.common_ground(measure)
        return names, statistics.ranks(-self._oriented(measure, means)) if means.size else means
