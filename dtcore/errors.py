"""The errors that a user can cause. Each names its cause in a line or two."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class DtcoreError(Exception):
    """The base of every error that input, options or a plugin can cause."""


class DataError(DtcoreError, ValueError):
    """A table, target, weight or data file cannot be used as given."""


class DataTypeError(DtcoreError, TypeError):
    """An argument is not a kind of thing that dtcore takes."""


class RecipeError(DtcoreError, ValueError):
    """A recipe, component or parameter is unknown, malformed or has no meaning."""


class RowsApartError(RecipeError):
    """A part of a recipe needs rows in one place, and they are spread over a cluster."""

    def __init__(self, message: str = "") -> None:
        super().__init__(
            message
            or "A part of this recipe needs all of a node's rows in one place, which a cluster cannot give. "
            "Leave it out, or fit in memory"
        )

    @classmethod
    def naming(cls, part: str) -> "RowsApartError":
        return cls(f"{cls()} (in {part})")


class PluginError(DtcoreError, ValueError):
    """A plugin broke the contract of a hook."""


class TreeFileError(DtcoreError, ValueError):
    """A saved tree is damaged, or is not a tree."""


class ExportError(DtcoreError, ValueError):
    """A tree cannot be written in the form asked for."""


class MissingExtraError(DtcoreError, ImportError):
    """A feature needs an optional dependency that is not installed."""


def suggest(name: str, choices: Iterable[str]) -> str:
    """A sentence to end an error with: the nearest choice, or else the first few."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    shown = [repr(choice) for choice in list(by_folded.values())[:12]]
    return f"Choose from: {', '.join(shown) or 'nothing'}{', ...' if len(by_folded) > 12 else '.'}"


class UnseenValuesWarning(UserWarning):
    """No value of a column was seen in training. Often it is coded or spelt in another way."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'This needs {error.name}. In your clone of dtcore, run: pip install ".[{extra}]"'
        ) from error
