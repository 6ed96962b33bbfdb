"""A rule set's fit: grow the tree, find and choose the rules, and count the rows that they cover."""

import functools
from typing import Any

import attrs
import numpy as np

from dtcore.arrays import Floats, Ints
from dtcore.builder.fit import UNSETTLED_WEIGHTS, fit
from dtcore.data import Dataset, Table
from dtcore.errors import DataError, RecipeError
from dtcore.hooks.components import name_of
from dtcore.hooks.traits import Trait, traits_of
from dtcore.models.rules.bits import as_sieves, passing
from dtcore.models.rules.candidates import Candidates, find_candidates
from dtcore.models.rules.prediction import Firing, labels_of
from dtcore.models.rules.rule import POINT, Clause, Rule, merged
from dtcore.models.rules.selection import Selection
from dtcore.models.rules.training import merge_alike, training_rows
from dtcore.recipes import Recipe
from dtcore.recipes.limits import LIMITS, with_limits
from dtcore.targets.weighting import ClassWeighting, weigh_classes
from dtcore.tree import Model, Tree

MAX_CERTAINTY = 1e9
"""No probability is below 1 / (the rows' weight + the classes), with a weight of at most this."""

MOST_TREES, ROWS_OF_ALL_TREES = 16, 16_000
"""A small table's tree hangs on a few rows, so more trees offer rules: as many as have this many rows together."""

COLUMN_SHARE = 0.3
"""Each node of the later trees tries this share of the columns, so that they differ."""

FOR_CLASSES = "A rule set predicts classes. For a number, fit a tree: tree.rules() lists its paths."


@functools.cache
def default_recipe() -> Recipe:
    """Two-way tests on one value each, which make the clauses that are easiest to read and to drop.

    It is pruned by evidence, not errors, so that a rare class keeps the tests that raise its chance.
    `significance` spares a large, noisy table the many small branches that give no rule.
    """
    return Recipe(
        name="rules",
        criterion="gain_ratio",
        numeric_split="threshold",
        categorical_split="one_vs_rest",
        missing="best_branch",
        stopping=["min_branch(2, share=0.1, cap=25)", "min_gain", "significance(0.4)"],
        pruning=["tuned(price=4)"],
        leaf="frequency",
        extras=["identifiers", "fair_columns"],
    )


def check_recipe(recipe: Recipe) -> None:
    recipe.check()
    if recipe.task == "regression":
        raise RecipeError(f"This recipe is for regression. {FOR_CLASSES}")
    for component in recipe.components:
        if Trait.CONSTRAINS_PREDICTIONS in traits_of(component):
            raise RecipeError(
                f"A rule set cannot keep what {name_of(component)} promises, since its rules drop tests and "
                "overlap. Leave that out, or fit a tree: tree.rules() lists its paths."
            )


def fit_rules(
    recipe: Recipe, max_rules: int | None, n_trees: int | None, dataset: Dataset, **options: Any
) -> dict[str, Any]:
    """The fields of a fitted `Rules`. The options are those of `Recipe.fit` that are not about the columns."""
    if not dataset.target.categories:
        raise DataError(f"The target {dataset.target.name!r} is numeric. {FOR_CLASSES}")
    if dataset.weights_are is None:  # a rule's price is in rows
        raise DataError(UNSETTLED_WEIGHTS)
    recipe = with_limits(recipe, **{name: options.pop(name, None) for name in LIMITS})
    tree = fit(recipe, dataset, **options)
    if tree.target != dataset.target:
        raise RecipeError(f"This recipe has a target of its own. {FOR_CLASSES}")
    others = [
        other for other in _other_trees(recipe, n_trees, dataset, options) if other.columns == tree.columns
    ]
    weighting = weigh_classes(dataset, options.get("class_weight"), options.get("costs"))
    kept = dataset.table.select([column.name for column in tree.columns])
    dataset = attrs.evolve(dataset, table=Table(tree.columns, kept.cells, len(dataset)))

    factors = np.ones(len(tree.classes)) if weighting.factors is None else weighting.factors
    rows = training_rows(tree, dataset, factors, options.get("seed", 0))
    candidates = find_candidates([tree, *others], rows._replace(weights=rows.weights * factors[rows.y]))
    if (fewer := merge_alike(rows, candidates.bits)) is not None:
        rows, candidates = (
            fewer,
            candidates._replace(bits=passing(as_sieves(candidates.clauses), fewer.cells)),
        )
    selection = Selection(candidates, rows, factors, max_rules)
    selection.run()
    classes, base = candidates.classes[selection.chosen], _as_points(selection.steered_base)
    points = np.maximum(_as_points(selection.strengths[selection.chosen]), 1 - base[classes])
    base = _without_costs(base, weighting)

    counts = np.bincount(dataset.y, dataset.weights, rows.n_classes).astype(np.float64)
    floor = 1 / (min(float(counts.sum()), MAX_CERTAINTY) + rows.n_classes)
    default = labels_of(base[None], floor, tree.costs).item()
    premises = [_premise(candidates, candidate) for candidate in selection.chosen.tolist()]
    tallies = _tallies(dataset, premises, classes, default).tolist()
    rates = (counts / counts.sum()).tolist()
    *rules, last = (
        Rule(premise, tree.target, label, own_points, support, correct, rates[label])
        for premise, label, own_points, (support, correct) in zip(
            [*premises, ()], [*classes.tolist(), default], [*points.tolist(), 0], tallies, strict=True
        )
    )
    rules.sort(key=lambda rule: (rule.class_index, -np.float32(rule.support)))
    inner = ~tree.structure.is_leaf
    return {field.name: getattr(tree, field.name) for field in attrs.fields(Model)} | {
        "rules": tuple(rules),
        "default": last,
        "base_points": tuple(base.tolist()),
        "floor": floor,
        "counts": tuple(counts.tolist()),
        "refuses_missing": bool(inner.any()) and not tree.structure.shares[1:].any(),
    }


def _other_trees(
    recipe: Recipe, n_trees: int | None, dataset: Dataset, options: dict[str, Any]
) -> list[Tree]:
    if n_trees is None:
        n_rows = len(dataset) if dataset.weights is None else max(len(dataset), round(dataset.weights.sum()))
        n_trees = min(MOST_TREES, ROWS_OF_ALL_TREES // n_rows)
    if n_trees < 2 or len(dataset.table.columns) < 2:
        return []
    varied, seed = _varied(recipe), int(options.get("seed", 0))
    shared = {name: value for name, value in options.items() if name not in ("seed", "progress")}
    return [fit(varied, dataset, seed=seed + at, **shared) for at in range(1, n_trees)]


def _varied(recipe: Recipe) -> Recipe:
    is_varied = any(name_of(one) == "random_columns" for one in recipe.components)
    return recipe if is_varied else recipe.add(f"random_columns({COLUMN_SHARE})")


def _as_points(log_odds: Floats) -> Ints:
    return np.rint(log_odds / POINT).astype(np.int64)


def _without_costs(base: Ints, weighting: ClassWeighting) -> Ints:
    """Costs moved the base as class weights do. They must not stay, or choosing a label would count them twice."""
    priors, factors, costs = weighting
    if costs is None or factors is None:
        return base
    priors = np.ones(len(base)) if priors is None else priors
    regrets = np.divide(factors, priors, out=np.ones(len(base)), where=factors > 0)
    base = base - _as_points(np.log(regrets))
    return base - base.max()  # type: ignore[no-any-return]


def _premise(candidates: Candidates, candidate: int) -> tuple[Clause, ...]:
    first, members = candidates.premises
    return merged(candidates.clauses[at] for at in members[first[candidate] : first[candidate + 1]].tolist())


def _tallies(dataset: Dataset, premises: list[tuple[Clause, ...]], classes: Ints, default: int) -> Floats:
    """[rule, (support, correct)] over all the rows, and last the same for the rows on which none fires."""
    firing, tallies = Firing(premises, len(dataset.table.columns)), np.zeros((len(premises) + 1, 2))
    for start in range(0, len(dataset), firing.block):
        rows = slice(start, start + firing.block)
        y = dataset.y[rows].astype(np.int64)
        weights = np.ones(len(y)) if dataset.weights is None else np.array(dataset.weights[rows])
        is_left = ~firing.tally(dataset.cells(rows), classes, y, weights, tallies)
        tallies[-1] += weights[is_left].sum(), weights[is_left & (y == default)].sum()
    tallies[:, 1] = tallies.min(axis=1)  # in case the two sums rounded apart
    return tallies
