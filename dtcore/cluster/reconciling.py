"""From what each partition holds, the columns that the whole table would have in memory."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import attrs
import numpy as np

from dtcore.cluster.partitions import Profile, check_categories
from dtcore.data import Column
from dtcore.data.notation import Notation
from dtcore.data.phrases import first_few
from dtcore.data.preparing import Given
from dtcore.data.scalars import family, sort_key
from dtcore.data.values import Coded, Measures, Values
from dtcore.errors import DataError


def common_columns(profiles: Sequence[Profile]) -> tuple[Column, ...]:
    """In the order of the first partition's."""
    first = profiles[0]
    found: dict[str, list[tuple[str, Column]]] = {column.name: [] for column in first.columns}
    for profile in profiles:
        names = [column.name for column in profile.columns]
        for lacking, one, other in (
            (found.keys() - set(names), profile, first),
            (set(names) - found.keys(), first, profile),
        ):
            if lacking:
                listed = first_few(map(repr, sorted(lacking)))
                raise DataError(
                    f"The partitions differ in their columns: {one.name} lacks {listed}, which {other.name} has."
                )
        for column, n_missing in zip(profile.columns, profile.n_missing, strict=True):
            if n_missing < profile.n_rows or column.declared:  # one with no value shows nothing of its kind
                found[column.name].append((profile.name, column))
    return tuple(_common(found[own.name] or [(first.name, own)]) for own in first.columns)


def _common(found: list[tuple[str, Column]]) -> Column:
    (place, first), columns = found[0], [column for _, column in found]
    for other_place, other in found:
        if _holds(other) != _holds(first):
            raise DataError(
                f"Column {first.name!r} holds {_holds(first)} in {place}, and {_holds(other)} in {other_place}. "
                "Give it one type. In text files, --categorical reads it as labels."
            )
        if first.kind == "ordinal" and first.declared and other.categories != first.categories:
            raise DataError(f"Column {first.name!r} has other levels in {other_place} than in {place}.")
    declared = any(column.declared for column in columns)
    column = attrs.evolve(
        first,
        categories=_union((column.categories for column in columns), declared),
        declared=declared,
        time=first.time and max(str(column.time) for column in columns),  # type: ignore[arg-type]
        bits=max(column.bits for column in columns),
        notation=_notation(found),
    )
    check_categories(column)
    return column


def _holds(column: Column) -> str:
    if column.kind == "numeric":
        return "dates" if column.time else "numbers"
    families = " and ".join(sorted({family(value) for value in column.categories}))
    return f"{'ordered ' * (column.kind == 'ordinal')}categories ({families})"


def _union(lists: Iterable[tuple[Any, ...]], declared: bool) -> tuple[Any, ...]:
    values = dict.fromkeys(itertools.chain(*lists))
    return tuple(values if declared else sorted(values, key=sort_key))


def _notation(found: list[tuple[str, Column]]) -> Notation:
    """What any file showed. Files that differ in it would be read by different rules, and so are refused."""
    shown: dict[str, tuple[str, Any]] = {}
    for place, column in found:
        for field, value in attrs.asdict(column.notation, recurse=False).items():
            if value is not None and (first := shown.setdefault(field, (place, value)))[1] != value:
                what = {"decimal": "decimal mark", "day_first": "order of dates"}.get(field, field)
                raise DataError(f"Column {column.name!r} has another {what} in {place} than in {first[0]}.")
    return Notation(**{field: value for field, (_, value) in shown.items()})


def common_targets(profiles: Sequence[Profile]) -> list[Given]:
    """Each with the witnesses of all the partitions."""
    targets = []
    for own in zip(*(profile.targets for profile in profiles), strict=True):
        pairs = zip(profiles, own, strict=True)
        known = [(profile.name, one.values) for profile, one in pairs if not one.values.missing().all()]
        if not known:
            raise DataError(f"The target {own[0].name!r} is missing in all rows.")
        targets.append(attrs.evolve(own[0], values=_joined(str(own[0].name), known)))
    return targets


def _joined(name: str, known: list[tuple[str, Values]]) -> Values:
    measures = [values for _, values in known if isinstance(values, Measures)]
    if len(measures) == len(known):
        arrays, masks = [one.array for one in measures], [one.missing() for one in measures]
        return attrs.evolve(measures[0], array=np.concatenate(arrays), mask=np.concatenate(masks))
    coded = [values.coded() for _, values in known]
    columns = (Column(name, "categorical", one.categories, one.declared) for one in coded)
    common = _common([(place, column) for (place, _), column in zip(known, columns, strict=True)])
    codes = np.concatenate([new_codes(one.categories, common.categories)[one.codes] for one in coded])
    return Coded(codes, common.categories, common.declared, coded[0].ordered, coded[0].loose)


def new_codes(own: tuple[Any, ...], common: tuple[Any, ...]) -> Any:
    """[own code]: its position among the common categories. The last is for missing."""
    positions = dict(zip(common, itertools.count()))
    return np.array([*map(positions.__getitem__, own), -1], np.int32)
