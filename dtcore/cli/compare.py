"""Cross-validate recipes on tables, with the same folds for all, and test their differences."""

import argparse
import importlib
from typing import Any

from dtcore.cli import recipes, summary, tables, values
from dtcore.cli.outputs import check_image, check_outputs
from dtcore.cli.terminal import say
from dtcore.comparing import Comparison, compare
from dtcore.comparing.entries import model_name, name_models, named_once, short_name, task_of_most
from dtcore.comparing.metrics import BUILT_IN
from dtcore.errors import RecipeError, import_extra
from dtcore.models.forest import Forest
from dtcore.models.rules import Rules
from dtcore.recipes import Recipe, resolve_recipe

DEFAULT_RECIPES = {
    "classification": ("auto", "c45", "id3", "cart"),
    "regression": ("auto_regression", "cart_regression"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    several: dict[str, Any] = {"action": "append", "default": []}
    add("data", nargs="+", metavar="DATA", help=tables.DATA_HELP)
    add("--recipe", **several, metavar="NAME", help=f"a contestant: {recipes.RECIPE_HELP}")
    add(
        "--vary",
        **several,
        metavar="SLOT=TEXT",
        help="add a variant of the first recipe; join changes with ;",
    )
    add(
        "--estimator", **several, metavar="CLASS", help="add one, such as sklearn.tree.DecisionTreeClassifier"
    )
    add("--forest", **several, type=values.whole_number(1), metavar="N", help="add a forest of N trees")
    add("--rules", action="store_true", help="add a rule set")
    add("--metric", **several, metavar="NAME", help=f"{', '.join(BUILT_IN)} (default: accuracy or rmse)")
    add("--folds", type=values.whole_number(2), default=10, metavar="N", help="default: 10")
    add("--repeats", type=values.whole_number(1), default=1, metavar="N", help="deal the folds N times")
    add("--baseline", metavar="NAME", help="the contestant to test the others against (default: the first)")
    add("--alpha", type=float, default=0.05, metavar="P", help="the level of the tests (default: 0.05)")
    add("--save", "--csv", metavar="FILE.csv", help="write a row for each fold")
    add("--plot", metavar="FILE", help="draw score against size, as .png, .svg or .pdf")
    add("--cache", metavar="FOLDER", help="keep each finished fold, so that an interrupted run resumes")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    tables.add_column_arguments(parser, time=True)
    recipes.add_fit_arguments(parser, "worker processes")
    recipes.add_plugin_arguments(parser)
    tables.add_reader_arguments(parser)


def run(options: argparse.Namespace) -> int:
    tables.check_standard_input(options.data)
    check_outputs(
        [("--save", options.save), ("--plot", options.plot)],
        [*options.data, *options.recipe, *options.plugin],
    )
    check_image("--plot", options.plot)
    import_extra("sklearn", "sklearn")
    recipes.load_plugins(options)
    given = recipes.fit_options(options)
    first = None if options.recipe else tables.read_training(options.data[0], options, regression=False)
    contestants = _contestants(options, first)
    task = task_of_most(name_models(contestants))
    datasets = named_once(
        (short_name(tables.shown(path)), _read(path, options, task, None if place else first))
        for place, path in enumerate(options.data)
    )
    comparison = compare(
        contestants, datasets, folds=options.folds, repeats=options.repeats,
        metrics=[name for each in options.metric for name in values.listed(each)] or None,
        baseline=options.baseline, alpha=options.alpha, seed=options.seed, n_jobs=options.jobs,
        scheduler=options.scheduler, cache=options.cache, **given,
    )  # fmt: skip
    try:
        _write_files(comparison, options)  # first, or a pipe that closes early would lose them
    finally:
        say("")
        print(comparison)
    return int(bool(comparison.failures))


def _contestants(options: argparse.Namespace, first: tables.Training | None) -> dict[str, Any]:
    """Without --recipe, the first table's target says which recipes compete."""
    n_defaults = 1 if options.vary or options.estimator or options.forest or options.rules else None
    names = options.recipe if first is None else DEFAULT_RECIPES[first.task][:n_defaults]
    chosen: list[tuple[str, Any]] = [(model_name(name), resolve_recipe(name)) for name in names]
    chosen += [(text, _variant(chosen[0][1], text)) for text in options.vary]
    for name, recipe in chosen:
        say(f"{name}: {recipe}")
    chosen += [(f"forest of {size}", Forest(n_trees=size)) for size in options.forest]
    chosen += [("rules", Rules())] * options.rules
    return named_once([*chosen, *((text.rpartition(".")[2], _estimator(text)) for text in options.estimator)])


def _variant(recipe: Recipe, text: str) -> Recipe:
    for change in text.split(";"):
        slot, sign, component = (part.strip() for part in change.partition("="))
        if not sign or "(" in slot:
            raise RecipeError(f"Cannot read --vary {text!r}. Write SLOT=TEXT, such as criterion=gini.")
        recipe = (
            recipe.add(component) if slot == "add" else recipe.replace(**{slot.replace("-", "_"): component})
        )
    return recipe


def _estimator(name: str) -> Any:
    module, _, attribute = name.rpartition(".")
    try:
        found = getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError, ValueError, TypeError):
        found = None
    if not hasattr(found, "get_params"):
        raise RecipeError(
            f"There is no estimator {name!r}. Write one like sklearn.tree.DecisionTreeClassifier."
        )
    try:
        return found() if isinstance(found, type) else found
    except TypeError:
        raise RecipeError(
            f"{name} needs arguments. Make one in a module, and give that: mine.forest"
        ) from None


def _read(
    path: str, options: argparse.Namespace, task: str | None, training: tables.Training | None
) -> tuple[Any, ...]:
    training = training or tables.read_training(path, options, regression=task == "regression")
    summary.say_briefly(path, training)
    if task == "classification":
        summary.check_target(training, by_default=not options.recipe)
    return training.table, training.target, training.options


def _write_files(comparison: Comparison, options: argparse.Namespace) -> None:
    if options.save:
        comparison.to_csv(options.save)
        say(f"Saved {options.save}")
    if options.plot:
        comparison.plot(options.plot)
        say(f"Wrote {options.plot}")
