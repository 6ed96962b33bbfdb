"""Columns of Arrow."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from dtcore.data.libraries.builtin import checked, read_array, read_objects
from dtcore.data.values import Coded, Values, code_type, declared_coded, recode, sorted_coded

_FEW_TEXTS = 100
"""Up to this many, Python sorts texts in less time than a call to Arrow takes."""
_NUMBERS = {"halffloat": "float16", "float": "float32", "double": "float64"} | {
    f"{sign}int{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
_NULL_AS_VALUE = pc.DictionaryEncodeOptions("encode")


def read_column(column: Any, name: str) -> Values:
    kind = column.type
    if types.is_string(kind) or types.is_large_string(kind):
        return _read_text(column)
    if types.is_string_view(kind):
        return _read_text(column.cast(pa.large_string()))
    if types.is_dictionary(kind):
        return _read_dictionary(column, name)
    if types.is_integer(kind):
        return read_array(_to_numpy(column := _whole(column)), name, _nulls(column))
    if column.null_count and types.is_boolean(kind):
        filled = column.fill_null(pa.scalar(0).cast(kind))
        return read_array(_to_numpy(filled), name, _to_numpy(column.is_null()))
    if types.is_decimal(kind):
        # By way of text, which rounds to the nearest float as the direct cast does not.
        column = column.cast(pa.string()).cast(pa.float64())
    elif types.is_date64(kind):
        column = column.cast(pa.date32(), safe=False)
    elif not types.is_primitive(kind) or types.is_time(kind):
        return read_objects(column.to_pylist(), name)
    return read_array(_to_numpy(column), name)


def _read_dictionary(column: Any, name: str) -> Coded:
    """Each chunk may have a dictionary of its own."""
    if isinstance(column, pa.ChunkedArray):
        try:
            column = _whole(column)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return _read_chunks(column, name)
    values = column.dictionary.to_pylist()
    if not types.is_string(column.type.value_type):
        values = [checked(value, name) for value in values]
    return declared_coded(_codes(column), values, ordered=column.type.ordered)


def _read_chunks(column: Any, name: str) -> Coded:
    """Arrow cannot join dictionaries that hold a null, or that together outgrow the type of their codes."""
    values: list[Any] = []
    parts = [np.empty(0, np.int8)]
    for chunk in column.chunks:
        coded = _read_dictionary(chunk, name)
        parts.append(np.where(coded.codes < 0, -1, coded.codes.astype(np.int32) + len(values)))
        values += coded.categories
    return declared_coded(np.concatenate(parts), values, ordered=column.type.ordered)


def _read_text(column: Any) -> Coded:
    encoded = _whole(pc.call_function("dictionary_encode", [column], _NULL_AS_VALUE))
    codes, texts = _to_numpy(encoded.indices), encoded.dictionary
    if len(texts) <= _FEW_TEXTS:
        return sorted_coded(codes, texts.to_pylist())
    order = pc.sort_indices(texts)[: len(texts) - texts.null_count]
    ranks = np.full(len(texts), -1, np.int32)
    ranks[_to_numpy(order)] = np.arange(len(order))
    return Coded(recode(codes, ranks), tuple(texts.take(order).to_pylist()))


def _whole(column: Any) -> Any:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _codes(encoded: Any) -> Any:
    codes = _to_numpy(encoded.indices).astype(code_type(len(encoded.dictionary)), copy=False)
    return np.where(_nulls(encoded), -1, codes) if encoded.null_count else codes


def _to_numpy(column: Any) -> Any:
    """Numbers and times are read from their buffer, since Arrow's conversion would import pandas.

    Where an integer is null, the array holds any value.
    """
    kind = column.type
    if not (str(kind) in _NUMBERS or types.is_timestamp(kind)) or not len(column):
        return column.to_numpy(zero_copy_only=False)
    column, dtype = (
        _whole(column),
        np.dtype(f"M8[{kind.unit}]" if types.is_timestamp(kind) else _NUMBERS[str(kind)]),
    )
    cells = np.frombuffer(column.buffers()[1], dtype, len(column), column.offset * dtype.itemsize)
    cells.flags.writeable = False
    if not column.null_count or types.is_integer(kind):
        return cells
    return np.where(_nulls(column), np.array("NaT" if dtype.kind == "M" else "NaN", dtype), cells)


def _nulls(array: Any) -> Any:
    if not array.null_count:
        return None
    bits = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)] == 0
