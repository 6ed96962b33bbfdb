"""Fuzz the readers of ARFF, C4.5's files and delimited text. Any error but a DtcoreError is a finding.

    python tests/fuzz/fuzz_readers.py -max_total_time=60

The first byte of an input chooses the reader. Keep each finding as a test in tests/files.
"""

import io
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["dtcore"]):
    from dtcore.errors import DtcoreError
    from dtcore.files import arff, assembly, c45, delimited, read_table  # noqa: F401
    from dtcore.files.options import Options
    from dtcore.files.survey import Survey

SEEDS = [
    b"\x00@relation r\n@attribute 'a\\'\\u00e9' real\n@attribute c {x,\n\"y z\"}\n@attribute s string\n"
    b"@attribute d date \"yyyy-MM-dd'T'HH:mm Z\"\n@attribute e date\n@data\n"
    b"1,x,'\\101','2024-01-31T10:00 +0100',2024-01-31,{2} % c\n{0 2, 1 ?}\n",
    b"\x01a, b.\nx: continuous. | c\ny: [ordered] p\\,q,\n r.\nz: ignore.\nw: discrete 5.\nd: date.\n"
    b"@@1.5, r, 7, k, 2024/01/31, a.\n?,p\\,q,8,N/A,?,b\n",
    b"\x01y.\ny: a, b.\nt: timestamp.\nl: label.\n@@a,2024-01-31 10:00:00,k\n",
    b"\x01a, b.\nt: time.\ncase weight: continuous.\nu: v, w.\nattributes excluded: u.\n@@01:02:03,2,N/A,a\n",
    b'\x02Title\nid;x;d;c\n1;"1.234,5";31/01/2024 1:00 PM;EU\n2;(2 kg);5 Jan 24;NA\n3;?;;US\n',
    b"\x031,young,myope,no,reduced,none\n",
]
LENSES = read_table("lenses").columns


def read(data):
    reader, text = data[0] % 4 if data else 0, data[1:].decode(errors="replace")
    with suppress(DtcoreError):
        if reader == 0:
            table = read_table(io.StringIO(text), format="arff", encoding="utf-8", weight="weight")
        elif reader == 1:
            names, _, rows = text.partition("@@")
            options = Options(weight="weight")
            grid = c45.read_c45(*c45.read_names(io.StringIO(names)), io.StringIO(rows), options)
            table = assembly.assemble(grid, options, [], Survey())
        else:
            table = read_table(io.StringIO(text), encoding="utf-8", like=LENSES if reader == 3 else None)
        assert len(set(table.names)) == len(table.names)
        for column, cells in zip(table.columns, table.cells, strict=True):
            assert len(cells) == table.n_rows
            assert column.kind == "numeric" or ((cells >= -1) & (cells < len(column.categories))).all()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(SEEDS):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup([*sys.argv, "-timeout=5", corpus], read)
        atheris.Fuzz()
