"""Learn a tree, a forest or a rule set from a table, and print it with its size and its errors."""

import argparse
from pathlib import Path
from typing import Any

import attrs

from dtcore.cli import forms, kinds, recipes, summary, tables, values
from dtcore.cli.evaluation import Judge, cross_validate
from dtcore.cli.labelled import read_labelled
from dtcore.cli.outputs import check_no_table, check_outputs
from dtcore.cli.terminal import say
from dtcore.comparing.learners import own_target
from dtcore.comparing.problem import Problem
from dtcore.data import Dataset, Folds
from dtcore.errors import DataError, ExportError
from dtcore.hooks.components import name_of
from dtcore.hooks.traits import Trait
from dtcore.kernels.uncompiled import uncompiled_if_few
from dtcore.recipes import Recipe, resolve_recipe
from dtcore.tree import Tree


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help=tables.DATA_HELP)
    add("--recipe", metavar="NAME", help=f"{recipes.RECIPE_HELP} (default: by the target)")
    add("--test", metavar="FILE", help="report on the rows of another table")
    add("--folds", type=values.whole_number(2), metavar="N", help="report on N-fold cross-validation")
    add("--validation", metavar="FILE", help="the rows that reduced_error prunes with")
    add("--save", metavar="MODEL", help="save the model as JSON")
    add("--plot", action="append", default=[], metavar="FILE", help="also write .png, .svg, .html, .sql, ...")
    add("--trace", action="store_true", help="print each node's rival columns, like a worked exercise")
    add("--no-tree", action="store_true", help="print only the size and the errors")
    kinds.add_arguments(parser)
    add = parser.add_argument_group("on a cluster (DATA may be a folder, or 'parts/*.parquet')").add_argument
    add("--scheduler", metavar="ADDRESS", help="use the Dask cluster that has this scheduler")
    add("--memory", metavar="SIZE", help="start a cluster on this machine with so much memory, such as 4GB")
    tables.add_column_arguments(parser, time=True)
    recipes.add_slot_arguments(parser)
    recipes.add_fit_arguments(parser, "threads")
    recipes.add_plugin_arguments(parser)
    tables.add_reader_arguments(parser)
    forms.add_arguments(parser)


def run(options: argparse.Namespace) -> None:
    kind = kinds.kind_of(options)
    _check_paths(kind, options)
    if options.time and not options.folds:
        raise DataError(
            "--time says how --folds are cut, so give that too. To leave a column out, give --ignore."
        )
    recipes.load_plugins(options)
    if options.scheduler or options.memory:
        _learn_on_cluster(kind, options)
        return
    base, recipe, problem = _read_problem(kind, options)
    validation = _read_validation(problem, recipe, options) if options.validation else None
    test = read_labelled(options.test, problem, options)[1] if options.test else None
    folds = problem.deal(options.folds, options.seed) if options.folds else None
    summary.say_recipe(recipe.to_dict() | {"name": recipe.name or f"{base.name}, changed"})
    n_trees = (1 + (options.folds or 0)) * (options.forest or 1)
    n_rows = n_trees * (len(problem.dataset) + len(validation or ())) + len(test or ())
    with uncompiled_if_few(n_rows * len(problem.dataset.table.columns)):
        _learn(kind, recipe, problem, options, validation=validation, test=test, folds=folds)


def _learn(
    kind: kinds.OneTree,
    recipe: Recipe,
    problem: Problem,
    options: argparse.Namespace,
    *,
    validation: Dataset | None,
    test: Dataset | None,
    folds: Folds | None,
) -> None:
    model = problem.fit(kind.learner(recipe, of_all_rows=True), n_jobs=options.jobs, progress=True)
    model = attrs.evolve(model, recipe=recipe.to_dict()) if options.trace else model
    _present(kind, model, options)
    judge = Judge(model, problem.dataset, own_target(recipe, problem.dataset, options.seed), options.jobs)
    print(judge.on(problem.as_given).text("Training"))
    if out_of_bag := judge.out_of_bag(problem.as_given):
        print("\n" + out_of_bag.text("Out-of-bag"))
    if validation is not None:
        print("\n" + judge.on(validation).text("Validation"))
    if test is not None:
        print("\n" + judge.on(test).text("Test", by_class=problem.classes))
    if folds is not None:
        print(flush=True)
        title = f"{options.folds}-fold {'forward validation' if options.time else 'cross-validation'}"
        pooled = cross_validate(problem, kind.learner(recipe), recipe, folds, model, options.jobs)
        print(pooled.text(title, by_class=problem.classes))


def _learn_on_cluster(kind: kinds.OneTree, options: argparse.Namespace) -> None:
    from dtcore.cli.cluster import connected

    with connected(options) as cluster:
        tree = cluster.fit()
        _present(kind, tree, options)
        print(cluster.evaluate(tree, options.data).text("Training"))
        if options.test:
            print("\n" + cluster.evaluate(tree, options.test).text("Test", by_class=tree.classes))


def _present(kind: kinds.OneTree, model: Any, options: argparse.Namespace) -> None:
    try:
        _write_files(model, options)  # first, or a pipe that closes early would lose them
    finally:
        say("")
        print(kind.text(model))


def _check_paths(kind: kinds.OneTree, options: argparse.Namespace) -> None:
    data = [options.data, options.test, options.validation]
    tables.check_standard_input(data)
    outputs = [("--save", options.save), *(("--plot", path) for path in options.plot)]
    recipe_file = options.recipe if Path(options.recipe or "").suffix else None
    check_outputs(outputs, [*data, recipe_file, *options.plugin])
    check_no_table("--save", options.save)
    for path in options.plot:
        forms.check(form := forms.form_of(path), path)
        if kind.model is not Tree and not hasattr(kind.model, f"to_{form}"):
            raise ExportError(f"--plot {path}: only a single tree can be written as {form}.")
    printed = [] if options.no_tree else ["text"]
    forms.check_flags([*printed, *map(forms.form_of, options.plot)], options)


def _read_problem(kind: kinds.OneTree, options: argparse.Namespace) -> tuple[Recipe, Recipe, Problem]:
    """The recipe that was named or chosen, that recipe as the flags change it, and the table."""
    given, task = (
        recipes.fit_options(options),
        None if options.recipe else kind.task or recipes.task_of_flags(options),
    )
    base = resolve_recipe(options.recipe) if options.recipe else kind.default_recipe(task or "classification")
    recipe = recipes.adjusted(base, options)  # a bad one is refused before a large file is read
    kind.learner(recipe)  # and so is one that this kind of model cannot use
    training = tables.read_training(options.data, options, regression=recipe.task == "regression")
    if is_open := not (options.recipe or task):
        base = kind.default_recipe(training.task)
        recipe = recipes.adjusted(base, options)
    if recipe.task == "classification":
        summary.check_target(training, by_default=options.recipe is None, way_out=kind.way_out)
    given |= training.options | {"seed": options.seed}
    problem = Problem.of(training.table, training.target, recipe.task, **given)
    dataset = recipe.hooks.prepare(problem.dataset, options.seed)
    summary.say_summary(options.data, training, dataset)
    if is_open:
        summary.say_task(training, *kind.task_flags)
    if not recipe.has(Trait.MISSING_BRANCH):
        summary.say_ticks(dataset)
    return base, recipe, problem


def _read_validation(problem: Problem, recipe: Recipe, options: argparse.Namespace) -> Dataset:
    table, rows = read_labelled(options.validation, problem, options)
    problem.options["validation"] = table, table.select(rows.target_names or rows.target.name)
    if "reduced_error" not in map(name_of, recipe.pruning):
        say("  To prune with these rows, give --pruning reduced_error.")
    return rows


def _write_files(model: Any, options: argparse.Namespace) -> None:
    if options.save:
        model.save(options.save)
        say(f"Saved {options.save}")
    for path in options.plot:
        forms.write(model, forms.form_of(path), path, options)
        say(f"Wrote {path}")
