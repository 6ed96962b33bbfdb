"""What the statements for all models share: the cleaned row, the outputs' names, and the limits."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from dtcore.errors import ExportError, suggest
from dtcore.export.sql import layouts
from dtcore.export.sql.dialects import writer_for
from dtcore.export.sql.expressions import Expressions
from dtcore.export.sql.inputs import Input
from dtcore.export.sql.writer import ROW
from dtcore.export.wording import prediction_names
from dtcore.tree.model import Model

MAX_BYTES = 10**9
"""SQLite's limit on a statement, and just under PostgreSQL's."""


class Added(NamedTuple):
    """One column that the statement adds."""

    name: str
    """Quoted."""
    output: str
    position: int
    """Of its class or target, in an output of several columns."""


class Select:
    """One statement. Write each of `added` with `expressions`, and give the results to `text`."""

    def __init__(self, model: Model, dialect: str, in_terms: Collection[int]) -> None:
        """`in_terms` has the positions of the columns that linear tests and leaves read."""
        self._model, self.writer = model, writer_for(dialect)
        positions, thresholds = np.flatnonzero(model.columns_used).tolist(), model._thresholds
        if len(positions) > self.writer.max_columns:
            raise ExportError(
                f"The model reads {len(positions):,} columns, and a table in {self.writer.dialect} has at "
                f"most {self.writer.max_columns:,}. Fit a smaller one."
            )
        self._check_names([model.columns[at].name for at in positions])
        self._inputs = {
            at: Input(model.columns[at], thresholds[at], self.writer, in_terms=at in in_terms)
            for at in positions
        }
        self.expressions = Expressions(self._inputs, self.writer)

    def added(self, outputs: Iterable[str], name: str, offered: Sequence[str]) -> list[Added]:
        """The columns of these outputs. The prediction's is `name`, and any but probabilities has its own."""
        outputs, found = [outputs] if isinstance(outputs, str) else list(outputs), list[Added]()
        for output in outputs or [""]:
            if output not in offered:
                raise ExportError(f"There is no output {output!r}. {suggest(str(output), offered)}")
            if outputs.count(output) > 1:
                raise ExportError(f"The output {output!r} is asked for twice.")
            found += [Added(own, output, at) for at, own in enumerate(self._names_of(output, name))]
        if len(found) > self.writer.max_columns:
            raise ExportError(
                f"A SELECT in {self.writer.dialect} cannot have {len(found):,} columns. Ask for fewer outputs."
            )
        self._check_names([each.name for each in found])
        return [each._replace(name=self.writer.name(each.name)) for each in found]

    def text(self, table: str | Sequence[str], results: list[layouts.Result], stages: layouts.Stages) -> str:
        """The statement. The results may read the columns of `stages`, and so may each later stage."""
        writer, inputs = self.writer, self._inputs.values()
        if isinstance(table, str):
            table = table.split(".") if re.fullmatch(writer.dotted_name, table) else [table]
        own = [layouts.SOURCE, layouts.ORDER, *map(layouts.whole_name, range(len(results)))]
        own += [name for columns in stages.values() for name in columns]
        self._check_names([*own, *(source.column.name for source in inputs)])
        cleaned = {source.name: source.read_from(layouts.SOURCE) for source in inputs}
        source = ".".join(map(writer.name, table)) or writer.name("")
        statement = layouts.statement(writer, source, results, {ROW: cleaned, **stages})
        if len(statement.encode()) > MAX_BYTES:
            raise ExportError(
                f"The statement would pass a database's limit of {MAX_BYTES:,} bytes. Give max_leaves."
            )
        return statement

    def _names_of(self, output: str, name: str) -> Sequence[str]:
        if output != "probabilities":
            return prediction_names(self._model, name) if output == "prediction" else [output]
        if not self._model.classes:
            raise ExportError("A regression tree has no probabilities. Leave them out of the outputs.")
        names = [f"probability_{label}" for label in self._model.classes]
        try:
            self._check_names(names)
        except ExportError:  # The database could not take those names, or tell them apart.
            return [f"probability_{position}" for position in range(len(names))]
        return names

    def _check_names(self, names: list[str]) -> None:
        writer, seen = self.writer, dict[bytes, str]()
        for name in names:
            if writer.name(name) and not writer.can_name_column(name):
                raise ExportError(f"{writer.dialect} does not allow a column named {name!r}. Rename it.")
            if (other := seen.get(key := writer.name_key(name))) is not None:
                raise ExportError(
                    f"{writer.dialect} cannot tell the names {other!r} and {name!r} apart. Rename one."
                )
            seen[key] = name
