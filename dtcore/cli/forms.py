"""The forms in which a tree is written, for `show --as` and `fit --plot`."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dtcore.cli import values
from dtcore.cli.outputs import destination
from dtcore.errors import ExportError, import_extra
from dtcore.export.wording import percent_text, value_text
from dtcore.tree import Tree


def _importances(tree: Tree, _: argparse.Namespace) -> str:
    from dtcore.comparing.aligned import aligned

    ranked = sorted(tree.importances.items(), key=lambda pair: -pair[1])
    return aligned(
        [["column", "importance"], *([value_text(name), percent_text(part)] for name, part in ranked)]
    )


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _wording(options: argparse.Namespace) -> dict[str, Any]:
    return {"full": options.surrogates, "numbers": options.numbers}


def _drawing(options: argparse.Namespace) -> dict[str, Any]:
    return _given(max_leaves=options.draw_leaves, max_depth=options.draw_depth) | _wording(options)


_TEXTS: dict[str, Callable[[Tree, argparse.Namespace], str]] = {
    "text": lambda tree, options: tree.to_text(**_wording(options)),
    "rules": lambda tree, options: str(tree.rules(**_wording(options))),
    "importances": _importances,
    "dot": lambda tree, options: tree.to_dot(**_drawing(options)),
    "sql": lambda tree, options: tree.to_sql(
        **_given(table=options.table, dialect=options.dialect, outputs=options.outputs)
    ),
    "pmml": lambda tree, _: tree.to_pmml(),
    "python": lambda tree, _: tree.to_python(),
    "html": lambda tree, options: tree.to_html(numbers=options.numbers),
}
_PICTURES = ("svg", "png", "pdf")
_BINARY = ("png", "pdf", "onnx")
FORMS = (*_TEXTS, "onnx", *_PICTURES)
_ATTRIBUTES = {"text": "__str__", "rules": "rules", "importances": "importances"} | dict.fromkeys(
    _PICTURES, "plot"
)
"""What a model needs for each form, unless that is a method such as `to_sql`."""
_DIALECTS = "sqlite duckdb postgres mysql mariadb spark sqlserver bigquery snowflake"
_FLAGS = {  # each flag's name among the options, and the forms that take it
    "--full (--surrogates)": ("surrogates", ("text", "rules", "dot", *_PICTURES)),
    "--numbers": ("numbers", ("text", "rules", "dot", "html", *_PICTURES)),
    "--draw-leaves": ("draw_leaves", ("dot", *_PICTURES)),
    "--draw-depth": ("draw_depth", ("dot", *_PICTURES)),
    "--table": ("table", ("sql",)),
    "--dialect": ("dialect", ("sql",)),
    "--outputs": ("outputs", ("sql",)),
}
_BY_SUFFIX = {
    ".png": "png",
    ".svg": "svg",
    ".pdf": "pdf",
    ".html": "html",
    ".htm": "html",
    ".dot": "dot",
    ".gv": "dot",
    ".sql": "sql",
    ".pmml": "pmml",
    ".onnx": "onnx",
    ".py": "python",
    ".rules": "rules",
    ".txt": "text",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("pictures and exports").add_argument
    full = "text, rules, picture: give each route of a missing value, and whole lists"
    add("--full", "--surrogates", dest="surrogates", action="store_true", help=full)
    add("--numbers", action="store_true", help="text, rules, picture: show each node's number")
    add("--draw-leaves", type=values.whole_number(2), metavar="N", help="picture: fold the tree to N ends")
    add(
        "--draw-depth", type=values.whole_number(0), metavar="N", help="picture: fold what lies below depth N"
    )
    add("--table", metavar="NAME", help="SQL: the table to select from (default: data)")
    add("--dialect", choices=_DIALECTS.split(), help="SQL (default: sqlite)")
    outputs = "SQL: any of prediction (the default), probabilities and leaf"
    add("--outputs", type=values.listed, action="extend", metavar="A,B,...", help=outputs)


def form_of(path: str) -> str:
    """The form that a file's suffix asks for."""
    form = _BY_SUFFIX.get(Path(path).suffix.lower())
    if form is None:
        raise ExportError(f"Cannot tell a form from the name {path!r}. End it with {', '.join(_BY_SUFFIX)}.")
    return form


def check(form: str, path: str | None) -> None:
    """Refuse at once what `write` could not do."""
    if form in _PICTURES:
        import_extra("matplotlib", "plot")
    if form == "onnx":
        import_extra("onnx", "onnx")
    if form in _BINARY and path is None and sys.stdout.isatty():
        raise ExportError(f"A terminal cannot show {form.upper()}. Give --output tree.{form}.")


def check_flags(forms: list[str], options: argparse.Namespace) -> None:
    """Refuse a flag that none of the forms to be written would take."""
    for flag, (name, takers) in _FLAGS.items():
        value = getattr(options, name)
        if value is not None and value is not False and not set(forms) & set(takers):
            written = " or ".join(dict.fromkeys(forms))
            fault = f"does not apply to {written}" if forms else "has no tree to apply to, with --no-tree"
            raise ExportError(f"{flag} {fault}. It is for {', '.join(takers)}.")


def _text(model: Any, form: str, options: argparse.Namespace) -> str:
    if isinstance(model, Tree) or form not in ("text", "rules"):
        return _TEXTS[form](model, options)
    if options.numbers or (options.surrogates and not hasattr(model, "to_text")):
        flag = "--numbers" if options.numbers else "--full (--surrogates)"
        raise ExportError(f"{flag} does not apply to a model of the kind {model.kind!r}.")
    return str(model.to_text(full=True) if options.surrogates else model)


def write(model: Any, form: str, path: str | None, options: argparse.Namespace) -> None:
    """To a file, or with no path to standard output."""
    if not hasattr(type(model), _ATTRIBUTES.get(form, f"to_{form}")):
        one = " For one of its trees, give show --tree N." * (model.kind == "forest")
        raise ExportError(f"A model of the kind {model.kind!r} cannot be written as {form}.{one}")
    with destination(path) as stream:
        binary = stream if path or form not in (*_BINARY, *_PICTURES) else stream.buffer  # type: ignore[attr-defined]
        if form in _PICTURES:
            model.plot(binary, format=form, **_drawing(options))
        elif form == "onnx":
            binary.write(model.to_onnx())
        else:
            text = _text(model, form, options).removesuffix("\n") + "\n"
            stream.write(text.encode(errors="backslashreplace") if path else text)
