"""A recipe: the components of one tree learner."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import attrs

from dtcore.errors import RecipeError, suggest
from dtcore.hooks.components import hooks_of, name_of, slot_of, text_of
from dtcore.hooks.traits import Trait, traits_of
from dtcore.recipes.limits import with_limits
from dtcore.recipes.registry import component, read_components

if TYPE_CHECKING:
    from dtcore.data.dataset import Task, WeightKind
    from dtcore.hooks.manager import Hooks
    from dtcore.tree.tree import Tree
    from dtcore.tuning import Tuning

SLOTS = (
    "criterion",
    "numeric_split",
    "categorical_split",
    "missing",
    "stopping",
    "pruning",
    "leaf",
    "extras",
)
LIST_SLOTS = ("stopping", "pruning", "extras")


def _check_slots(slots: Iterable[str]) -> None:
    for slot in slots:
        if slot not in SLOTS:
            raise RecipeError(f"A recipe has no slot {slot!r}. {suggest(slot, SLOTS)}")


@attrs.frozen(kw_only=True, repr=False)
class Recipe:
    """A frozen set of components. Each slot takes a component or its text."""

    criterion: Any = attrs.field(converter=component)
    numeric_split: Any = attrs.field(converter=component)
    categorical_split: Any = attrs.field(converter=component)
    missing: Any = attrs.field(converter=component)
    stopping: tuple[Any, ...] = attrs.field(default=(), converter=read_components)
    pruning: tuple[Any, ...] = attrs.field(default=(), converter=read_components)
    leaf: Any = attrs.field(converter=component)
    extras: tuple[Any, ...] = attrs.field(default=(), converter=read_components)
    name: str | None = attrs.field(default=None, eq=False)

    def __attrs_post_init__(self) -> None:
        for slot, member in self._members():
            own = slot_of(member)
            traits_of(member)  # refuses a misspelt one
            prunes = hooks_of(member).get("dtcore_prune") is False
            if own != slot and (slot != "extras" or prunes):
                raise RecipeError(f"{name_of(member)} belongs in {own}, not in {slot}.")

    def _members(self) -> Iterable[tuple[str, Any]]:
        for slot in SLOTS:
            held = getattr(self, slot)
            yield from ((slot, member) for member in (held if slot in LIST_SLOTS else [held]))

    @property
    def components(self) -> tuple[Any, ...]:
        """Every component, slot by slot."""
        return tuple(member for _, member in self._members())

    @property
    def is_regression(self) -> bool:
        """Whether it always predicts a number."""
        return self.task == "regression"

    @functools.cached_property
    def task(self) -> Task | None:
        """The criterion decides. If it serves both, any other component may; None leaves it to the target."""
        own = traits_of(self.criterion)
        if Trait.EITHER_TASK not in own:
            return "regression" if Trait.REGRESSION in own else "classification"
        if self.has(Trait.CLASSIFICATION):
            return "classification"
        return "regression" if self.has(Trait.REGRESSION) else None

    @functools.cached_property
    def hooks(self) -> Hooks:
        """The plugin manager that holds these components and no others."""
        from dtcore.hooks.manager import Hooks

        return Hooks(self.components)

    def replace(self, **slots: Any) -> Recipe:
        """A copy with other components in these slots. A list slot's whole list is replaced."""
        _check_slots(slots.keys() - {"name"})
        return attrs.evolve(self, **{"name": None, **slots}) if slots else self

    def add(self, *members: Any) -> Recipe:
        """A copy in which each component has joined its slot's list."""
        recipe = self
        for member in read_components(members):
            slot = slot_of(member)
            if slot not in LIST_SLOTS:
                raise RecipeError(
                    f"A recipe has one {slot}, so {name_of(member)} must replace it: {slot}=..."
                )
            recipe = recipe.replace(**{slot: (*getattr(recipe, slot), member)})
        return recipe

    def grid(self, **options: Iterable[Any]) -> dict[str, Recipe]:
        """A variant for every combination of each slot's options, by a name that spells it out."""
        _check_slots(options)
        for slot, choices in options.items():
            if not isinstance(choices, list | tuple) or not choices:
                raise RecipeError(f"grid() takes a list of options for {slot}; got {choices!r}.")
        variants = {}
        for chosen in itertools.product(*options.values()):
            variant = self.replace(**dict(zip(options, chosen, strict=True)))
            name = ", ".join(f"{slot}={variant._text(slot)}" for slot in options) or self.name or "recipe"
            variants[name] = variant.replace(name=name)
        return variants

    def check(self, n_classes: int | None = None) -> None:
        """Refuse a combination that has no meaning, with the reason. `fit` does this first."""
        if self._conflict:
            raise RecipeError(self._conflict)
        if n_classes is not None and n_classes > 2 and (limited := self._with_trait.get(Trait.TWO_CLASSES)):
            raise RecipeError(f"{limited} handles only two classes, and the target has {n_classes}.")

    def has(self, trait: Trait) -> bool:
        """Whether any component declares the trait."""
        return trait in self._with_trait

    @functools.cached_property
    def _with_trait(self) -> dict[Trait, str]:
        return {trait: name_of(member) for member in self.components[::-1] for trait in traits_of(member)}

    @functools.cached_property
    def _conflict(self) -> str | None:
        declares, criterion = self._with_trait, name_of(self.criterion)
        if Trait.TWO_BRANCHES in declares and Trait.MANY_BRANCHES in declares:
            limited, wide = declares[Trait.TWO_BRANCHES], declares[Trait.MANY_BRANCHES]
            return f"{limited} handles only tests with two branches, and {wide} makes more."
        task, other = Trait.CLASSIFICATION, Trait.REGRESSION
        if self.is_regression:
            task, other = other, task
        if other in declares:
            decider = f"the criterion {criterion}"
            if Trait.EITHER_TASK in declares:
                decider = declares[task]
            return f"{declares[other]} is for {other}, but {decider} is for {task}."
        return None

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        task: Task | None = None,
        feature_names: Any = None,
        categorical: Any = None,
        ordinal: Mapping[Any, Any] | None = None,
        ignore: Any = None,
        only: Any = None,
        extra: Any = None,
        sample_weight: Any = None,
        weights_are: WeightKind | None = None,
        groups: Any = None,
        class_weight: Any = None,
        costs: Any = None,
        validation: tuple[Any, Any] | None = None,
        max_depth: int | None = None,
        max_leaves: int | None = None,
        min_leaf: float | None = None,
        seed: int = 0,
        n_jobs: int | None = None,
        progress: bool = False,
        tuning: Tuning | None = None,
    ) -> Tree:
        """Learn a tree from a frame, 2-D array, list of rows or Table. `y` is values, or a column's name."""
        from dtcore.builder.fit import fit
        from dtcore.data import prepare
        from dtcore.data.sources import dask_client

        recipe = with_limits(self, max_depth=max_depth, max_leaves=max_leaves, min_leaf=min_leaf)
        recipe.check()
        if task and self.task not in (None, task):
            raise RecipeError(f"This recipe is for {self.task}, so it cannot take task={task!r}.")
        task = task or self.task
        kinds = {"feature_names": feature_names, "categorical": categorical, "ordinal": ordinal}
        weights = {"sample_weight": sample_weight, "weights_are": weights_are, "groups": groups}
        reading = {"task": task, "ignore": ignore, "only": only, "extra": extra, **kinds, **weights}
        options = {"class_weight": class_weight, "costs": costs, "validation": validation, "seed": seed}
        options |= {"progress": progress, "n_jobs": n_jobs, "tuning": tuning}
        if (client := dask_client(X)) is not None:
            from dtcore.cluster.frames import fit_frame

            return fit_frame(lambda _: recipe, client, X, y, **reading, **options)
        return fit(recipe, prepare(X, y, **reading), **options)

    def to_dict(self) -> dict[str, Any]:
        """The name and each slot's component text. `Recipe(**that)` gives the recipe back."""
        texts = {slot: list(text) if slot in LIST_SLOTS else text[0] for slot, text in self._texts.items()}
        return {"name": self.name, **texts}

    def to_toml(self) -> str:
        """The text of a recipe file."""
        import json

        entries = ((key, value) for key, value in self.to_dict().items() if value is not None)
        return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in entries)

    @functools.cached_property
    def _texts(self) -> dict[str, list[str]]:
        return {slot: [text_of(member) for own, member in self._members() if own == slot] for slot in SLOTS}

    def _text(self, slot: str) -> str:
        text = ", ".join(self._texts[slot])
        return f"[{text}]" if slot in LIST_SLOTS else text

    def __repr__(self) -> str:
        return f"Recipe({', '.join(f'{slot}={text!r}' for slot, text in self.to_dict().items() if text)})"

    def __str__(self) -> str:
        return ", ".join(f"{slot}={self._text(slot)}" for slot in SLOTS if slot != "extras" or self.extras)
