"""One self-contained page for exploring a tree. Users' text reaches it only as JSON, and is set as text."""

import base64
import hashlib
import html
import json
import math
import os
import string
import sys
from importlib import resources
from typing import Any

from dtcore.atomic import atomic_write
from dtcore.data.phrases import count_text
from dtcore.export import wording
from dtcore.export.explanation import Explanation
from dtcore.pictures.colours import tint
from dtcore.pictures.outline import MISSING_MARK, Card, Outline, outline
from dtcore.tree import Condition, Tree

NOTEBOOK_LEAVES = 2000
"""Keeps a notebook's output to a megabyte or two."""
CLASSES_IN_DETAILS = 30

_SCRIPTS = ("model.js", "search.js", "camera.js", "view.js", "panel.js", "controls.js")


def to_html(
    tree: Tree,
    path: str | os.PathLike[str] | None = None,
    *,
    row: Any = None,
    title: str | None = None,
    numbers: bool = False,
) -> str:
    """The page, also written to `path` if there is one. `row` is one row whose path to mark and explain."""
    page = _page(tree, outline(tree, row=row, numbers=numbers), title)
    if path is not None:
        with atomic_write(path) as file:
            file.write(page.encode())
    return page


def notebook_html(tree: Tree, *, numbers: bool = False) -> str:
    """The page in a frame of its own, above a line that stays where a viewer removes frames."""
    page = _page(tree, outline(tree, max_leaves=NOTEBOOK_LEAVES, numbers=numbers), None)
    height = 200 + 52 * min(max(tree.n_leaves, 4), 10)
    rest = " to_html() holds every leaf." if tree.n_leaves > NOTEBOOK_LEAVES else ""
    return (
        f'<div><iframe sandbox="allow-scripts" title="Decision tree" srcdoc="{html.escape(page)}" '
        f'style="width:100%;height:{height}px;border:1px solid #d5d9df;border-radius:6px"></iframe>'
        f'<div class="tex2jax_ignore mathjax_ignore"><code>{html.escape(repr(tree))}</code>{rest}</div></div>'
    )


def _page(tree: Tree, shown: Outline, title: str | None) -> str:
    files = resources.files(__name__)
    style = files.joinpath("page.css").read_text("ascii")
    script = "\n".join(files.joinpath(name).read_text("ascii") for name in _SCRIPTS)
    title = f"Tree for {shown.target}" if title is None else wording.visible(str(title))
    page = string.Template(files.joinpath("page.html").read_text("ascii")).substitute(
        policy=f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'",
        title=html.escape(title),
        style=style,
        script=script,
        data=json.dumps(_data(tree, shown), separators=(",", ":")).replace("<", "\\u003c"),
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()  # so it survives being saved in any encoding


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _data(tree: Tree, shown: Outline) -> dict[str, Any]:
    n_nodes, n_leaves = count_text(tree.n_nodes, "node"), count_text(tree.n_leaves, "leaf", "leaves")
    return {
        "size": f"{n_nodes}, {n_leaves}, depth {tree.depth:,}",
        "target": shown.target,
        "classes": [wording.value_text(each) for each in tree.classes],
        "legend": [(key.text, key.colours) for key in shown.legend],
        "tints": {card.colour: tint(card.colour) for card in shown.cards if card.colour},
        "notes": shown.notes,
        "row": shown.explanation and shown.explanation.lines,
        **(_row_links(shown.explanation) if shown.explanation else {}),
        "scales": _scales(shown),
        "nodes": [_node(shown, card) for card in shown.cards],
    }


def _row_links(explanation: Explanation) -> dict[str, Any]:
    """The node of each line, and the nodes where the row ends, heaviest first."""
    paths = sorted(explanation.paths, key=lambda path: -path.weight)
    return {"lineNodes": explanation.line_nodes, "outcomes": [path.node.index for path in paths]}


def _scales(shown: Outline) -> list[tuple[str, str | list[str]]]:
    """How the search reads a value of a tested column whose bounds count seconds or levels."""
    tests = (card.part.nodes[0].test for card in shown.cards if not card.part.is_folded)
    tested = {test.position: test.column for test in tests if test}
    return [
        (wording.value_text(column.name), column.time or list(map(wording.value_text, column.categories)))
        for column in tested.values()
        if column.time or column.kind == "ordinal"
    ]


def _values_taken(condition: Condition) -> dict[str, Any]:
    """What lets a search for `column = value` find the branches that the value takes."""
    if condition.codes is not None:
        return {"except" if condition.negated else "among": tuple(map(wording.value_text, condition.values))}
    bounds = {"above": condition.above, "atMost": condition.at_most}
    # JSON has no minus infinity.
    return {name: max(cut, -sys.float_info.max) for name, cut in bounds.items() if cut is not None}


def _short(weight: float) -> float:
    """More digits would only make the page larger."""
    return float(wording.rounded_text(weight, 8))


def _node(shown: Outline, card: Card) -> dict[str, Any]:
    node, edge = card.part.nodes[0], shown.edge_text(card)
    record: dict[str, Any] = {
        "parent": card.part.parent,
        "edge": edge,
        "marks": edge.removeprefix(card.branch.removesuffix(MISSING_MARK)),
        "title": card.title,
        "facts": card.facts,
        "weight": _short(card.weight),
        "bar": [(colour, round(part, 3)) for colour, part in card.bar],
        "colour": card.colour,
        "reach": card.reach and wording.percent_text(card.reach),
        "folded": card.folded,
    }
    if len(card.part.nodes) == 1:
        record |= {
            "index": node.index,
            "condition": wording.branch_text(node),
            "label": wording.label_text(node),
        }
        if node.parent and node.parent.surrogates:
            record["surrogates"] = list(map(wording.condition_text, wording.surrogate_conditions(node)))
        if node.variance is not None:
            record["spread"] = wording.rounded_text(math.sqrt(max(node.variance, 0.0)), 4)
        else:
            counts = node.counts
            present = sorted(counts.nonzero()[0].tolist(), key=counts.item, reverse=True)
            record["counts"] = [(at, _short(counts.item(at))) for at in present[:CLASSES_IN_DETAILS]]
    record = {key: value for key, value in record.items() if value or key in ("parent", "index", "weight")}
    if "index" in record and (condition := node.condition):
        record |= _values_taken(condition)
    return record
