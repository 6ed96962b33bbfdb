"""Reading tables from files, and writing CSV. Each library is imported only when a file needs it."""

from dtcore.files.reading import read_table
from dtcore.files.source import BUNDLED
from dtcore.files.writing import write_csv

__all__ = ["BUNDLED", "read_table", "write_csv"]
