"""Learn a tree from a table, and print it with its size and its errors."""

import argparse
from pathlib import Path

import attrs

from dtcore.cli import forms, recipes, summary, tables, values
from dtcore.cli.evaluation import Evaluation, cross_validate, own_target
from dtcore.cli.outputs import check_no_table, check_outputs
from dtcore.cli.terminal import say
from dtcore.comparing.problem import Problem
from dtcore.data import Dataset, Table
from dtcore.data.matching import NO_MATCH, Matcher
from dtcore.errors import DataError
from dtcore.export.wording import visible
from dtcore.files.options import SKIP
from dtcore.hooks.components import name_of
from dtcore.hooks.traits import Trait
from dtcore.recipes import Recipe, resolve_recipe
from dtcore.recipes.default import default_recipe
from dtcore.tree import Tree


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help=tables.DATA_HELP)
    add("--recipe", metavar="NAME", help=f"{recipes.RECIPE_HELP} (default: by the target)")
    add("--test", metavar="FILE", help="report on the rows of another table")
    add("--folds", type=values.whole_number(2), metavar="N", help="report on N-fold cross-validation")
    add("--validation", metavar="FILE", help="the rows that reduced_error prunes with")
    add("--save", metavar="MODEL", help="save the tree as JSON")
    add("--plot", action="append", default=[], metavar="FILE", help="also write .png, .svg, .html, .sql, ...")
    add("--trace", action="store_true", help="print each node's rival columns, like a worked exercise")
    add("--no-tree", action="store_true", help="print only the size and the errors")
    tables.add_column_arguments(parser, time=True)
    recipes.add_slot_arguments(parser)
    recipes.add_fit_arguments(parser, "threads")
    recipes.add_plugin_arguments(parser)
    tables.add_reader_arguments(parser)
    forms.add_arguments(parser)


def run(options: argparse.Namespace) -> None:
    _check_paths(options)
    if options.time and not options.folds:
        raise DataError(
            "--time says how --folds are cut, so give that too. To leave a column out, give --ignore."
        )
    recipes.load_plugins(options)
    base, recipe, problem = _read_problem(options)
    validation = _read_validation(problem, recipe, options) if options.validation else None
    test = _read_labelled(options.test, problem, options)[1] if options.test else None
    folds = problem.deal(options.folds, options.seed) if options.folds else None
    summary.say_recipe(recipe.to_dict() | {"name": recipe.name or f"{base.name}, changed"})

    tree = _learn(problem, recipe, options)
    try:
        _write_files(tree, options)  # first, or a pipe that closes early would lose them
    finally:
        _print_tree(tree, options)
    target = own_target(recipe, problem.dataset, options.seed)
    print(Evaluation.of(tree, target, problem.as_given, options.jobs).text("Training"))
    if validation is not None:
        print("\n" + Evaluation.of(tree, target, validation, options.jobs).text("Validation"))
    if test is not None:
        print("\n" + Evaluation.of(tree, target, test, options.jobs).text("Test", by_class=problem.classes))
    if folds is not None:
        print(flush=True)
        title = f"{options.folds}-fold {'forward validation' if options.time else 'cross-validation'}"
        print(
            cross_validate(problem, recipe, folds, tree, options.jobs).text(title, by_class=problem.classes)
        )


def _check_paths(options: argparse.Namespace) -> None:
    data = [options.data, options.test, options.validation]
    tables.check_standard_input(data)
    outputs = [("--save", options.save), *(("--plot", path) for path in options.plot)]
    recipe_file = options.recipe if Path(options.recipe or "").suffix else None
    check_outputs(outputs, [*data, recipe_file, *options.plugin])
    check_no_table("--save", options.save)
    for path in options.plot:
        forms.check(forms.form_of(path), path)
    printed = [] if options.no_tree else ["text"]
    forms.check_flags([*printed, *map(forms.form_of, options.plot)], options)


def _read_problem(options: argparse.Namespace) -> tuple[Recipe, Recipe, Problem]:
    """The recipe that was named or chosen, that recipe as the flags change it, and the table."""
    given, task = recipes.fit_options(options), None if options.recipe else recipes.task_of_flags(options)
    base = resolve_recipe(options.recipe) if options.recipe else default_recipe(task or "classification")
    recipe = recipes.adjusted(base, options)  # a bad one is refused before a large file is read
    training = tables.read_training(options.data, options, regression=recipe.task == "regression")
    if is_open := not (options.recipe or task):
        base = default_recipe(training.task)
        recipe = recipes.adjusted(base, options)
    if recipe.task == "classification":
        summary.check_target(training, by_default=options.recipe is None)
    given |= training.options | {"seed": options.seed}
    problem = Problem.of(training.table, training.target, recipe.task, **given)
    dataset = recipe.hooks.prepare(problem.dataset, options.seed)
    summary.say_summary(options.data, training, dataset)
    if is_open:
        summary.say_task(training)
    if not recipe.has(Trait.MISSING_BRANCH):
        summary.say_ticks(dataset)
    return base, recipe, problem


def _read_labelled(path: str, problem: Problem, options: argparse.Namespace) -> tuple[Table, Dataset]:
    """The table, and its rows that have a target. A class that is new to the tree counts too."""
    trained, aside = problem.dataset, ("all", *options.ignore, *options.extra)
    columns, names = trained.table.columns, list(trained.target_names or [trained.target.name])
    labels = [name for name in options.categorical if name not in aside]
    try:
        # What lies above one table says nothing of another, which would lose rows to the same --skip.
        own = {"skip": None, "categorical": labels, "weight": options.weight}
        table = tables.read_for_tree(path, options, columns, trained.target, names, **own)
    except DataError as error:
        if SKIP not in str(error):
            raise
        raise DataError(
            f"{error} Here --skip is for DATA alone, so delete such lines from this file."
        ) from None
    tables.say_unseen(path, table, columns)

    def present(*wanted: str | None) -> list[str]:
        return [name for name in wanted if name and Matcher(table.names).find(name) != NO_MATCH]

    try:
        return table, Problem.of(
            table, names[0] if len(names) == 1 else list(table.select(names).names),
"classification" if problem.classes else "regression",
            extra=present(*trained.extra), sample_weight=next(iter(present(options.weight)), None),
            categorical=names if problem.classes else None,
        ).as_given  # fmt: skip
    except DataError as error:
        raise DataError(f"{tables.shown(path)}: {error}") from None


def _read_validation(problem: Problem, recipe: Recipe, options: argparse.Namespace) -> Dataset:
    table, rows = _read_labelled(options.validation, problem, options)
    problem.options["validation"] = table, table.select(rows.target_names or rows.target.name)
    if "reduced_error" not in map(name_of, recipe.pruning):
        say("  To prune with these rows, give --pruning reduced_error.")
    return rows


def _learn(problem: Problem, recipe: Recipe, options: argparse.Namespace) -> Tree:
    tree = problem.fit(recipe.add("trace") if options.trace else recipe, n_jobs=options.jobs, progress=True)
    return attrs.evolve(tree, recipe=recipe.to_dict())


def _write_files(tree: Tree, options: argparse.Namespace) -> None:
    if options.save:
        tree.save(options.save)
        say(f"Saved {options.save}")
    for path in options.plot:
        forms.write(tree, forms.form_of(path), path, options)
        say(f"Wrote {path}")


def _print_tree(tree: Tree, options: argparse.Namespace) -> None:
    say("")
    if "trace" in tree.notes:
        print(tree.notes["trace"], end="\n\n")
    if not options.no_tree:
        print(tree.to_text(full=options.surrogates, numbers=options.numbers), end="\n\n")
    elif tree.why_one_leaf:
        print(visible(tree.why_one_leaf))
    print(f"Size: {summary.size_text(tree)}")
