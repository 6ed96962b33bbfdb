"""Print each column's best test, with its gain, split information and ratio, or any criterion's score."""

import argparse

import dtcore
from dtcore.cli import recipes, summary, tables
from dtcore.hooks.traits import Trait, traits_of
from dtcore.recipes import component, resolve_recipe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help=tables.DATA_HELP)
    add("--criterion", metavar="TEXT", help="also score by this (default: information gain)")
    add("--recipe", metavar="NAME", help="use its components, not the books' midpoints and fractional rows")
    add(
        "--where",
        action="append",
        metavar="CONDITION",
        help="an inner node: 'outlook = sunny'; again to go deeper",
    )
    tables.add_column_arguments(parser)
    recipes.add_plugin_arguments(parser)
    tables.add_reader_arguments(parser)


def run(options: argparse.Namespace) -> None:
    recipes.load_plugins(options)
    recipe = None if options.recipe is None else resolve_recipe(options.recipe)
    criterion = recipe and recipe.criterion if options.criterion is None else component(options.criterion)
    regression = criterion is not None and Trait.REGRESSION in traits_of(criterion)
    training = tables.read_training(options.data, options, regression=regression)
    summary.say_briefly(options.data, training)
    if not regression:
        summary.check_target(training, by_default=criterion is None, way_out="--criterion squared_error")
    chosen = {"criterion": criterion, "recipe": recipe, "where": options.where}
    print(dtcore.gains(training.table, training.target, **chosen, **training.options))
