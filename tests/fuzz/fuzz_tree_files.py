"""Fuzz the reader of tree files with atheris: python -m tests.fuzz.fuzz_tree_files -max_total_time=60

Raw bytes seldom get past the JSON parser, so most inputs are instead read as edits to a sound file.
"""

import contextlib
import importlib
import json
import sys
from pathlib import Path

SOUND = [
    path.read_text("utf-8") for path in sorted((Path(__file__).parents[1] / "tree/fixtures").glob("*.json"))
]
ODDITIES = [
    *(
        None,
        True,
        "",
        "inf",
        "-inf",
        "numeric",
        "ordinal",
        "categorical",
        "date",
        "\ud800",
        [],
        {},
        [[]],
        [0, 0],
    ),
    *(
        -2,
        -1,
        0,
        1,
        2,
        3,
        7,
        2**31 - 1,
        2**31,
        10**400,
        0.5,
        1e308,
        -1e308,
        5e-324,
        float("nan"),
        float("inf"),
    ),
    *({"float": "nan"}, {"decimal": "sNaN"}, {"decimal": "1e999999"}, {"timedelta": "9" * 30}, {"date": 1}),
    *({"uuid": "x"}, {"time": "12:00+01:00"}, {"datetime": "0001-01-01T00:00+23:00"}),
]
KINDS = ["cut", "intervals", "categories", "known", "linear"]
TEXTS = ["", "age", "<b>'\"", "\n", "\ud800", "numeric", "ordinal"]


def places(value):
    """Every (container, key) in a document."""
    found, containers = [], [value]
    for container in containers:
        for key in container if isinstance(container, dict) else range(len(container)):
            found.append((container, key))
            if isinstance(container[key], dict | list):
                containers.append(container[key])
    return found


def altered(value, choice):
    """Another value of the same type, which often leaves the file sound."""
    if type(value) is float:
        return [0.0, -value, value + 1, value / 3, 1e308, -1e308, 5e-324, "inf"][choice % 8]
    if type(value) is int:
        return value + [-1, 1][choice % 2]
    if value in KINDS:
        return KINDS[choice % len(KINDS)]
    return TEXTS[choice % len(TEXTS)] if type(value) is str else not value


def edited(data):
    """A sound file, with one value altered, replaced, copied from elsewhere or removed for each three bytes."""
    document = json.loads(SOUND[data[0] % len(SOUND)])
    for high, low, choice in zip(data[1:13:3], data[2::3], data[3::3], strict=False):
        spots = places(document)
        if choice < 160:
            spots = [(owner, key) for owner, key in spots if type(owner[key]) in (float, int, str, bool)]
        if spots:
            container, key = spots[(high << 8 | low) % len(spots)]
            other, other_key = spots[(low + choice) % len(spots)]
            if choice < 160:
                container[key] = altered(container[key], choice)
            elif choice < 245:
                value = ODDITIES[choice % len(ODDITIES)] if choice < 225 else other[other_key]
                container[key] = json.loads(json.dumps(value))
            else:
                del container[key]
    return json.dumps(document)


def exercise(contents):
    """A file is refused with a TreeFileError, or else gives a model that can do everything. Returns it or None."""
    import numpy as np

    from dtcore.errors import DataError, TreeFileError
    from dtcore.tree.files import dumps, loads

    try:
        model = loads(contents)
    except TreeFileError:
        return None
    assert loads(dumps(model)) == model
    for cell in (0.0, 1.0, np.nan):
        with contextlib.suppress(DataError):
            model.labels_encoded(np.full((1, len(model.columns)), cell))
    if model.kind == "forest":
        assert all((repr(model), repr(model.importances)))
    for tree in model.trees if model.kind == "forest" else [model]:
        exercise_tree(tree)
    return model


def exercise_tree(tree):
    from dtcore.errors import DataError, ExportError

    for known in (False, True):
        row = {column.name: (*column.categories, 1.5)[0] if known else None for column in tree.columns}
        with contextlib.suppress(DataError):
            tree.explain(row)
    assert all((str(tree), tree.to_text(full=True), repr(tree.importances)))
    if tree.kind == "tree":
        tree.with_empty_branches().validate()
        assert all((str(tree.rules()), tree.to_dot(), tree.to_html(), repr(tree.to_dict())))
    with contextlib.suppress(ExportError):
        compile(tree.to_python(), "exported", "exec")
    with contextlib.suppress(ExportError):
        tree.to_sql()


def one_input(data):
    exercise(edited(data[1:]) if len(data) > 1 and data[0] % 8 else data[1:])


if __name__ == "__main__":
    import atheris

    for kernels in (
        "choose",
        "shape",
        "predict",
        "voting",
    ):  # first, since numba cannot compile instrumented code
        importlib.import_module(f"dtcore.kernels.{kernels}")
    with atheris.instrument_imports(include=["dtcore"]):
        importlib.import_module("dtcore.tree.files")
    importlib.import_module("dtcore.models.forest")
    importlib.import_module("dtcore.models.rules")
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()
