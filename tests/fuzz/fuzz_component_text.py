"""Fuzz the reader of component text with atheris: python -m tests.fuzz.fuzz_component_text -max_total_time=60

Raw bytes seldom get past Python's parser, so most inputs are instead read as a run of tokens.
"""

import sys
from typing import Any

import attrs

if __name__ == "__main__":
    import atheris

    with atheris.instrument_imports(include=["dtcore", "dtcore_plugins"]):
        import dtcore_plugins  # noqa: F401

import dtcore
from dtcore.hooks.components import fields_of, text_of
from dtcore.recipes.registry import registry
from dtcore.recipes.text import parse_components


@attrs.frozen
class Holder:
    """Takes any value, as a decorated function's parameter does."""

    value: Any = None

    @dtcore.hookimpl
    def dtcore_start(self): ...


def find(name):
    return Holder if name == "holder" else registry().find_component(name)


def check(text):
    """Text is refused with a RecipeError, or else gives components whose own text reads back the same."""
    try:
        texts = [text_of(component) for component in parse_components(text, find)]
    except dtcore.RecipeError:
        return "refused"
    assert [text_of(component) for component in parse_components(", ".join(texts), find)] == texts
    return "read"


def main():
    classes = {name: entries[0].item for name, entries in registry().components.items()} | {"holder": Holder}
    tokens = [
        *(f"{name}(" for name in classes),
        *sorted({f"{field.alias}=" for cls in classes.values() for field in fields_of(cls)}),
        *["holder(", ")", ","] * 8,
        *"()[]{}:,-+*.'\"\\#\n 0129ej_",
        *(
            "inf",
            "none",
            "True",
            "1e999",
            "1e-999",
            "0.5",
            "9" * 400,
            "0x" + "f" * 4000,
            "'text'",
            "'\\ud800'",
        ),
        *("b''", "f''", "...", "gini", "()", "[]", "{}"),
    ]

    def run(data):
        if data[:1] < b"\x20":
            check(data[1:].decode(errors="surrogateescape"))
        else:
            text = "".join(tokens[octet % len(tokens)] for octet in data[1:])
            check(text + ")" * (text.count("(") - text.count(")")))

    atheris.Setup(sys.argv, atheris.instrument_func(run))
    atheris.Fuzz()


if __name__ == "__main__":
    main()
