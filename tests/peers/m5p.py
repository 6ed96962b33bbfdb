"""A live Weka that fits M5P, at its defaults, to table after table."""

import contextlib
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tests.peers.weka import java_command


class Fitted(NamedTuple):
    seconds: float
    n_leaves: int
    predictions: np.ndarray


def arff(table, rows):
    """Some rows of a `Table` whose target is last. Categories are written as their positions."""
    lines, texts = ["@relation table"], []
    for at, (column, cells) in enumerate(zip(table.columns, table.cells, strict=True)):
        codes = ",".join(map(str, range(len(column.categories))))
        lines.append(f"@attribute x{at} " + (f"{{{codes}}}" if codes else "numeric"))
        texts.append(
            np.where(cells[rows] < 0 if codes else np.isnan(cells[rows]), "?", cells[rows].astype(str))
        )
    return "\n".join([*lines, "@data", *map(",".join, zip(*texts, strict=True))]) + "\n"


@contextlib.contextmanager
def running(folder):
    """Gives a function of a table, the rows to learn from and the rows to predict."""
    command = [*java_command(folder), Path(__file__).with_name("RunM5P.java")]
    paths = [folder / "train.arff", folder / "test.arff"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def m5p(table, *parts):
            for path, rows in zip(paths, parts, strict=True):
                path.write_text(arff(table, rows))
            print(*paths, sep="\t", file=process.stdin, flush=True)
            seconds, n_leaves, *predictions = map(float, process.stdout.readline().split())
            return Fitted(seconds, int(n_leaves), np.array(predictions))

        yield m5p
