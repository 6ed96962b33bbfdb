"""What is under test, and the recipes and data in which it is tried."""

import functools
import traceback
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Ints
from dtcore.builder.fit import fit
from dtcore.data import Column, prepare
from dtcore.errors import DataError, RecipeError
from dtcore.hooks.components import SLOT_HOOKS, hooks_of, slot_of, text_of
from dtcore.hooks.traits import Trait, traits_of
from dtcore.recipes import LIST_SLOTS, Recipe, list_recipes, resolve_recipe
from dtcore.recipes.plain import plainest_recipes
from dtcore.testing.sample import TARGETS, Sample
from dtcore.tree import Tree

_REFUSING = {"dtcore_prepare", "dtcore_target", "dtcore_start"}

_OF_SCORES = (Trait.CONCAVE, Trait.ADDITIVE, Trait.SCALE_FREE)

_TO_WRAP = {
    "dtcore_prepare": "identifiers",
    "dtcore_stop": "min_split(4)",
    "dtcore_charge": "fair_columns",
    "dtcore_accept": "min_gain",
    "dtcore_prune": "cost_complexity(alpha=0.01)",
    "dtcore_order": "max_leaves(4)",
}
"""The plainest recipe leaves these hooks unanswered, so their wrappers are given something to wrap."""


class Refused(Exception):
    """The subject turned an example down, as it may: it proves nothing."""


def fit_or_refuse(fitting: Callable[[], Tree]) -> Tree:
    """Data may be refused before any tree is grown, or for its missing values. Any other error is a fault."""
    try:
        return fitting()
    except (DataError, RecipeError) as error:
        hooks = {frame.name for frame in traceback.extract_tb(error.__traceback__)}
        if hooks & _REFUSING or "missing values" in str(error):
            raise Refused(str(error)) from error
        raise


class _AnyExtra(dict[str, Any]):
    """Makes up each extra column that is asked for."""

    def __contains__(self, name: object) -> bool:
        self.setdefault(str(name), np.array([0, 1, 1, 0]))
        return True


@attrs.frozen(eq=False)
class Subject:
    """A component, or a whole recipe."""

    item: Any
    recipe: Recipe | None = None
    """Supplies a component's companions, in place of the plainest ones."""
    given_extra: Mapping[str, Sequence[Any]] | None = None
    columns: Sequence[str] | None = None
    given_targets: Sequence[float] | None = None

    @property
    def slot(self) -> str:
        return "recipe" if isinstance(self.item, Recipe) else slot_of(self.item)

    @property
    def name(self) -> str:
        return (self.item.name or "the recipe") if self.slot == "recipe" else text_of(self.item)

    @property
    def members(self) -> tuple[Any, ...]:
        return self.item.components if self.slot == "recipe" else (self.item,)

    @functools.cached_property
    def roles(self) -> frozenset[str]:
        """The hooks that it answers or wraps, and their slots. It is held to the laws of each."""
        if self.slot == "recipe":
            return frozenset(["recipe", *["pruning"] * self.answers("dtcore_prune")])
        slots = SLOT_HOOKS | {"missing": ("dtcore_route_missing", "dtcore_score_missing")}
        return frozenset([*hooks_of(self.item), *(slot for slot, own in slots.items() if self.answers(*own))])

    def declares(self, trait: Trait) -> bool:
        """A wrapper of scores can only keep a property that its criterion has."""
        if trait in _OF_SCORES and "criterion" in self.roles and trait not in traits_of(self.host.criterion):
            return False
        return any(trait in traits_of(member) for member in self.members)

    def answers(self, *hooks: str) -> bool:
        """Whether it answers or wraps any of these."""
        return any(hook in hooks_of(member) for member in self.members for hook in hooks)

    @property
    def has_own_target(self) -> bool:
        """Whether it, or one of its companions, says what is to be predicted."""
        return "dtcore_target" in self.host.hooks.answered

    @property
    def redefines_y(self) -> bool:
        """Whether `y` may be only a part of what is predicted, or none of it."""
        return self.has_own_target or bool(self.extra)

    @functools.cached_property
    def hosts(self) -> dict[bool, Recipe]:
        """The recipe that holds it, by whether the task is regression."""
        if self.slot == "recipe":
            hosts = [self.item]
        elif self.recipe:
            hosts = [self._placed_in(self.recipe)]
        else:
            plain = self._plainest()
            hosts = [host for host in plain if self._accepts(host)] or self._published() or plain
        for host in hosts:
            host.check()
        return {host.is_regression: host for host in hosts}

    def _plainest(self) -> list[Recipe]:
        wrapped = [
            _TO_WRAP[hook] for hook, wraps in hooks_of(self.item).items() if wraps and hook in _TO_WRAP
        ]
        return [recipe.add(*wrapped) for recipe in plainest_recipes(self.item)]

    def _published(self) -> list[Recipe]:
        """For a component that needs companions: the first registered recipe that it accepts, if any.

        Those that already have such a component come first.
        """
        recipes = [resolve_recipe(listing.name) for listing in list_recipes()]
        recipes.sort(key=lambda recipe: type(self.item) not in map(type, recipe.components))
        hosts = (self.bare(self._placed_in(recipe)) for recipe in recipes)
        return next(([host] for host in hosts if self._accepts(host)), [])

    def _placed_in(self, recipe: Recipe) -> Recipe:
        if self.item in recipe.components:
            return recipe
        if self.slot not in LIST_SLOTS:
            return recipe.replace(**{self.slot: self.item})
        others = [one for one in getattr(recipe, self.slot) if type(one) is not type(self.item)]
        return recipe.replace(**{self.slot: [*others, self.item]})

    def _accepts(self, host: Recipe) -> bool:
        return not isinstance(self._try(host, self.given_targets or TARGETS, _AnyExtra()), RecipeError)

    def _try(self, host: Recipe, targets: Sequence[float], extra: _AnyExtra) -> Exception | None:
        """The error of a trial fit, if any. The laws will meet any fault again."""
        X = {name: [0.0, 1.0, 2.0, 3.0] for name in self.columns or ["x0"]}
        y = np.repeat(self.two_values(host, targets), 2)
        try:
            with np.errstate(all="ignore"):
                fit(host, attrs.evolve(prepare(X, y, task=host.task), extra=extra), n_jobs=1)
        except Exception as error:
            return error
        return None

    def two_values(self, host: Recipe, targets: Sequence[float] = ()) -> list[Any]:
        """Two values of `y` that this host takes."""
        return list(map(float, (targets or self.targets)[:2])) if host.is_regression else ["A", "B"]

    def as_target(self, kinds: Ints, n_kinds: int) -> tuple[Column, NDArray[Any]]:
        """A target, and its `y`, in which these kinds of row differ."""
        if self.host.is_regression:
            return Column("y", "numeric"), np.array(self.targets, np.float64)[kinds]
        return Column("y", "categorical", tuple(range(n_kinds)), True), kinds.astype(np.int32)

    def host_for(self, sample: Sample) -> Recipe:
        if sample.is_regression not in self.hosts:
            raise Refused(f"It is for {self.host.task}.")
        return self.hosts[sample.is_regression]

    @functools.cached_property
    def targets(self) -> Sequence[float]:
        """The values of a regression target. Unless they were given, they are 0 and 1 if it takes no others."""
        if self.given_targets or not self.host.is_regression:
            return self.given_targets or TARGETS
        taken = (own for own in (TARGETS, (0.0, 1.0)) if not self._try(self.host, own, _AnyExtra()))
        return next(taken, TARGETS)

    @property
    def host(self) -> Recipe:
        return next(iter(self.hosts.values()))

    @functools.cached_property
    def extra(self) -> Mapping[str, Sequence[Any]]:
        """The values of each extra column. Unless they were given, a trial fit finds the names."""
        if self.given_extra is not None:
            return self.given_extra
        self._try(self.host, self.targets, asked := _AnyExtra())
        return dict.fromkeys(asked, (0, 1))

    def bare(self, host: Recipe) -> Recipe:
        """The host without the rules, pruners and extras that are not under test and bring no target."""

        def is_needed(one: object) -> bool:
            return one is self.item or one == self.item or "dtcore_target" in hooks_of(one)

        return host.replace(**{slot: list(filter(is_needed, getattr(host, slot))) for slot in LIST_SLOTS})

    def fit(self, sample: Sample, change: Callable[[Recipe], Recipe] | None = None, **options: Any) -> Tree:
        """The tree of the host recipe, or of what `change` makes of it."""
        host = self.host_for(sample)
        return fit_or_refuse(lambda: sample.fit(change(host) if change else host, **options))
