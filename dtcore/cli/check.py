"""Test components or recipes against their laws. A failure prints the smallest example."""

import argparse
from collections import Counter
from typing import Any

from dtcore.cli import recipes, values
from dtcore.errors import RecipeError
from dtcore.recipes import component, list_components, list_recipes, resolve_recipe
from dtcore.recipes.registry import recipe_key


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "names",
        nargs="*",
        metavar="NAME",
        help="component text or a recipe (default: all that --plugin gives)",
    )
    add("--recipe", metavar="NAME", help="the recipe in which to try a component")
    add("--waive", action="append", default=[], metavar="LAW=REASON", help="a law not to try, and why")
    add("--examples", type=values.whole_number(1), metavar="N", help="for each law (default: 100)")
    add("--seed", type=int, metavar="N", help="for the examples (default: 0)")
    recipes.add_plugin_arguments(parser)


def run(options: argparse.Namespace) -> int:
    from dtcore.testing import run_laws

    loaded = recipes.load_plugins(options)
    subjects = {name: _subject(name) for name in options.names or loaded}
    if not subjects:
        raise RecipeError("Name a component or a recipe to check, or give --plugin FILE.py.")
    waivers = {law.strip(): reason for law, _, reason in (text.partition("=") for text in options.waive)}
    given = {
        "recipe": options.recipe,
        "waive": waivers,
        "max_examples": options.examples,
        "seed": options.seed,
    }
    settings: Any = {name: value for name, value in given.items() if value is not None}
    statuses: Counter[str] = Counter()
    for name, subject in subjects.items():
        results = run_laws(subject, **settings)
        print(name, flush=True)
        for result in results:
            statuses[result.status] += 1
            print(result, flush=True)
        print()
    print("Laws:", ", ".join(f"{number} {status}" for status, number in sorted(statuses.items())) or "none")
    return int("failed" in statuses)


def _subject(name: str) -> Any:
    is_named_recipe = recipe_key(name) in (one.name for one in list_recipes())
    is_component = name in (one.name for one in list_components())
    is_recipe = name.lower().endswith(".toml") or (is_named_recipe and not is_component)
    return resolve_recipe(name) if is_recipe else component(name)
