"""A grid that is being read, with its names and options."""

import attrs
import numpy as np

from dtcore.arrays import Floats
from dtcore.data.values import Coded, Measures
from dtcore.errors import DataError
from dtcore.files import numbers
from dtcore.files.dates import SECONDS_A_DAY
from dtcore.files.grid import Grid
from dtcore.files.options import Options
from dtcore.files.survey import Survey


@attrs.frozen
class ReadContext:
    """`survey` has what the file's earlier pieces showed."""

    grid: Grid
    names: list[str]
    options: Options
    notes: list[str]
    survey: Survey

    def error(
        self, coded: Coded, positions: list[int], name: str, complaint: str, stage: int = 0
    ) -> DataError:
        """Each column is read (stage 0) before any is settled (stage 1)."""

        def message() -> str:
            row = first_row(coded, positions)
            text = coded.categories[coded.codes[row]]
            return f"{self.grid.place(row)}: {text[:60]!r} in column {name!r} {complaint}"

        return self.survey.fault((stage, self.names.index(name)), message)

    def measures(self, cells: Floats, dates: bool) -> Measures:
        if dates:
            return Measures(cells, time="datetime" if (cells % SECONDS_A_DAY > 0).any() else "date")
        # A number that means no value, such as -999, does so however it is spelled.
        markers = [float(text) for text in self.options.given_missing or () if numbers.is_plain(text)]
        return Measures(np.where(np.isin(cells, markers), np.nan, cells) if markers else cells)


def first_row(coded: Coded, positions: list[int]) -> int:
    return int(np.argmax(np.isin(coded.codes, positions)))
