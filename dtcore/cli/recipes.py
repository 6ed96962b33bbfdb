"""The flags that choose a recipe, its plugins and the options of its fit."""

import argparse
from typing import Any

from dtcore.cli import values
from dtcore.data.dataset import Task
from dtcore.errors import RecipeError
from dtcore.hooks.components import slot_of
from dtcore.hooks.traits import Trait, traits_of
from dtcore.recipes import LIST_SLOTS, SLOTS, Recipe, load_plugin, turn_plugins_off
from dtcore.recipes.limits import LIMITS, with_limits
from dtcore.recipes.registry import read_components
from dtcore.threads import count_threads

RECIPE_HELP = "auto, id3, c45, cart, another that dtcore plugins lists, or a TOML file"
_EXAMPLES = {
    "criterion": "gini",
    "numeric_split": "'threshold(snap=False)'",
    "categorical_split": "subset",
    "missing": "surrogate",
    "stopping": "'min_branch(5)'",
    "pruning": "reduced_error",
    "leaf": "laplace",
    "extras": "trace",
}


def add_plugin_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("plugins").add_argument
    add("--plugin", action="append", default=[], metavar="FILE.py", help="run a file, and use its components")
    add("--no-plugins", action="store_true", help="leave out installed plugins from other packages")


def add_slot_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("slots (each replaces the recipe's; see dtcore plugins)").add_argument
    for slot in SLOTS:
        more = "; again for a list, or: none" if slot in LIST_SLOTS else ""
        add(flag_of(slot), action="append", metavar="TEXT", help=f"such as {_EXAMPLES[slot]}{more}")
    add("--max-depth", type=values.whole_number(0), metavar="N", help="the most tests on any path")
    add(
        "--max-leaves", type=values.whole_number(1), metavar="N", help="the most leaves; they grow best first"
    )
    add("--min-leaf", type=values.whole_number(0), metavar="N", help="the fewest rows in any leaf")
    add(
        "--add",
        action="append",
        default=[],
        metavar="TEXT",
        help="join a slot's list, such as 'max_depth(3)'",
    )


def add_fit_arguments(parser: argparse.ArgumentParser, jobs_help: str) -> None:
    add = parser.add_argument_group("the fit").add_argument
    several: dict[str, Any] = {"action": "append", "default": []}
    add("--class-weight", **several, metavar="CLASS=W,...", help="each class's weight, or: balanced")
    add("--costs", **several, metavar="TRUE:PREDICTED=C,...", help="what mistakes cost; the rest cost 1")
    add("--seed", type=int, default=0, metavar="N", help="for folds and hold-outs (default: 0)")
    add("-j", "--jobs", type=int, metavar="N", help=f"{jobs_help} (default: one for each core)")


def flag_of(slot: str) -> str:
    return "--" + slot.replace("_", "-")


def load_plugins(options: argparse.Namespace) -> list[str]:
    """The names that the plugin files gave."""
    if options.no_plugins:
        turn_plugins_off()
    return [name for path in options.plugin for name in load_plugin(path)]


def task_of_flags(options: argparse.Namespace) -> Task | None:
    """The task that the flags settle, if any does: costs are for classes, and `--criterion poisson` for numbers."""
    if options.class_weight or options.costs:
        return "classification"
    parts = read_components([text for slot in (*SLOTS, "add") for text in getattr(options, slot) or ()])
    for part in parts:
        traits = traits_of(part)
        if Trait.REGRESSION in traits:
            return "regression"
        if Trait.CLASSIFICATION in traits or (
            slot_of(part) == "criterion" and Trait.EITHER_TASK not in traits
        ):
            return "classification"
    return None


def adjusted(recipe: Recipe, options: argparse.Namespace) -> Recipe:
    """The recipe with what the slots' flags and --add ask for. It is refused here if it has no meaning."""
    given = {slot: texts for slot in SLOTS if (texts := getattr(options, slot))}
    for slot in given.keys() - set(LIST_SLOTS):
        if len(given[slot]) > 1:
            raise RecipeError(f"A recipe has one {slot}, so give {flag_of(slot)} once.")
        [given[slot]] = given[slot]
    limits = {name: getattr(options, name) for name in LIMITS}
    changed = with_limits(recipe.replace(**given).add(*options.add), **limits)
    changed.check()
    return changed


def fit_options(options: argparse.Namespace) -> dict[str, Any]:
    count_threads(options.jobs, is_large=False)  # refuses a bad one
    return {"class_weight": values.class_weights(options.class_weight), "costs": values.costs(options.costs)}
