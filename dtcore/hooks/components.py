"""What makes an attrs class a component: its name, parameters, hooks and slot."""

import functools
import inspect
import keyword
import re
from collections.abc import Mapping
from typing import Any, Self

import attrs
import numpy as np

from dtcore.errors import DtcoreError, PluginError, RecipeError, suggest
from dtcore.hooks import spec
from dtcore.hooks.markers import PROJECT

HOOKS = {
    name: tuple(inspect.signature(hook).parameters)
    for name, hook in vars(spec).items()
    if name.startswith("dtcore_")
}
"""Each hook's arguments."""

FIRST_ANSWER = frozenset(
    hook for hook in HOOKS if getattr(getattr(spec, hook), f"{PROJECT}_spec")["firstresult"]
)

SLOT_HOOKS = {
    "criterion": ("dtcore_score",),
    "numeric_split": ("dtcore_threshold",),
    "categorical_split": ("dtcore_group",),
    "missing": ("dtcore_route_missing",),
    "pruning": ("dtcore_prune",),
    "leaf": ("dtcore_leaf",),
    "stopping": ("dtcore_stop", "dtcore_columns", "dtcore_least_weight", "dtcore_allow", "dtcore_accept"),
}
"""A component belongs to the first slot one of whose hooks it answers."""


class Component:
    """An optional base for a frozen attrs class, which adds `replace` and prints it as component text."""

    __slots__ = ()

    def replace(self, **parameters: Any) -> Self:
        """A copy with other parameters."""
        return configure(self, **parameters)  # type: ignore[no-any-return]

    def __str__(self) -> str:
        return text_of(self)


def class_of(component: object) -> type:
    return component if isinstance(component, type) else type(component)


@functools.cache
def _hooks_of_class(cls: type) -> dict[str, bool]:
    found: dict[str, bool] = {}
    for name, method in inspect.getmembers(cls, inspect.isfunction):
        options = getattr(method, f"{PROJECT}_impl", None)
        if options is None and not name.startswith("dtcore_"):
            continue
        hook = (options or {}).get("specname") or name
        where = f"{name_of(cls)}.{name}"
        if hook not in HOOKS and options and options["optionalhook"]:
            continue  # for a later dtcore, or another host
        if hook not in HOOKS:
            raise PluginError(f"{where} is not a hook. {suggest(hook, HOOKS)}")
        if options is None:
            raise PluginError(f"{where} would never be called: mark it with @dtcore.hookimpl.")
        for argument in inspect.signature(method).parameters.values():
            if argument.name != "self" and argument.name not in HOOKS[hook]:
                raise PluginError(
                    f"{where} asks for {argument.name!r}. {suggest(argument.name, HOOKS[hook])}"
                )
            # pluggy's versions disagree on whether such an argument is passed.
            if argument.default is not argument.empty or argument.kind is argument.KEYWORD_ONLY:
                raise PluginError(f"{where}: {argument.name!r} must be a plain argument with no default.")
        found[hook] = found.get(hook, True) and bool(options["wrapper"] or options["hookwrapper"])
    if not found:
        raise RecipeError(
            f"{cls.__name__!r} is not a component. Use a name, a function under @dtcore.criterion or "
            "@dtcore.impurity, or an attrs class with @dtcore.hookimpl methods."
        )
    return found


def hooks_of(component: object) -> dict[str, bool]:
    """The hooks that it implements, and whether it only wraps each. A misspelt hook is an error."""
    if inspect.isfunction(component):
        raise RecipeError(
            f"{component.__name__!r} is not a component. Put it under @dtcore.criterion or @dtcore.impurity."
        )
    return _hooks_of_class(class_of(component))


def slot_of(component: object) -> str:
    """Its class's `slot` attribute, or else the slot whose hooks it answers."""
    hooks = hooks_of(component)
    answered = (slot for slot, own in SLOT_HOOKS.items() if any(hooks.get(hook) is False for hook in own))
    declared = getattr(class_of(component), "slot", None)
    if isinstance(declared, str) and declared not in (slots := [*SLOT_HOOKS, "extras"]):
        raise PluginError(f"{name_of(component)} names the slot {declared!r}. {suggest(declared, slots)}")
    return declared if isinstance(declared, str) else next(answered, "extras")


def name_of(component: object) -> str:
    """Its class's own `name` attribute, or else the class's name in snake case."""
    cls = class_of(component)
    declared = vars(cls).get("name")
    if isinstance(declared, str):
        return declared
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", cls.__name__).lower()


def check_name(name: str) -> str:
    """Refuse a name that component text could not spell."""
    if not (isinstance(name, str) and name.isidentifier()) or keyword.iskeyword(name):
        raise PluginError(f"{name!r} cannot name a component. Give it a name like a variable's, as name=....")
    return name


def fields_of(component: object) -> list["attrs.Attribute[Any]"]:
    """The attrs fields that are its parameters."""
    cls = class_of(component)
    return [field for field in attrs.fields(cls) if field.init] if attrs.has(cls) else []


def default_of(field: "attrs.Attribute[Any]") -> Any:
    """A parameter's default; `attrs.NOTHING` if it has none, or none that holds for every instance."""
    default: Any = field.default
    if isinstance(default, attrs.Factory):  # type: ignore[arg-type]
        return attrs.NOTHING if default.takes_self else default.factory()
    return default


def parameters_of(component: object) -> dict[str, Any]:
    """The values of an instance's parameters."""
    return {field.alias: getattr(component, field.name) for field in fields_of(component)}


def configure(component: Any, /, *arguments: Any, **parameters: Any) -> Any:
    """An instance of a class, or a copy of an instance, with these parameters."""
    name, known = name_of(component), [field.alias for field in fields_of(component)]
    if len(arguments) > len(known):
        raise RecipeError(f"{name} was given too many parameters. It has: {', '.join(known) or 'none'}.")
    given = dict(zip(known, arguments, strict=False))
    for key in parameters:
        if key not in known:
            raise RecipeError(f"{name} has no parameter {key!r}. {suggest(key, known)}")
        if key in given:
            raise RecipeError(f"{name} was given {key!r} twice.")
    given |= parameters
    try:
        if isinstance(component, type):
            return component(**given)
        return attrs.evolve(component, **given) if given else component
    except DtcoreError:
        raise
    except Exception as error:  # a converter or validator may fail in any way on a strange value
        raise RecipeError(f"{name}: {error.args[0] if error.args else repr(error)}") from error


def text_of(component: object) -> str:
    """The text that names it, with each parameter that is not at its default."""
    changed = [
        f"{field.alias}={text}"
        for field in fields_of(component)
        if (value := getattr(component, field.name)) is not field.default
        and (text := text_of_value(value)) != text_of_value(default_of(field))
    ]
    return name_of(component) + (f"({', '.join(changed)})" if changed else "")


def text_of_value(value: Any) -> str:
    """A parameter's value, as component text spells it."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(text_of_value, value))}]"
    if isinstance(value, Mapping):
        return (
            f"{{{', '.join(f'{text_of_value(key)}: {text_of_value(item)}' for key, item in value.items())}}}"
        )
    return text_of(value) if has_hooks(type(value)) else repr(value)


def has_hooks(cls: type) -> bool:
    """Whether a class is meant as a component, even if a hook is misspelt."""
    methods = (
        pair for base in cls.__mro__[:-1] for pair in vars(base).items() if inspect.isfunction(pair[1])
    )
    return any(name.startswith("dtcore_") or hasattr(method, f"{PROJECT}_impl") for name, method in methods)
