"""A comparison as text."""

import math
from collections.abc import Callable

import numpy as np

from dtcore.comparing.aligned import aligned
from dtcore.comparing.result import Comparison
from dtcore.export.wording import visible

_LONGEST_HEADING = 16
"""Longer names, such as those of a grid, are numbered in the headings and spelt out above."""
_MARKS = {1.0: "+", -1.0: "-"}
_DIGITS = 4


def report(comparison: Comparison) -> str:
    """The table of each metric, then any failures."""
    parts = [*_legend(comparison), *(_table(comparison, metric) for metric in comparison.metrics)]
    return "\n\n".join([*parts, *_failures(comparison)])


def measure_table(comparison: Comparison, measure: str) -> str:
    return "\n\n".join([*_legend(comparison), _table(comparison, measure)])


def _headings(comparison: Comparison) -> dict[str, str]:
    numbered = max(map(len, comparison.contestants)) > _LONGEST_HEADING
    return {name: f"({i})" if numbered else visible(name) for i, name in enumerate(comparison.contestants, 1)}


def _legend(comparison: Comparison) -> list[str]:
    lines = [
        f"{heading} {visible(n)}" for n, heading in _headings(comparison).items() if heading != visible(n)
    ]
    return ["\n".join(lines)] if lines else []


def _table(comparison: Comparison, measure: str) -> str:
    headings = _headings(comparison)
    _, _, repeats, folds = comparison.scores(measure).shape
    direction = "higher" if comparison.higher_is_better[measure] else "lower"
    dealt = f"{repeats} x {folds}" if repeats > 1 else folds
    rows = [["", *(f"{heading}  " for heading in headings.values())], *_data_rows(comparison, measure)]
    lines = [
        f"{measure}: mean and standard deviation over {dealt} folds; {direction} is better",
        aligned([*rows, None, *_summary_rows(comparison, measure)]),
    ]
    if len(headings) > 1:
        lines.append(
            f"+ and - are better and worse than {headings[comparison.baseline]} "
            f"by the corrected t-test, at {comparison.alpha:g}."
        )
    n_common = len(comparison.common_ground(measure)[1])
    if n_common < len(comparison.datasets):
        lines.append(f"Means and ranks are over the data sets on which all have a score: {n_common}.")
    return "\n".join([*lines, *_tests(comparison, measure)])


def _data_rows(comparison: Comparison, measure: str) -> list[list[str]]:
    failed = {(failure.data, failure.contestant) for failure in comparison.failures}
    columns = comparison.means(measure), comparison.deviations(measure), comparison.verdicts(measure)
    rows = []
    for data, means, deviations, verdicts in zip(comparison.datasets, *columns, strict=True):
        show, row = _formatter(np.nan_to_num(means)), [data]
        for name, mean, deviation, verdict in zip(
            comparison.contestants, means, deviations, verdicts, strict=True
        ):
            if math.isnan(mean):
                row.append("failed  " if (data, name) in failed else "none  ")
            else:
                spread = "" if math.isnan(deviation) else f" ±{show(deviation)}"
                row.append(f"{show(mean)}{spread} {_MARKS.get(verdict, ' ')}")
        rows.append(row)
    return rows


def _summary_rows(comparison: Comparison, measure: str) -> list[list[str]]:
    cells = {}
    if len(comparison.datasets) > 1:
        means = _overall(comparison, measure)
        show = _formatter(np.array(list(means.values())))
        cells["mean"] = {name: show(mean) for name, mean in means.items()}
    if len(comparison.contestants) > 1:
        records = comparison.records(measure)
        cells["wins/ties/losses"] = {name: "/".join(map(str, record)) for name, record in records.items()}
        cells["mean rank"] = {name: f"{rank:.2f}" for name, rank in comparison.mean_ranks(measure).items()}
    if measure == comparison.measure():
        cells["leaves"] = {name: f"{n:,.1f}" for name, n in _overall(comparison, "leaves").items()}
        cells["ms a fit"] = {name: f"{s * 1000:,.1f}" for name, s in _overall(comparison, "seconds").items()}
    return [
        [title, *(f"{row.get(name, '')}  " for name in comparison.contestants)]
        for title, row in cells.items()
    ]


def _overall(comparison: Comparison, measure: str) -> dict[str, float]:
    names, means = comparison.common_ground(measure)
    return dict(zip(names, means.mean(axis=0).tolist(), strict=True)) if means.size else {}


def _tests(comparison: Comparison, measure: str) -> list[str]:
    lines, headings = [], _headings(comparison)
    if not math.isnan(p_value := comparison.friedman(measure)):
        lines.append(f"Friedman test that all are alike: p = {p_value:.2g}")
    pairs = {pair: f"{p:.2g}" for pair, p in comparison.wilcoxon(measure).items() if not math.isnan(p)}
    if pairs:
        firsts, seconds = comparison.contestants[:-1], comparison.contestants[1:]
        rows = [[headings[b], *(pairs.get((a, b), "") for a in firsts)] for b in seconds]
        lines.append("Wilcoxon signed-ranks test of each pair: p, after Holm's correction")
        lines.append(aligned([["", *(headings[a] for a in firsts)], *rows]))
    return lines


def _failures(comparison: Comparison) -> list[str]:
    places: dict[tuple[str, str], list[str]] = {}
    for data, contestant, message in comparison.failures:
        places.setdefault((contestant, message), []).append(data)
    lines = [visible(f"{who} failed on {', '.join(where)}: {why}") for (who, why), where in places.items()]
    return ["\n".join(lines)] if lines else []


def _formatter(values: np.ndarray) -> Callable[[float], str]:
    """The same decimals for a whole row, enough for its largest value."""
    largest = np.abs(values).max(initial=0.0)
    decimals = _DIGITS - 1 - math.floor(math.log10(largest)) if 0 < largest < math.inf else _DIGITS - 1
    decimals = _DIGITS - 1 if 0.1 <= largest < 10 else max(decimals, 0)
    return lambda value: f"{value:.{decimals}f}"
