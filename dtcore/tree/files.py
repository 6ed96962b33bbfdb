"""Models as JSON files, in the format that docs/tree-format.md states."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from dtcore import limits
from dtcore.atomic import atomic_write
from dtcore.errors import ExportError, TreeFileError
from dtcore.tree.json_values import dump_array, field, read_array
from dtcore.tree.migration import MIGRATIONS
from dtcore.tree.model import Model
from dtcore.tree.saved_columns import dump_column, read_column
from dtcore.tree.saved_trees import read_tree
from dtcore.tree.tree import Tree

FORMAT = "dtcore-tree"
VERSION = 2

_CHUNK_BYTES = 1 << 24
_NULL = type(None)


def save(model: Model, path: str | os.PathLike[str]) -> None:
    """See `Model.save`."""
    contents = dumps(model)
    if len(contents) > limits.MAX_TREE_FILE_BYTES:
        raise ExportError(_too_large("This tree's file would be") + " Prune the tree.")
    with atomic_write(path) as file:
        file.write(contents)


def load(path: str | os.PathLike[str]) -> Any:
    """Read the model, such as a `Tree` or a `Forest`, that `save` wrote. It runs no code and needs no plugin.

    Raises TreeFileError if the file is not a model or is damaged, and OSError if it cannot be read.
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


def dumps(model: Model) -> bytes:
    """The contents of a model's file. The same fit always gives the same bytes."""
    model.validate()
    document = {
        "format": FORMAT,
        "version": VERSION,
        "model": model.kind,
        "recipe": model.recipe,
        "target": dump_column(model.target),
        "columns": [dump_column(column) for column in model.columns],
        "left_out": model.left_out,
        "outputs": model.outputs,
        "n_predicted": int(model.n_predicted),
        "class_weights": None if model.class_weights is None else dump_array(model.class_weights),
        "costs": None if model.costs is None else dump_array(model.costs),
        **model._saved_parts(),
    }
    compact = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode
    lines = ",\n".join(f'"{key}": {compact(value)}' for key, value in document.items())
    # Half a surrogate pair becomes JSON's escape.
    return f"{{\n{lines}\n}}\n".encode(errors="backslashreplace")


def loads(contents: bytes | bytearray | str, name: str = "The text") -> Any:
    """The model that these contents of a file describe. Errors call them by `name`."""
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
    kind = document.get("model")
    if version == VERSION and type(kind) is str and kind not in _READERS:
        raise TreeFileError(f"{name} holds a {kind[:40]!r} model, which this dtcore cannot read. Upgrade it.")
    try:
        while (version := field(document, "version", int)) != VERSION:
            if version not in MIGRATIONS:
                raise ValueError(f"there is no version {version}")
            document = MIGRATIONS[version](document)
        model = _READERS[field(document, "model", str)](document, _read_shared(document))
        model.validate()
    except (ValueError, ArithmeticError) as error:
        raise TreeFileError(f"{name} is damaged: {str(error).rstrip('.')[:200]}.") from None
    return model


def _read_shared(document: dict[str, Any]) -> dict[str, Any]:
    """The fields of `Model`, which a file states once however many trees it holds."""
    target = read_column(field(document, "target", dict))
    columns = tuple(map(read_column, field(document, "columns", list)))
    if len({column.name for column in columns}) < len(columns):
        raise ValueError("two columns have the same name")
    recipe = field(document, "recipe", dict)
    for slot in recipe.values():
        if any(type(part) not in (str, _NULL) for part in (slot if type(slot) is list else [slot])):
            raise ValueError("the recipe is not component text by slot")
    left_out, outputs = field(document, "left_out", dict), tuple(field(document, "outputs", list))
    if any(type(text) is not str for text in (*outputs, *left_out.values())):
        raise ValueError("'outputs' and 'left_out' must hold text")

    def optional(key: str, *shape: int) -> Any:
        is_given = field(document, key, list, _NULL) is not None
        return read_array(document, key, np.float64, *shape) if is_given else None

    n_classes = len(target.categories)
    return {
        "columns": columns,
        "target": target,
        "recipe": recipe,
        "left_out": left_out,
        "outputs": outputs,
        "n_predicted": field(document, "n_predicted", int),
        "class_weights": optional("class_weights", n_classes),
        "costs": optional("costs", n_classes, n_classes),
    }


def _read_lone_tree(document: dict[str, Any], shared: dict[str, Any]) -> Tree:
    trees = field(document, "trees", list)
    if len(trees) != 1:
        raise ValueError(f"'trees' has {len(trees)} entries where 1 is needed")
    return read_tree(trees[0], shared)


def _read_forest(document: dict[str, Any], shared: dict[str, Any]) -> Model:
    from dtcore.models.forest.forest import read_forest

    return read_forest(document, shared)


def _read_rules(document: dict[str, Any], shared: dict[str, Any]) -> Model:
    from dtcore.models.rules.saved import read_rules

    return read_rules(document, shared)


_READERS = {Tree.kind: _read_lone_tree, "forest": _read_forest, "rules": _read_rules}
"""For each value of the `model` key."""
