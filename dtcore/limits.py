"""The sizes past which input is refused at once. Each is well above what users really bring."""

from dtcore.errors import DataError

MAX_ROWS = 200_000_000
"""Rows are numbered in 32 bits, with room for the copies that missing values send down each branch."""

MAX_COLUMNS = 1_000_000
"""Each column is a Python object, and is assessed at each node. Gene and word tables have 100,000."""

MAX_CLASSES = 65_000
"""Classes are numbered in 16 bits. A target with more values is an identifier or a measure."""

MAX_CATEGORIES = 20_000_000
"""In one column. Each is a Python object that the tree keeps and saves: over 1 GB at this size."""

MAX_CLUSTER_CATEGORIES = 1_000_000
"""In one column, on a cluster. Each worker is sent them all."""

MAX_CATEGORIES_TIMES_CLASSES = 500_000_000
"""In one column. Its table of class weights by category then takes 4 GB."""

MAX_SPARSE_CELLS = 500_000_000
"""A fit makes a sparse table dense, which then takes 4 GB. Prediction does not, and has no such limit."""

MAX_FILE_BYTES = 64 * 2**30
"""Of a data file, once unpacked. A table is read whole into memory."""

FREELY_UNPACKED_BYTES = 2**28
MAX_UNPACKING_RATIO = 200
"""Past that size, a file may unpack to this many times its own. Tables reach about 50, and bombs 1,000."""

MAX_SHEET_CELLS = 500_000_000
"""Each takes 32 bytes while it is read. A sheet's million rows may be nearly 500 columns wide."""

MAX_TREE_FILE_BYTES = 2 * 2**30
"""Of a saved tree. Its JSON takes several times this much memory to parse."""

MAX_TREES = 1_000_000
"""In a forest. Its accuracy stops rising after a few hundred."""

MAX_CARDS = 10_000
"""A plot of this many is tens of metres long."""


def check_limit(count: int, limit: int, what: str, advice: str = "") -> None:
    """Refuse `count` of `what` (a plural, such as "rows in the table") if it is past `limit`."""
    if count > limit:
        raise DataError(f"There are {count:,} {what}, and the limit is {limit:,}. {advice}".rstrip())
