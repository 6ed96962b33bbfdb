"""A live Weka: one Java process that fits J48 to table after table."""

import contextlib
import importlib.metadata
import itertools
import json
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

VERSION = "3.9.7"


class Fitted(NamedTuple):
    n_nodes: int
    branches: list[tuple[int, str, str, str]]
    """The depth, column, relation and value of each printed line."""
    probabilities: list[list[float]]


def arff(problem, rows):
    lines = ["@relation generated"]
    for position, attribute in enumerate(problem.attributes):
        names = ",".join(f"v{code}" for code in range(attribute.n_values))
        lines.append(f"@attribute x{position} " + (f"{{{names}}}" if names else "numeric"))
    lines += [f"@attribute y {{{','.join(f'c{label}' for label in range(problem.n_classes))}}}", "@data"]
    for row in rows:
        cells = [
            "?" if value is None else f"v{value}" if attribute.n_values else repr(value)
            for attribute, value in zip(problem.attributes, row.values, strict=True)
        ]
        lines.append(",".join([*cells, f"c{row.label}"]))
    return "\n".join(lines) + "\n"


def java_command(folder):
    files = importlib.metadata.files("python-weka-wrapper3")
    jar = next(file.locate() for file in files if file.name == "weka.jar")
    return [
        "java",
        "--add-opens",
        "java.base/java.lang=ALL-UNNAMED",
        f"-DWEKA_HOME={folder}",
        "-cp",
        str(jar),
    ]


@contextlib.contextmanager
def running(folder):
    """Gives a function of a training file's text, a test file's text and J48's options."""
    java = java_command(folder)
    version = subprocess.run([*java, "weka.core.Version"], capture_output=True, text=True, check=True).stdout
    assert version.startswith(VERSION), f"Weka {VERSION} was expected, not {version}"
    source, paths = Path(__file__).with_name("RunJ48.java"), [folder / "train.arff", folder / "test.arff"]
    with subprocess.Popen(
        [*java, source], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:

        def j48(train, test, options):
            for path, text in zip(paths, (train, test), strict=True):
                path.write_text(text)
            print(*paths, *options.split(), sep="\t", file=process.stdin, flush=True)
            return _parsed("".join(itertools.takewhile("end\n".__ne__, process.stdout)))

        yield j48


def _parsed(output):
    size = re.search(r"Size of the tree :\s+(\d+)", output)
    assert size, f"Weka printed no tree: {output}"
    lines = re.findall(r"^((?:\|   )*)(\S+) (=|<=|>) ([^\s:]+)", output, re.MULTILINE)
    return Fitted(
        int(size[1]),
        [(len(bars) // 4, *test) for bars, *test in lines],
        [json.loads(row) for row in re.findall(r"^probabilities (.*)", output, re.MULTILINE)],
    )
