"""What is under test, and the recipes and data in which it is tried."""

import contextlib
import functools
import traceback
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from dtcore.builder.fit import fit
from dtcore.data import prepare
from dtcore.errors import DataError, DtcoreError
from dtcore.hooks.components import hooks_of, slot_of, text_of
from dtcore.hooks.traits import Trait, traits_of
from dtcore.recipes import LIST_SLOTS, Recipe
from dtcore.recipes.plain import plainest_recipe
from dtcore.testing.sample import Sample
from dtcore.tree import Tree


class Refused(Exception):
    """The subject turned an example down, as it may: it proves nothing."""


def fit_or_refuse(fitting: Callable[[], Tree]) -> Tree:
    """Data may be refused at the start, or for its missing values. Any other error is a fault."""
    try:
        return fitting()
    except DataError as error:
        hooks = {frame.name for frame in traceback.extract_tb(error.__traceback__)}
        if "dtcore_start" in hooks or "missing values" in str(error):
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

    @property
    def slot(self) -> str:
        return "recipe" if isinstance(self.item, Recipe) else slot_of(self.item)

    @property
    def name(self) -> str:
        return (self.item.name or "the recipe") if self.slot == "recipe" else text_of(self.item)

    @property
    def members(self) -> tuple[Any, ...]:
        return self.item.components if self.slot == "recipe" else (self.item,)

    def declares(self, trait: Trait) -> bool:
        return any(trait in traits_of(member) for member in self.members)

    def answers(self, *hooks: str) -> bool:
        return any(hook in hooks_of(member) for member in self.members for hook in hooks)

    @functools.cached_property
    def hosts(self) -> dict[bool, Recipe]:
        """The recipe that holds it, by whether the task is regression."""
        if self.slot == "recipe":
            hosts = [self.item]
        elif self.recipe:
            hosts = [self._placed_in(self.recipe)]
        else:
            hosts = [plainest_recipe(self.item, is_regression=self.declares(Trait.REGRESSION))]
            limits = (Trait.REGRESSION, Trait.CLASSIFICATION, Trait.TWO_CLASSES)
            if self.slot != "criterion" and not any(map(self.declares, limits)):
                hosts.append(plainest_recipe(self.item, is_regression=True))
        for host in hosts:
            host.check()
        return {host.is_regression: host for host in hosts}

    def _placed_in(self, recipe: Recipe) -> Recipe:
        if self.item in recipe.components:
            return recipe
        return recipe.add(self.item) if self.slot in LIST_SLOTS else recipe.replace(**{self.slot: self.item})

    @property
    def host(self) -> Recipe:
        return next(iter(self.hosts.values()))

    @functools.cached_property
    def extra(self) -> Mapping[str, Sequence[Any]]:
        """The values of each extra column. Unless they were given, a trial fit finds the names."""
        if self.given_extra is not None:
            return self.given_extra
        X = {name: [0.0, 1.0, 2.0, 3.0] for name in self.columns or ["x0"]}
        asked = _AnyExtra()
        dataset = attrs.evolve(prepare(X, [1, 1, 2, 2], task=self.host.task), extra=asked)
        # The laws will meet any fault again.
        with contextlib.suppress(DtcoreError), np.errstate(all="ignore"):
            fit(self.host, dataset, n_jobs=1)
        return dict.fromkeys(asked, (0, 1))

    def fit(self, sample: Sample, change: Callable[[Recipe], Recipe] | None = None, **options: Any) -> Tree:
        """The tree of the host recipe, or of what `change` makes of it."""
        host = self.hosts[sample.is_regression]
        return fit_or_refuse(lambda: sample.fit(change(host) if change else host, **options))
