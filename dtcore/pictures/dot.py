"""The tree in Graphviz's language."""

import html
import os
from collections.abc import Iterable
from typing import Any

from dtcore.atomic import atomic_write
from dtcore.pictures.colours import INK, LINE, MUTED, PAPER, TRACK, Bar, tint
from dtcore.pictures.layout import Orientation, check_orientation
from dtcore.pictures.outline import Card, Outline, outline
from dtcore.pictures.wrapping import wrap
from dtcore.tree import Node, Tree

BAR_WIDTH = 72


def to_dot(
    tree: Tree,
    path: str | os.PathLike[str] | None = None,
    *,
    max_leaves: int | None = None,
    max_depth: int | None = None,
    root: Node | int = 0,
    row: Any = None,
    full: bool = False,
    numbers: bool = False,
    orientation: Orientation = "down",
) -> str:
    """The DOT source, also written to `path` if there is one.

    The options are `plot`'s, but nothing folds unasked.
    """
    check_orientation(orientation)
    shown = outline(
        tree, max_leaves=max_leaves, max_depth=max_depth, root=root, row=row, full=full, numbers=numbers
    )
    lines = [
        "digraph tree {",
        f'  graph [rankdir={"TB" if orientation == "down" else "LR"}, ordering=out, fontname="Helvetica", '
        f"fontsize=10, label=<{_caption(shown)}>];",
        '  node [shape=box, style="rounded,filled", margin=0.08, fontname="Helvetica", fontsize=11, '
        f'fontcolor="{INK}"];',
        f'  edge [arrowhead=none, fontname="Helvetica", fontsize=10, fontcolor="{INK}"];',
    ]
    for card in shown.cards:
        name = card.part.nodes[0].index
        lines.append(f"  {name} [{_node(card)}];")
        if card.part.parent is not None:
            above = shown.cards[card.part.parent].part.nodes[0].index
            pen = f'color="{INK if card.reach else LINE}", penwidth={shown.thickness(card):.1f}'
            lines.append(f"  {above} -> {name} [label=< {_text(shown.edge_text(card))} >, {pen}];")
    source = "\n".join([*lines, "}", ""])
    if path is not None:
        with atomic_write(path) as file:
            file.write(source.encode())
    return source


def _text(text: str, columns: int = 24) -> str:
    """Even in an HTML label, Graphviz expands \\N and its like, and some versions stumble on a lone ]."""
    escaped = (html.escape(line).replace("\\", "\\\\").replace("]", "&#93;") for line in wrap(text, columns))
    return "<BR/>".join(escaped)


def _bar(bar: Bar) -> str:
    widths = [(colour, round(part * BAR_WIDTH)) for colour, part in bar]
    widths.append((TRACK, round((1 - sum(part for _, part in bar)) * BAR_WIDTH)))
    cells = "".join(
        f'<TD BGCOLOR="{colour}" WIDTH="{width}" HEIGHT="6"></TD>' for colour, width in widths if width > 0
    )
    size = f'FIXEDSIZE="TRUE" WIDTH="{sum(width for _, width in widths)}" HEIGHT="6"'
    return f'<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="0" {size}><TR>{cells}</TR></TABLE>'


def _node(card: Card) -> str:
    facts = "<BR/>".join(_text(text, 100) for text in (card.facts, card.folded) if text)
    cells = (
        f"<B>{_text(card.title)}</B>",
        f'<FONT POINT-SIZE="9" COLOR="{MUTED}">{facts}</FONT>',
        _bar(card.bar),
    )
    fill, border = (tint(card.colour), card.colour) if card.colour else (PAPER, MUTED)
    dashes = ', style="rounded,filled,dashed"' if card.part.is_folded else ""
    pen = f'color="{INK}", penwidth=2' if card.reach else f'color="{border}"'
    return f'label=<{_column(cells)}>, fillcolor="{fill}", {pen}{dashes}'


def _caption(shown: Outline) -> str:
    keys = [
        "".join(f'<FONT COLOR="{colour}">■</FONT>' for colour in key.colours) + f" {_text(key.text, 60)}"
        for key in shown.legend
    ]
    legend = "   ".join([f"<B>{_text(shown.target, 60)}</B>", *keys])
    return _column([legend, *(_text(note, 100) for note in shown.notes)])


def _column(cells: Iterable[str]) -> str:
    rows = "".join(f"<TR><TD>{cell}</TD></TR>" for cell in cells)
    return f'<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="1">{rows}</TABLE>'
