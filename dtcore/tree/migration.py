"""Rewrite a file of an earlier format in the next one, so that there is only one reader."""

from typing import Any

from dtcore.tree.json_values import field


def from_format_1(document: dict[str, Any]) -> dict[str, Any]:
    """Format 1 held one tree at the top level, with cuts and lists of categories as its only tests."""
    tree = {
        "nodes": field(document, "nodes", dict),
        "tests": _with_kinds(field(document, "tests", dict)),
        "surrogates": _with_kinds(field(document, "surrogates", dict)),
        "groups": field(document, "groups", list),
        "bounds": [],
        "terms": {"column": [], "category": [], "weight": [], "centre": []},
        "slopes": None,
    }
    added = {"model": "tree", "left_out": {}, "outputs": [], "n_predicted": 1, "class_weights": None}
    return document | added | {"version": 2, "trees": [tree]}


def _with_kinds(tests: dict[str, Any]) -> dict[str, Any]:
    return tests | {"kind": ["categories" if below == -1 else "cut" for below in field(tests, "below", list)]}


MIGRATIONS = {1: from_format_1}
"""By the version that each one reads."""
