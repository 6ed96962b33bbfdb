"""One tree's nodes as a model's file holds them. docs/tree-format.md states the keys.

A file holds sizes and no offsets, so that it cannot describe a cycle, or a tree larger than itself.
"""

from typing import Any

import numpy as np

from dtcore.arrays import Floats, Ints, Records
from dtcore.kernels.records import CATEGORIES, CUT, INTERVALS, KNOWN, LINEAR, LINK, NONE, TERM, TEST
from dtcore.tree.json_values import dump_array, field, read_array
from dtcore.tree.slopes import Slopes
from dtcore.tree.structure import LISTS, Structure, offsets
from dtcore.tree.tree import Tree

_KIND_NAMES = {CUT: "cut", INTERVALS: "intervals", CATEGORIES: "categories", KNOWN: "known", LINEAR: "linear"}
_KINDS = {name: kind for kind, name in _KIND_NAMES.items()}
_TEST_FIELDS = ("column", "threshold", "below", "otherwise", "n_values")
_TERM_FIELDS = ("column", "category", "weight", "centre")


def dump_tree(tree: Tree) -> dict[str, Any]:
    """An entry of a file's `trees`."""
    structure = tree.structure.packed()
    return {
        "nodes": {
            **_dump_records(structure.links, ("n_children", "n_surrogates")),
            "shares": dump_array(structure.shares),
            "counts": dump_array(structure.counts),
            "moments": dump_array(structure.moments) if structure.moments.size else None,
            "values": dump_array(tree.values),
            "labels": dump_array(tree.labels),
        },
        "tests": _dump_tests(structure.tests[~structure.is_leaf]),
        "surrogates": _dump_tests(structure.surrogates),
        "groups": dump_array(structure.groups),
        "bounds": dump_array(structure.bounds),
        "terms": _dump_records(structure.terms, _TERM_FIELDS),
        "slopes": tree.slopes and _dump_slopes(tree.slopes.take(np.arange(tree.n_nodes))),
    } | ({"why_one_leaf": tree.why_one_leaf} if tree.why_one_leaf else {})


def _dump_records(records: Records, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: dump_array(records[name]) for name in names}


def _dump_tests(tests: Records) -> dict[str, Any]:
    return {
        "kind": [_KIND_NAMES[kind] for kind in tests["kind"].tolist()],
        **_dump_records(tests, _TEST_FIELDS),
    }


def _dump_slopes(slopes: Slopes) -> dict[str, Any]:
    ranges = {"ranges": dump_array(slopes.ranges)} if np.isfinite(slopes.ranges).any() else {}
    return {
        "n_terms": dump_array(np.diff(slopes.first)),
        **_dump_records(slopes.terms, _TERM_FIELDS),
        **ranges,
    }


def read_tree(record: Any, shared: dict[str, Any]) -> Tree:
    """The tree in an entry of `trees`, given the fields of `Model`. It is still to be validated."""
    nodes = field(record, "nodes", dict)
    structure = _read_structure(record, nodes)
    structure.validate(shared["columns"])
    size, slopes = structure.n_nodes, field(record, "slopes", dict, type(None))
    return Tree(
        structure=structure.compact()[0],
        values=_read_rows(nodes, "values", size),
        labels=read_array(nodes, "labels", np.int64, size),
        slopes=None if slopes is None else _read_slopes(slopes, size),
        why_one_leaf=field(record, "why_one_leaf", str) if "why_one_leaf" in record else "",
        **shared,
    )


def _read_structure(record: Any, nodes: dict[str, Any]) -> Structure:
    size = len(field(nodes, "n_children", list))
    links, tests = np.zeros(size, LINK), np.zeros(size, TEST)
    for count, first, start in (("n_children", "first_child", 1), ("n_surrogates", "first_surrogate", 0)):
        links[count] = _sizes(read_array(nodes, count, np.int32, size))
        links[first] = start + offsets(links[count])
    is_inner = links["n_children"] > 0
    tests["column"] = NONE
    tests[is_inner] = _read_tests(field(record, "tests", dict), int(is_inner.sum()))
    surrogates = _read_tests(field(record, "surrogates", dict), int(links["n_surrogates"].sum()))

    n_listed = dict.fromkeys(LISTS, 0)
    for kind in LISTS:
        for records in (tests, surrogates):
            is_own = records["kind"] == kind
            sizes = records["n_values"][is_own]
            records["first_value"][is_own] = n_listed[kind] + offsets(sizes)
            n_listed[kind] += int(sizes.sum())
    has_moments = field(nodes, "moments", list, type(None)) is not None
    return Structure(
        tests=tests,
        links=links,
        surrogates=surrogates,
        groups=read_array(record, "groups", np.int32, n_listed[CATEGORIES], 2),
        shares=read_array(nodes, "shares", np.float64, size),
        counts=_read_rows(nodes, "counts", size),
        moments=_read_rows(nodes, "moments", size) if has_moments else np.empty((size, 0)),
        bounds=read_array(record, "bounds", np.float64, n_listed[INTERVALS]),
        terms=_read_records(field(record, "terms", dict), TERM, _TERM_FIELDS, n_listed[LINEAR]),
    )


def _read_rows(nodes: dict[str, Any], key: str, size: int) -> Floats:
    """A list of numbers for each node, each as long as the root's."""
    rows = field(nodes, key, list)
    return read_array(nodes, key, np.float64, size, len(rows[0]) if rows and type(rows[0]) is list else 1)


def _sizes(sizes: Ints) -> Ints:
    if (sizes < 0).any():
        raise ValueError("a number of children, surrogates, values or terms is negative")
    return sizes


def _read_records(record: Any, dtype: np.dtype[np.void], names: tuple[str, ...], size: int) -> Records:
    fields = {name: read_array(record, name, dtype[name].type, size) for name in names}
    records = np.zeros(size, dtype)  # only now, when the lists have shown that `size` is true
    for name, array in fields.items():
        records[name] = array
    return records


def _read_tests(record: dict[str, Any], size: int) -> Records:
    tests, names = _read_records(record, TEST, _TEST_FIELDS, size), field(record, "kind", list)
    if len(names) != size or not all(type(name) is str and name in _KINDS for name in names):
        raise ValueError(f"each test's 'kind' must be one of {', '.join(_KINDS)}")
    tests["kind"] = [_KINDS[name] for name in names]
    _sizes(tests["n_values"])
    return tests


def _read_slopes(record: dict[str, Any], size: int) -> Slopes:
    first = np.append(0, _sizes(read_array(record, "n_terms", np.int32, size)).cumsum(dtype=np.int64))
    terms = _read_records(record, TERM, _TERM_FIELDS, int(first[-1]))
    if "ranges" not in record:
        return Slopes(first, terms)
    return Slopes(first, terms, read_array(record, "ranges", np.float64, len(terms), 2))
