"""The terms that a linear leaf may choose from: each numeric column, and whether a cell is some category."""

from typing import NamedTuple

import numpy as np

from dtcore.plugin import Context, Floats, Ints, Recount

MOST_CATEGORIES = 64
"""Over all columns. Tests can still tell any others apart."""

LARGEST = 1e300
"""A larger number is fitted as the farthest of the others, so that no difference overflows."""


class Terms(NamedTuple):
    table: Floats
    """`[term + 1, part]`: each term, and last the target, over `units`. So no square overflows or vanishes."""
    units: Floats
    """`[term + 1]`: a power of two."""
    columns: Ints
    categories: Ints


def terms_of(rows: Recount, context: Context) -> Terms:
    row, cells = rows.parts.row, rows.cells().T
    y = rows.target.quantities[0, row]
    numeric = [(at, -1) for at, column in enumerate(context.columns) if column.kind == "numeric"]
    pairs = sorted(numeric + _telling_categories(cells, y, rows, context))
    table = np.empty((len(pairs) + 1, len(row)))
    table[-1] = y
    for own, (column, category) in zip(table, pairs, strict=False):
        values = cells[column, row]
        if category >= 0:
            own[:] = np.where(values == values, values == category, np.nan)
        else:
            usual = values[np.abs(values) <= LARGEST]
            own[:] = values.clip(usual.min(), usual.max()) if len(usual) else np.nan
    units = np.ldexp(1.0, [np.frexp(np.fmax.reduce(np.abs(own), initial=0.0))[1] for own in table])
    table /= units[:, None]
    return Terms(table, units, *np.array(pairs, np.int64).reshape(-1, 2).T)


def _telling_categories(cells: Floats, y: Floats, rows: Recount, context: Context) -> list[tuple[int, int]]:
    """The pairs of column and category whose rows differ most from the rest."""
    shares = rows.parts.weight / rows.weight[0]
    found: list[tuple[float, int, int]] = []
    residuals = shares * (y - rows.means[0, 0]) / (np.sqrt(rows.variances[0, 0]) or 1.0)
    for at, column in enumerate(context.columns):
        if column.kind != "numeric":
            codes = np.nan_to_num(cells[at, rows.parts.row] + 1).astype(np.int64)
            weight, total = (np.bincount(codes, own)[1:] for own in (shares, residuals))
            present = np.flatnonzero(weight)
            present = present[int(len(present) <= 2) :]  # of two categories, either says all
            explained = (total[present] ** 2 / weight[present]).round(12)
            found += zip((-explained).tolist(), [at] * len(present), present.tolist(), strict=True)
    return [(column, category) for _, column, category in sorted(found)[:MOST_CATEGORIES]]
