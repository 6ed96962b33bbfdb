"""Fonts that can draw a picture's text, found without changing matplotlib's settings or its font list."""

import contextlib
import unicodedata
import warnings
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from matplotlib import font_manager
from matplotlib.font_manager import FontProperties
from matplotlib.ft2font import FT2Font
from matplotlib.textpath import text_to_path

PREFERRED = ("CJK SC", "Sans SC", "PingFang SC", "YaHei", "Hiragino Sans GB", "Hei", "CJK", "DejaVu Sans")
"""Parts of family names. Simplified Chinese forms come before the Japanese forms of the same characters."""

SLACK = 1.04
"""Text fitted to whole pixels is often this much wider than its outline."""


class Face(NamedTuple):
    path: str
    family: str
    is_bold: bool


class Fonts:
    """matplotlib's current font if it has every character of these texts, and otherwise one that has."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._faces = [_face(font_manager.findfont(FontProperties(weight=w))) for w in ("normal", "bold")]
        wanted = set().union(*texts)
        lacking = wanted - _covered(self._faces[0], wanted)
        if lacking:
            self._faces += [face for face in _installed() if _covered(face, lacking)]
        self._known = {face: _covered(face, wanted) for face in self._faces}
        self._faces.sort(
            key=lambda face: self._known[face] != wanted
        )  # one family throughout, if one will do
        if lacking := lacking.difference(*self._known.values()):
            warnings.warn(_advice(lacking), stacklevel=2)
        self._wanted = wanted
        self._widths: dict[tuple[str, float, bool], float] = {}

    def style(self, text: str, size: float, *, bold: bool = False) -> tuple[str, dict[str, Any]]:
        """The text, with escapes for what its font lacks, and the arguments that draw it literally."""
        used = self._wanted.intersection(text)
        face = min(self._faces, key=lambda face: (len(used - self._known[face]), face.is_bold != bold))
        if lacking := used - self._known[face]:
            text = "".join(ascii(char)[1:-1] if char in lacking else char for char in text)
        font = FontProperties(fname=face.path, size=size)
        return text, {"fontproperties": font, "parse_math": False, "usetex": False}

    def width(self, text: str, size: float, *, bold: bool = False) -> float:
        """The room to leave for it, in points."""
        key = text, size, bold
        if key not in self._widths:
            text, style = self.style(text, size, bold=bold)
            width, _, _ = text_to_path.get_text_width_height_descent(text, style["fontproperties"], False)
            self._widths[key] = SLACK * width
        return self._widths[key]


def _advice(lacking: set[str]) -> str:
    is_cjk = any(
        unicodedata.name(c, "").startswith(("CJK", "HIRAGANA", "KATAKANA", "HANGUL")) for c in lacking
    )
    font, package = (
        ("Noto Sans CJK", "fonts-noto-cjk") if is_cjk else ("a font that has them", "fonts-noto-core")
    )
    return (
        f"No installed font can draw {''.join(sorted(lacking)[:8])!r}, so escapes are drawn instead. "
        f"Install {font} (on Debian or Ubuntu: apt install {package}), or use to_html."
    )


def _covered(face: Face, characters: set[str]) -> set[str]:
    font = font_manager.get_font(face.path)
    return {char for char in characters if font.get_char_index(ord(char))}


def _face(path: str) -> Face:
    font = font_manager.get_font(path)
    return Face(path, font.family_name, "Bold" in font.style_name)


@cache
def _installed() -> list[Face]:
    """The system's outline fonts, best first. matplotlib's cached list misses any installed later."""
    ranked = []
    for file in [*font_manager.findSystemFonts(), font_manager.findfont("DejaVu Sans")]:
        with contextlib.suppress(OSError, RuntimeError):  # not a font that FreeType reads
            for path in _faces_in(file):
                font = font_manager.get_font(path)
                if font.scalable and "Last" not in font.family_name:
                    name, style = font.family_name, font.style_name
                    rank = next((at for at, part in enumerate(PREFERRED) if part in name), len(PREFERRED))
                    is_unusual = style not in ("Regular", "Book", "Bold")
                    ranked.append(((rank, "Serif" in name, "Mono" in name, is_unusual, name), _face(path)))
    return [face for _, face in sorted(ranked)]


def _faces_in(file: str) -> list[str]:
    """Before 3.11, matplotlib reads only the first face of a collection."""
    if not hasattr(font_manager, "FontPath"):
        return [file]
    return [font_manager.FontPath(str(file), at) for at in range(FT2Font(file).num_faces)]
