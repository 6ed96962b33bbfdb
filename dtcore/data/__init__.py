"""Tables, and the ways in which data in memory becomes one."""

from dtcore.data.dataset import prepare
from dtcore.data.encoding import Encoded, encode, encode_target
from dtcore.data.features import as_table
from dtcore.data.folds import deal_folds, hold_out
from dtcore.data.scalars import label_array
from dtcore.data.table import Column, Dataset, Table

__all__ = [
    "Column",
    "Dataset",
    "Encoded",
    "Table",
    "as_table",
    "deal_folds",
    "encode",
    "encode_target",
    "hold_out",
    "label_array",
    "prepare",
]
