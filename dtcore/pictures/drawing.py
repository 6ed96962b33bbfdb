"""An outline, drawn with matplotlib. Lengths are in points."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes

from dtcore.pictures.colours import INK, LINE, MUTED, PAPER, PILL, TRACK, tint
from dtcore.pictures.figures import new_figure
from dtcore.pictures.fonts import Fonts
from dtcore.pictures.layout import Box, Layout, Orientation, Size, lay_out
from dtcore.pictures.outline import Card, Outline
from dtcore.pictures.sheet import Sheet
from dtcore.pictures.wrapping import wrap

LEADING, BASELINE = 1.36, 1.02
"""A line's height, and its baseline's depth, in font sizes."""
MARGIN, PAD, BAR, SWATCH = 14.0, 4.0, 5.0, 9.0
MIN_CARD_WIDTH, MIN_CAPTION_WIDTH = 58.0, 300.0
SLIDE = (960.0, 540.0)
DOWN_BIAS = 1.15
"""Trees are usually drawn downwards, so one turns sideways only if that makes it this much larger."""


class Line(NamedTuple):
    text: str
    size: float
    colour: str = INK
    bold: bool = False


def draw(outline: Outline, ax: Axes | None, orientation: Orientation | None, title: str | None) -> Axes:
    """Draw in `ax`, or else in a new figure that is just large enough."""
    cards = outline.cards
    bodies = [_body(card) for card in cards]
    labels = [[Line(text, 9.5) for text in wrap(outline.edge_text(card))] for card in cards]
    heading = [Line(text, 14.0, bold=True) for text in wrap(title or "", 60)]
    texts = [line.text for lines in (*bodies, *labels, heading) for line in lines]
    fonts = Fonts([*texts, outline.target, *outline.notes, *(key.text for key in outline.legend)])

    card_sizes = [_size(fonts, lines, 2 * PAD, PAD + BAR / 2 + 1) for lines in bodies]
    card_sizes = [(max(width, MIN_CARD_WIDTH), height) for width, height in card_sizes]
    label_sizes = [_size(fonts, lines, PAD, 1.0) if lines else (0.0, 0.0) for lines in labels]
    parents = [card.part.parent for card in cards]
    room = SLIDE if ax is None else (ax.bbox.width, ax.bbox.height)
    ways: tuple[Orientation, ...] = (orientation,) if orientation else ("down", "right")
    layouts = {way: lay_out(parents, card_sizes, label_sizes, way) for way in ways}
    layout = layouts[
        max(ways, key=lambda way: _fit(layouts[way], room) * (DOWN_BIAS if way == "down" else 1))
    ]

    heading_width, heading_height = _size(fonts, heading, 0, PAD) if heading else (0.0, 0.0)
    words, swatches, caption = _caption(outline, fonts, max(layout.width, MIN_CAPTION_WIDTH))
    width = max(layout.width, caption[0], heading_width)
    left, caption_top = (layout.width - width) / 2, layout.height + MARGIN
    frame = Box(left, -heading_height, width, heading_height + caption_top + caption[1]).grown(MARGIN)
    if ax is None:
        ax = new_figure(frame.width / 72, frame.height / 72).add_axes((0, 0, 1, 1))
    sheet = Sheet(ax, fonts, frame)
    _draw_edges(sheet, outline, layout)
    _draw_cards(sheet, cards, layout)
    for body, label, box, pill in zip(bodies, labels, layout.cards, layout.labels, strict=True):
        _write(sheet, body, box.x + box.width / 2, box.y + PAD - 1)
        _write(sheet, label, pill.x + pill.width / 2, pill.y + 1)
    _write(sheet, heading, layout.width / 2, -heading_height - PAD)
    for line, x, y in words:
        _write(sheet, [line], left + x, caption_top + y, "left")
    moved = [box._replace(x=left + box.x, y=caption_top + box.y) for box, _ in swatches]
    sheet.boxes("legend", moved, 0, [colour for _, colour in swatches])
    sheet.rescale()
    return ax


def _body(card: Card) -> list[Line]:
    lines = [*(Line(text, 10.5, bold=True) for text in wrap(card.title)), Line(card.facts, 8.5, MUTED)]
    return [*lines, Line(card.folded, 8.5, MUTED)] if card.folded else lines


def _width(fonts: Fonts, line: Line) -> float:
    return fonts.width(line.text, line.size, bold=line.bold)


def _size(fonts: Fonts, lines: Sequence[Line], pad_x: float, pad_y: float) -> Size:
    width, height = max(_width(fonts, line) for line in lines), sum(line.size * LEADING for line in lines)
    return width + 2 * pad_x, height + 2 * pad_y


def _fit(layout: Layout, room: Size) -> float:
    return min(room[0] / layout.width, room[1] / layout.height)


def _write(sheet: Sheet, lines: Sequence[Line], x: float, y: float, align: str = "center") -> None:
    for text, size, colour, bold in lines:
        sheet.text(text, (x, y + size * BASELINE), size, colour, bold=bold, align=align)
        y += size * LEADING


def _draw_edges(sheet: Sheet, outline: Outline, layout: Layout) -> None:
    edges = list(zip(outline.cards, layout.edges, strict=True))[1:]
    sheet.edges("edges", [edge for _, edge in edges], LINE, [outline.thickness(card) for card, _ in edges])
    taken = [(edge, 1.0 + 2.5 * card.reach) for card, edge in edges if card.reach]
    sheet.edges("path", [edge for edge, _ in taken], INK, [width for _, width in taken])
    borders = [INK if card.reach else PILL for card, _ in edges]
    sheet.boxes("labels", layout.labels[1:], 4.0, [PILL], borders, [0.8])


def _draw_cards(sheet: Sheet, cards: list[Card], layout: Layout) -> None:
    for name, is_folded, dashes in (("cards", False, "solid"), ("folded", True, (0, (3, 2)))):
        chosen = [at for at, card in enumerate(cards) if card.part.is_folded == is_folded]
        some = [cards[at] for at in chosen]
        sheet.boxes(
            name,
            [layout.cards[at] for at in chosen],
            5.0,
            [tint(card.colour) if card.colour else PAPER for card in some],
            [INK if card.reach else card.colour or MUTED for card in some],
            [2.0 if card.reach else 1.0 for card in some],
            linestyles=[dashes],
        )
    pieces = [piece for card, box in zip(cards, layout.cards, strict=True) for piece in _bar(card, box)]
    sheet.boxes("bars", [box for box, _ in pieces], 0, [colour for _, colour in pieces])


def _bar(card: Card, box: Box) -> Iterator[tuple[Box, str]]:
    track = Box(box.x + 1.5 * PAD, box.y + box.height - PAD - BAR - 1, box.width - 3 * PAD, BAR)
    yield track, PAPER if card.colour else TRACK
    x = track.x
    for colour, part in card.bar:
        yield track._replace(x=x, width=part * track.width), colour
        x += part * track.width


def _caption(
    outline: Outline, fonts: Fonts, room: float
) -> tuple[list[tuple[Line, float, float]], list[tuple[Box, str]], Size]:
    """The legend and the notes, flowed into rows: placed lines, coloured swatches, and the size of it all."""
    words, swatches = [], []
    x = y = width = 0.0
    entries: list[tuple[Line, tuple[str, ...]]] = [
        (Line(text, 10.0, bold=True), ()) for text in wrap(outline.target, 50)
    ]
    for key in outline.legend:
        entries += [(Line(t, 10.0), () if at else key.colours) for at, t in enumerate(wrap(key.text, 50))]
    for line, colours in entries:
        indent = len(colours) * SWATCH + PAD * bool(colours)
        length = indent + _width(fonts, line)
        if x and x + length > room:
            x, y = 0.0, y + line.size * LEADING + 2
        swatches += [(Box(x + at * SWATCH, y + 2, SWATCH, SWATCH), c) for at, c in enumerate(colours)]
        words.append((line, x + indent, y))
        width, x = max(width, x + length), x + length + 3 * PAD
    y += 10.0 * LEADING + PAD * bool(outline.notes)
    for note in outline.notes:
        for text in wrap(note, int(room / 4.8)):  # about the width of a character
            line = Line(text, 8.5, MUTED)
            words.append((line, 0.0, y))
            width, y = max(width, _width(fonts, line)), y + line.size * LEADING
    return words, swatches, (width, y)
