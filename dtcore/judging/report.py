"""`model.report(X, y)`, and what it gives."""

import os
from functools import cached_property
from typing import IO, Any

import attrs
import numpy as np

from dtcore.atomic import atomic_write
from dtcore.data.matching import NO_MATCH, Matcher
from dtcore.data.phrases import first_few
from dtcore.data.sources import is_dask_frame
from dtcore.errors import DataError, suggest
from dtcore.judging import layout
from dtcore.judging.answers import Answers, check_settled
from dtcore.judging.leaves import Columns, Stability, leaf_lines, stability
from dtcore.judging.ranking import Calibration, Gains, Ranking
from dtcore.judging.rules import rule_texts
from dtcore.judging.scores import ClassScores, Figures, NumberScores
from dtcore.judging.sums import Sums
from dtcore.tree import Model, Tree


def report(
    model: Model,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    weights_are: str | None = None,
    positive: Any = None,
    n_jobs: int | None = None,
) -> "Report":
    """See `Model.report`."""
    if is_dask_frame(X):
        from dtcore.cluster.frames import with_column
        from dtcore.judging.partitions import sums_of_partitions

        X, y = with_column(X, y, "y")
        X, sample_weight = with_column(X, sample_weight, "sample_weight")
        return Report(
            model, sums_of_partitions(model, X.to_delayed(), y, sample_weight, weights_are), positive
        )
    answers = Answers.read(model, X, y, sample_weight, weights_are)
    check_settled(answers.weights_are)
    return Report(model, Sums.of(model, X, answers, n_jobs), positive)


@attrs.frozen(eq=False, repr=False, slots=False)
class Report:
    """A model's figures on some rows, beside a baseline's, and for a tree a line for each leaf."""

    model: Model
    sums: Sums
    _positive: Any = None

    def __attrs_post_init__(self) -> None:
        model, scores = self.model, self.sums.scores
        self.sums.check_has_rows(model)
        if scores is None and not isinstance(model, Tree):
            raise DataError(
                f"A plugin's own target has figures only for a single tree. Judge what this {model.kind} predicts."
            )
        if isinstance(scores, ClassScores) and scores.rankings.keys().isdisjoint(
            present := scores.by_class()
        ):
            raise DataError(
                f"No value of the target is a class of the {model.kind}. It has {first_few(map(repr, present))}, "
                f"and the {model.kind} knows {first_few(map(repr, model.classes))}."
            )
        if self._positive is not None and not isinstance(scores, ClassScores):
            raise DataError(f"positive names a class, and this {model.kind} predicts none.")
        _ = self.positive  # refuses an unknown one at once

    @cached_property
    def positive(self) -> Any:
        """The class whose rate is shown: the one asked for, or the later of two. None for each leaf's own label."""
        if self._positive is not None:
            return self._subject(self._positive)
        return self.model.classes[1] if len(self.model.classes) == 2 else None

    @property
    def n_rows(self) -> int:
        """Those with a target, and a weight above 0."""
        return self.sums.n_rows

    @property
    def figures(self) -> Figures:
        """`error`, `auc`, `log_loss` and any `cost`; or `rmse`, `mae` and `r2`. One that is undefined is NaN."""
        return {} if self.sums.scores is None else self.sums.scores.figures(self.model)

    @property
    def baseline(self) -> Figures:
        """The same figures for predicting the training rows' base rate, or their mean, for every row."""
        return {} if self.sums.baseline is None else self.sums.baseline.figures(self.model)

    @property
    def stability(self) -> Stability | None:
        """The population stability index over a tree's leaves, and what chance alone would give."""
        tree, leaves = self.model, self.sums.leaves
        return stability(tree, leaves) if isinstance(tree, Tree) and leaves else None

    def gains(self, of: Any = None) -> Gains:
        """For a class, or for one of several targets. A share of the total needs a target that is never negative."""
        gains, scores = self._ranking(of).gains(), self.sums.scores
        if (
            isinstance(scores, NumberScores)
            and scores.least[list(scores.rankings).index(self._subject(of))] < 0
        ):
            return gains._replace(found=np.full(len(gains.found), np.nan))
        return gains

    def calibration(self, of: Any = None) -> Calibration:
        """What was predicted against what was observed, for a class or for one of several targets."""
        return self._ranking(of).calibration(of_rates=bool(self.model.classes))

    @property
    def subjects(self) -> list[Any]:
        """What `plot` draws: the positive class, or each class that the rows have, commonest first, or each target."""
        scores = self.sums.scores
        if not isinstance(scores, ClassScores):
            return (
                [] if scores is None else [name for name, own in scores.rankings.items() if len(own.scores)]
            )
        if self.positive is not None:
            return [self.positive]
        weights = scores.by_class()
        return sorted((label for label in scores.rankings if label in weights), key=lambda one: -weights[one])

    def to_rows(self) -> list[dict[str, Any]]:
        """A dict for each leaf, ready for a data frame, with None for no value.

        A model that is no tree has one for itself and one for the baseline.
        """
        if not isinstance(self.model, Tree):
            named = ((self.model.kind, self.figures), ("baseline", self.baseline))
            rows = [{"model": name, "rows": self.n_rows, **figures} for name, figures in named]
            return [{key: None if cell != cell else cell for key, cell in row.items()} for row in rows]
        columns = {"node": [], "rule": rule_texts(self.model, self._lines["node"], full=True)}
        for name, values in self._lines.items():
            columns[name] = np.where(values != values, None, values.astype(object)).tolist()  # type: ignore[call-overload]
        return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]

    def to_csv(self, path: str | os.PathLike[str] | IO[Any]) -> None:
        """Write `to_rows()` to a path or an open file."""
        from dtcore.files import write_csv

        if isinstance(path, str | os.PathLike):
            with atomic_write(path) as file:
                write_csv(self.to_rows(), file)
        else:
            write_csv(self.to_rows(), path)

    def to_text(self, *, max_leaves: int | None = layout.MAX_LEAVES) -> str:
        """What `print` shows. Of a larger tree, it lists the `max_leaves` with the most rows; None lists all."""
        return layout.as_text(layout.blocks(self, max_leaves))

    def to_html(self, *, max_leaves: int | None = layout.MAX_LEAVES) -> str:
        """The same as a fragment of HTML, which is what a notebook shows."""
        return layout.as_html(layout.blocks(self, max_leaves))

    def plot(self, *args: Any, **options: Any) -> Any:
        """Draw the gains and the calibration. See `dtcore.pictures.plot_report`."""
        from dtcore import pictures

        return pictures.plot_report(self, *args, **options)

    def _repr_html_(self) -> str:
        return self.to_html()

    def __repr__(self) -> str:
        return self.to_text()

    @cached_property
    def _lines(self) -> Columns:
        assert isinstance(self.model, Tree)
        position = None if self.positive is None else self.model.classes.index(self.positive)
        return leaf_lines(self.model, self.sums, position)

    def _subject(self, of: Any) -> Any:
        if self.sums.scores is None:
            raise DataError(
                "The tree has a plugin's own target, for which there are no gains or calibration."
            )
        known = list(self.sums.scores.rankings)
        if of is None and len(known) > 1 and self.positive is None:
            raise DataError(f"Say for which: {first_few(map(repr, known))}.")
        if of is None:
            return known[0] if self.positive is None else self.positive
        if (position := Matcher(known).find(of.item() if isinstance(of, np.generic) else of)) == NO_MATCH:
            what = "class" if self.model.classes else "target"
            raise DataError(f"There is no {what} {of!r}. {suggest(str(of), map(str, known))}")
        return known[position]

    def _ranking(self, of: Any) -> Ranking:
        subject = self._subject(of)
        assert self.sums.scores is not None
        if not len((ranking := self.sums.scores.rankings[subject]).scores):
            raise DataError(f"No row has a value in {subject!r}.")
        return ranking
