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
_NULL_AS_VALUE = pc.DictionaryEncodeOptions("encode")


def read_column(column: Any, name: str) -> Values:
    kind = column.type
    if types.is_string(kind) or types.is_large_string(kind):
        return _read_text(column)
    if types.is_string_view(kind):
        return _read_text(column.cast(pa.large_string()))
    if types.is_dictionary(kind):
        return _read_dictionary(column, name)
    if column.null_count and (types.is_integer(kind) or types.is_boolean(kind)):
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
    """Arrow cannot join chunks whose dictionaries hold a null, or together outgrow the type of their codes."""
    chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
    values: list[Any] = []
    parts, dictionary, offset = [np.empty(0, np.int8)], None, 0
    for chunk in chunks:
        if dictionary is None or not chunk.dictionary.equals(dictionary):
            dictionary, offset = chunk.dictionary, len(values)
            values += [checked(value, name) for value in dictionary.to_pylist()]
        codes = _codes(chunk)
        parts.append(np.where(codes < 0, -1, codes.astype(np.int32) + offset) if offset else codes)
    return declared_coded(np.concatenate(parts), values, ordered=column.type.ordered)


def _read_text(column: Any) -> Coded:
    encoded = _whole(pc.call_function("dictionary_encode", [column], _NULL_AS_VALUE))
    codes, texts = encoded.indices.to_numpy(), encoded.dictionary
    if len(texts) <= _FEW_TEXTS:
        return sorted_coded(codes, texts.to_pylist())
    order = pc.sort_indices(texts)[: len(texts) - texts.null_count]
    ranks = np.full(len(texts), -1, np.int32)
    ranks[order.to_numpy()] = np.arange(len(order))
    return Coded(recode(codes, ranks), tuple(_to_numpy(texts.take(order)).tolist()))


def _whole(column: Any) -> Any:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _codes(encoded: Any) -> Any:
    indices = _to_numpy(encoded.indices)  # floats with NaN, if there are nulls
    if indices.dtype.kind == "f":
        indices = np.fmax(indices, -1)
    return indices.astype(code_type(len(encoded.dictionary)), copy=False)


def _to_numpy(column: Any) -> Any:
    return column.to_numpy(zero_copy_only=False)
