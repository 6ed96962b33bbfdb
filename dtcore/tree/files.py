"""Trees as JSON files, in the format that docs/tree-format.md states.

A file holds sizes and no offsets, so that it cannot describe a cycle, or a tree larger than itself.
"""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from dtcore import limits
from dtcore.arrays import Ints, Records
from dtcore.atomic import atomic_write
from dtcore.errors import ExportError, TreeFileError
from dtcore.kernels.records import CATEGORIES, CUT, LINK, NONE, TEST
from dtcore.tree.json_values import dump_array, field, read_array
from dtcore.tree.saved_columns import dump_column, read_column
from dtcore.tree.structure import Structure, offsets
from dtcore.tree.tree import Tree

FORMAT = "dtcore-tree"
VERSION = 1

_TEST_FIELDS = ("column", "threshold", "below", "otherwise", "n_values")
_CHUNK_BYTES = 1 << 24
_NULL = type(None)


def save(tree: Tree, path: str | os.PathLike[str]) -> None:
    """See `Tree.save`."""
    contents = dumps(tree)
    if len(contents) > limits.MAX_TREE_FILE_BYTES:
        raise ExportError(_too_large("This tree's file would be") + " Prune the tree.")
    with atomic_write(path) as file:
        file.write(contents)


def load(path: str | os.PathLike[str]) -> Tree:
    """Read a tree that `Tree.save` wrote. It runs no code and needs no plugin.

    Raises TreeFileError if the file is not a tree or is damaged, and OSError if it cannot be read.
    """
    contents, path = bytearray(), Path(path).expanduser()
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        while size <= limits.MAX_TREE_FILE_BYTES and (chunk := file.read(_CHUNK_BYTES)):
            contents += chunk
            size = max(size, len(contents))  # a pipe states no size
            if contents.find(b"{", 0, _CHUNK_BYTES) < 0:
                break
    if size > limits.MAX_TREE_FILE_BYTES:
        raise TreeFileError(_too_large(f"{path} is"))
    return loads(contents, str(path))


def _too_large(subject: str) -> str:
    return f"{subject} over the limit of {limits.MAX_TREE_FILE_BYTES:,} bytes for a saved tree."


def dumps(tree: Tree) -> bytes:
    """The contents of a tree's file. Equal trees of one recipe give equal bytes."""
    tree.validate()
    structure = tree.structure.packed()
    document = {
        "format": FORMAT,
        "version": VERSION,
        "recipe": tree.recipe,
        "target": dump_column(tree.target),
        "columns": [dump_column(column) for column in tree.columns],
        "costs": None if tree.costs is None else dump_array(tree.costs),
        "nodes": {
            "n_children": dump_array(structure.links["n_children"]),
            "n_surrogates": dump_array(structure.links["n_surrogates"]),
            "shares": dump_array(structure.shares),
            "counts": dump_array(structure.counts),
            "moments": dump_array(structure.moments) if tree.is_regression else None,
            "values": dump_array(tree.values),
            "labels": dump_array(tree.labels),
        },
        "tests": {name: dump_array(structure.tests[name][~structure.is_leaf]) for name in _TEST_FIELDS},
        "surrogates": {name: dump_array(structure.surrogates[name]) for name in _TEST_FIELDS},
        "groups": dump_array(structure.groups),
    }
    compact = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode
    lines = ",\n".join(f'"{key}": {compact(value)}' for key, value in document.items())
    # Half a surrogate pair becomes JSON's escape.
    return f"{{\n{lines}\n}}\n".encode(errors="backslashreplace")


def loads(contents: bytes | bytearray | str, name: str = "The text") -> Tree:
    """The tree that these contents of a file describe. Errors call them by `name`."""
    try:
        document = json.loads(contents)
    except (ValueError, RecursionError) as error:
        raise TreeFileError(
            f"{name} is not a saved tree, or is cut short: it is not JSON ({error})."
        ) from None
    if type(document) is not dict or document.get("format") != FORMAT:
        raise TreeFileError(f'{name} is JSON, but not a saved tree: it lacks "format": "{FORMAT}".')
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise TreeFileError(
            f"{name} has format version {version}, and this dtcore reads up to {VERSION}. Upgrade it."
        )
    try:
        if field(document, "version", int) != VERSION:
            raise ValueError(f"there is no version {version}")
        tree = _read_tree(document)
        tree.validate()
    except (ValueError, ArithmeticError) as error:
        raise TreeFileError(f"{name} is damaged: {str(error).rstrip('.')[:200]}.") from None
    return tree


def _read_tree(document: dict[str, Any]) -> Tree:
    target = read_column(field(document, "target", dict))
    columns = tuple(map(read_column, field(document, "columns", list)))
    if len({column.name for column in columns}) < len(columns):
        raise ValueError("two columns have the same name")
    recipe = field(document, "recipe", dict)
    for slot in recipe.values():
        if any(type(part) not in (str, _NULL) for part in (slot if type(slot) is list else [slot])):
            raise ValueError("the recipe is not component text by slot")

    nodes, is_regression = field(document, "nodes", dict), target.kind == "numeric"
    size, width = len(field(nodes, "n_children", list)), 1 if is_regression else len(target.categories)
    links, tests = np.zeros(size, LINK), np.zeros(size, TEST)
    for count, first, start in (("n_children", "first_child", 1), ("n_surrogates", "first_surrogate", 0)):
        links[count] = _sizes(read_array(nodes, count, np.int32, size))
        links[first] = start + offsets(links[count])
    is_inner = links["n_children"] > 0
    tests["column"] = NONE
    tests[is_inner] = _read_tests(field(document, "tests", dict), int(is_inner.sum()), 0)
    n_listed = int(tests["n_values"].sum())
    surrogates = _read_tests(field(document, "surrogates", dict), int(links["n_surrogates"].sum()), n_listed)
    draft = Structure(
        tests,
        links,
        surrogates,
        read_array(document, "groups", np.int32, n_listed + int(surrogates["n_values"].sum()), 2),
        read_array(nodes, "shares", np.float64, size),
        read_array(nodes, "counts", np.float64, size, width),
        read_array(nodes, "moments", np.float64, size, 2) if is_regression else np.empty((size, 0)),
    )
    draft.validate(columns)
    values = read_array(nodes, "values", np.float64, size, width)
    labels = read_array(nodes, "labels", np.int64, size)
    has_costs = field(document, "costs", list, _NULL) is not None
    costs = read_array(document, "costs", np.float64, width, width) if has_costs else None
    return Tree(columns, target, draft.compact()[0], values, labels, recipe, costs)


def _sizes(sizes: Ints) -> Ints:
    if (sizes < 0).any():
        raise ValueError("a number of children, surrogates or values is negative")
    return sizes


def _read_tests(record: dict[str, Any], size: int, first_value: int) -> Records:
    fields = {name: read_array(record, name, TEST[name].type, size) for name in _TEST_FIELDS}
    tests = np.zeros(size, TEST)
    for name, array in fields.items():
        tests[name] = array
    tests["kind"] = np.where(tests["below"] == NONE, CATEGORIES, CUT)
    tests["first_value"] = first_value + offsets(_sizes(tests["n_values"]))
    return tests
