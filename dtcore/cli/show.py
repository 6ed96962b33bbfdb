"""Print, draw or export a saved tree."""

import argparse

from dtcore.cli import forms
from dtcore.cli.outputs import check_outputs
from dtcore.cli.summary import say_model
from dtcore.tree import load


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a tree saved by fit --save")
    parser.add_argument(
        "--as", dest="form", choices=forms.FORMS, help="default: by --output's suffix, or text"
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="write here, not to standard output")
    forms.add_arguments(parser)


def run(options: argparse.Namespace) -> None:
    check_outputs([("--output", options.output)], [options.model])
    form = options.form or (forms.form_of(options.output) if options.output else "text")
    forms.check(form, options.output)
    forms.check_flags([form], options)
    tree = load(options.model)
    say_model(options.model, tree)
    forms.write(tree, form, options.output, options)
