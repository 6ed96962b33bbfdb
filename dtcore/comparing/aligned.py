"""Rows of text whose columns line up on a terminal, where a Chinese character takes two cells."""

from collections.abc import Collection, Sequence

from dtcore.export.wording import visible


def aligned(rows: Sequence[Sequence[str] | None], *, left: Collection[int] = (0,)) -> str:
    """The columns in `left` are flush left, and the rest flush right. None is a rule."""
    texts = [None if row is None else [visible(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*filter(None, texts), strict=True)]

    def padded(position: int, text: str) -> str:
        padding = " " * (widths[position] - _width(text))
        return text + padding if position in left else padding + text

    rule = "-" * (sum(widths) + 2 * len(widths) - 2)
    lines = (rule if row is None else "  ".join(map(padded, range(len(row)), row)) for row in texts)
    return "\n".join(map(str.rstrip, lines))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
