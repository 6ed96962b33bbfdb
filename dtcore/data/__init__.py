"""Tables, and the ways in which data in memory becomes one."""

from dtcore.data.dataset import Dataset
from dtcore.data.encoding import Encoded, encode, encode_target
from dtcore.data.features import as_table
from dtcore.data.folds import Folds, deal_folds, hold_out
from dtcore.data.preparing import prepare
from dtcore.data.sample import Sample
from dtcore.data.scalars import label_array
from dtcore.data.table import Column, Table

__all__ = [
    "Column",
    "Dataset",
    "Encoded",
    "Folds",
    "Sample",
    "Table",
    "as_table",
    "deal_folds",
    "encode",
    "encode_target",
    "hold_out",
    "label_array",
    "prepare",
]
