"""What `dtcore fit` learns and prints for each kind of model: a tree, a forest or a rule set."""

import argparse
from typing import Any

from dtcore.cli import summary, values
from dtcore.comparing.aligned import aligned
from dtcore.comparing.learners import Learner
from dtcore.data.dataset import Task
from dtcore.data.phrases import count_text
from dtcore.errors import DataError
from dtcore.export.wording import percent_text, value_text, visible
from dtcore.models.forest import Forest
from dtcore.models.rules import Rules
from dtcore.recipes import Recipe
from dtcore.recipes.default import default_recipe
from dtcore.tree import Tree

_COLUMNS_RANKED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--forest", type=values.whole_number(1), metavar="N", help="grow a forest of N trees")
    add("--rules", action="store_true", help="generalise the tree into a short set of rules")
    parser.add_argument(
        "--max-rules", type=values.whole_number(1), metavar="N", help="with --rules: keep at most N"
    )


class OneTree:
    model: Any = Tree
    task: Task | None = None
    """The only one that it does."""
    task_flags = ("--recipe auto", "--recipe auto_regression")
    """What asks for classes, and what for a quantity."""
    way_out = "--recipe auto_regression"
    """What to give if a recipe that classifies meets a quantity."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options

    def default_recipe(self, task: Task) -> Recipe:
        return default_recipe(task)

    def learner(self, recipe: Recipe, *, of_all_rows: bool = False) -> Learner:
        """Without `of_all_rows`, it is for folds, and keeps no notes."""
        return recipe.add("trace") if of_all_rows and self._options.trace else recipe

    def text(self, model: Any) -> str:
        options, parts = self._options, [str(model.notes["trace"])] if "trace" in model.notes else []
        if not options.no_tree:
            parts.append(model.to_text(full=options.surrogates, numbers=options.numbers))
        why = f"{visible(model.why_one_leaf)}\n" if options.no_tree and model.why_one_leaf else ""
        return "\n\n".join([*parts, f"{why}Size: {summary.size_text(model)}"])


class ManyTrees(OneTree):
    model = Forest
    task_flags = ("--criterion gini", "--criterion squared_error")

    def default_recipe(self, task: Task) -> Recipe:
        return Forest.default_recipe(task)

    def learner(self, recipe: Recipe, *, of_all_rows: bool = False) -> Learner:
        # Rows that are left out of a bag are no later than those in it, so they would flatter a forecast.
        return Forest(recipe, self._options.forest, out_of_bag=of_all_rows and not self._options.time)

    def text(self, model: Any) -> str:
        size = f"Size: {count_text(model.n_trees, 'tree')}, {summary.size_text(model)}"
        if self._options.no_tree:
            return size
        ranked = sorted(model.importances.items(), key=lambda pair: -pair[1])
        rows = [[value_text(name), percent_text(part)] for name, part in ranked[:_COLUMNS_RANKED]]
        if rest := ranked[_COLUMNS_RANKED:]:
            rows.append([f"... {len(rest):,} more", percent_text(sum(part for _, part in rest))])
        return f"{aligned([['column', 'importance'], *rows])}\n\n{size}"


class RuleSet(OneTree):
    model = Rules
    task = "classification"
    way_out = "--recipe auto_regression, without --rules"

    def default_recipe(self, task: Task) -> Recipe:
        return Rules.default_recipe()

    def learner(self, recipe: Recipe, *, of_all_rows: bool = False) -> Learner:
        return Rules(recipe, max_rules=self._options.max_rules)

    def text(self, model: Any) -> str:
        n_clauses = sum(len(rule.clauses) for rule in model)
        size = f"Size: {count_text(len(model), 'rule')} and a default, {count_text(n_clauses, 'condition')}"
        return size if self._options.no_tree else f"{model.to_text(full=self._options.surrogates)}\n\n{size}"


def kind_of(options: argparse.Namespace) -> OneTree:
    kind = (ManyTrees if options.forest else RuleSet if options.rules else OneTree)(options)
    if options.max_rules and not options.rules:
        raise DataError("--max-rules needs --rules. To limit a tree, give --max-leaves.")
    for flag in ("trace", "numbers"):
        if kind.model is not Tree and getattr(options, flag):
            raise DataError(f"--{flag} is for a single tree.")
    return kind
