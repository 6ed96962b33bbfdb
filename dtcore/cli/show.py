"""Print, draw or export a saved model."""

import argparse

from dtcore.cli import forms, values
from dtcore.cli.outputs import check_outputs
from dtcore.cli.summary import say_model
from dtcore.cli.terminal import say
from dtcore.errors import DataError
from dtcore.export.wording import value_text
from dtcore.tree import Tree, load


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model saved by fit --save")
    parser.add_argument(
        "--as", dest="form", choices=forms.FORMS, help="default: by --output's suffix, or text"
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="write here, not to standard output")
    parser.add_argument(
        "--tree", type=values.whole_number(0), metavar="N", help="one of a forest's trees, from 0"
    )
    forms.add_arguments(parser)


def run(options: argparse.Namespace) -> None:
    check_outputs([("--output", options.output)], [options.model])
    form = options.form or (forms.form_of(options.output) if options.output else "text")
    forms.check(form, options.output)
    forms.check_flags([form], options)
    model = load(options.model)
    if options.tree is not None:
        trees = model.trees if model.kind == "forest" else ()
        if options.tree >= len(trees):
            has = f"has {len(trees)} trees, counted from 0" if trees else "is no forest"
            raise DataError(f"There is no --tree {options.tree}: {options.model} {has}.")
        model = trees[options.tree]
    if isinstance(model, Tree):
        say_model(options.model, model)
    else:
        say(f"{options.model}: a model of the kind {model.kind!r}, for {value_text(model.target.name)}")
    forms.write(model, form, options.output, options)
