"""List each component with its slot, parameters, summary and package, and then the recipes."""

import argparse
import shutil
import textwrap

from dtcore.cli import recipes
from dtcore.errors import RecipeError, suggest
from dtcore.export.wording import visible
from dtcore.recipes import Listing, list_components, list_recipes, plugin_failures


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "only", nargs="?", metavar="NAME", help="just this slot, component, recipe or package"
    )
    recipes.add_plugin_arguments(parser)


def run(options: argparse.Namespace) -> None:
    recipes.load_plugins(options)
    listings = [*list_components(), *list_recipes()]
    chosen = [one for one in listings if options.only in (None, *_keys(one))]
    if not chosen:
        known = (key for one in listings for key in _keys(one))
        raise RecipeError(
            f"There is no slot, component or recipe {options.only!r}. {suggest(options.only, known)}"
        )
    slots = dict.fromkeys(one.slot for one in chosen)
    blocks = ["\n".join([slot, *(_entry(one) for one in chosen if one.slot == slot)]) for slot in slots]
    if failures := plugin_failures():
        blocks.append("\n".join(["failed to load", *(f"  {who}: {why}" for who, why in failures.items())]))
    print("\n\n".join(blocks))


def _keys(listing: Listing) -> tuple[str, ...]:
    return listing.slot, listing.name, listing.package


def _entry(listing: Listing) -> str:
    signature = f"{listing.name}({listing.parameters})" if listing.parameters else listing.name
    width, indent = min(shutil.get_terminal_size().columns, 110), " " * 6
    summary = textwrap.wrap(visible(listing.summary), width, initial_indent=indent, subsequent_indent=indent)
    return "\n".join([visible(f"  {signature}  [{listing.package}]"), *summary])
