"""A data set and the options of its fits, ready to be fitted on any part of its rows."""

import numbers
from collections.abc import Iterator, Mapping
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats, Ints
from dtcore.comparing.learners import Learner, fit_learner
from dtcore.comparing.time_folds import deal_by_time, read_times
from dtcore.data import Dataset, Folds, Sample, Table, deal_folds, prepare
from dtcore.data.dataset import Task
from dtcore.data.libraries import read_values
from dtcore.data.sources import open_source
from dtcore.data.table import as_keys
from dtcore.data.weights import as_used, as_weights
from dtcore.errors import DataError
from dtcore.targets.weighting import weigh_classes
from dtcore.tree import Model

COLUMN_OPTIONS = (
    *("feature_names", "categorical", "ordinal", "ignore", "only", "extra"),
    *("sample_weight", "weights_are", "groups", "time"),
)
FIT_OPTIONS = ("class_weight", "costs", "validation", "seed")

# These ride through `prepare` as extra columns, so that they lose the rows that it drops.
_POSITION, _WEIGHT, _TIME = "\0position", "\0weight", "\0time"


@attrs.frozen(eq=False)
class Problem:
    """Fitting on some of its rows gives the tree that `recipe.fit` would, had it been given only those."""

    dataset: Dataset
    positions: Ints
    """[row]: where it was in X. Rows with no target or no weight are left out."""
    n_given: int
    weights: Floats | None
    """As given: a scale taken from all the rows would leak into the folds."""
    options: dict[str, Any]
    """Those of FIT_OPTIONS."""
    times: Floats | None = None
    """[row]: numbers in the order of time, if the folds are to follow it."""

    @classmethod
    def of(cls, X: Any, y: Any, task: Task | None, **options: Any) -> Self:
        """From the arguments of `Recipe.fit`, and `time`."""
        columns = {name: options.pop(name, None) for name in COLUMN_OPTIONS}
        X = list(X) if isinstance(X, Iterator) else X
        extra, n_given = columns["extra"], open_source(X).n_rows
        extra = extra if isinstance(extra, Mapping) else {key: key for key in as_keys(extra)}
        columns["extra"] = {**extra, _POSITION: np.arange(n_given)}
        if columns["sample_weight"] is not None and not isinstance(columns["sample_weight"], numbers.Real):
            columns["extra"][_WEIGHT] = columns["sample_weight"]
        if (time := columns.pop("time")) is not None:
            times = read_times(X, time, columns["feature_names"], columns["ordinal"])
            columns["extra"][_TIME] = time  # so that, like the groups, it is no feature
        dataset = prepare(X, y, task=task, **columns)
        positions, weights = dataset.extra.pop(_POSITION), dataset.extra.pop(_WEIGHT, None)
        weigh_classes(dataset, options.get("class_weight"), options.get("costs"))  # refuses bad ones at once
        weights = dataset.weights if weights is None else as_weights(read_values(weights, "sample_weight"))
        positions, has_time = (
            positions.astype(np.intp, copy=False),
            dataset.extra.pop(_TIME, None) is not None,
        )
        return cls(dataset, positions, n_given, weights, options, times[positions] if has_time else None)

    @property
    def as_given(self) -> Dataset:
        """The data set, with weights that have not been scaled."""
        return attrs.evolve(self.dataset, weights=self.weights)

    @property
    def classes(self) -> tuple[Any, ...]:
        return self.dataset.target.categories

    def deal(self, n_folds: int, seed: int) -> Folds:
        """Folds whose samples have the weights as given. A row whose weight may not be a count stays whole."""
        if self.times is not None:
            return deal_by_time(self.as_given, self.times, n_folds)
        folds = deal_folds(self.as_given, n_folds, seed)
        if len(folds) < n_folds:
            units = "rows" if self.dataset.groups is None else "groups"
            copies = ", if a row's few copies count as one," * (
                len(folds) < len(self.dataset) and units == "rows"
            )
            raise DataError(f"{len(folds):,} {units}{copies} are too few for {n_folds:,} folds.")
        return folds

    def fit(self, learner: Learner, rows: Sample | None = None, **options: Any) -> Any:
        """The model of these rows, or of all."""
        options = self.options | options
        if rows is None:
            return fit_learner(learner, self.dataset, **options)
        part = self.part(rows)
        if len(part.target.categories) < len(self.classes):
            options |= self._steering_among(np.unique(self.dataset.y[rows.rows]), options)
        return fit_learner(learner, part, **options)

    def part(self, sample: Sample) -> Dataset:
        """These rows, knowing no category, class or scale from the others."""
        whole, part = self.dataset, self.dataset.take(sample)
        if self.classes:
            target = Table((whole.target,), (whole.y,), len(whole)).take(sample.rows)
            part = attrs.evolve(
                part, target=target.columns[0], y=target.cells[0].astype(whole.y.dtype, copy=False)
            )
        weights = as_used(sample.weights, whole.weights_are)
        kind = "counts" if weights is None else whole.weights_are
        return attrs.evolve(part, table=whole.table.take(sample.rows), weights=weights, weights_are=kind)

    def predict(self, model: Model, X: Any) -> NDArray[Any]:
        """[row]: a number, or a class's position among this problem's, some of which a model may lack."""
        if not self.classes:
            return model.predict(X)
        codes = np.array(list(map(self.dataset.target.matcher.find, model.classes)))
        return codes.take(model._by_row(X, lambda predictor, cells: predictor.labels(cells)))

    def _steering_among(self, present: Ints, options: dict[str, Any]) -> dict[str, Any]:
        """The class weights and costs without the classes that a fold lacks."""
        class_weight = options.get("class_weight")
        priors, _, costs = weigh_classes(self.dataset, class_weight, options.get("costs"))
        return {
            "class_weight": class_weight
            if priors is None or isinstance(class_weight, str)
            else priors[present],
            "costs": None if costs is None else costs[np.ix_(present, present)],
        }
