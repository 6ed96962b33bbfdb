"""Calls hooks through pluggy, and names the component that raised an error or gave a wrong answer."""

import traceback
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn, TypeVar

import pluggy

from dtcore.errors import DtcoreError, PluginError, RowsApartError
from dtcore.hooks import spec
from dtcore.hooks.components import HOOKS, hooks_of, text_of
from dtcore.hooks.markers import PROJECT

Answer = TypeVar("Answer")
Arguments = dict[str, Any]

_FAULTS = (ValueError, TypeError, IndexError, OverflowError, AttributeError)
"""What a check raises on a wrong answer."""

_REFUSING = ("dtcore_prepare", "dtcore_target", "dtcore_start")
"""Refusing the data is a purpose of these hooks, so their errors speak for themselves."""


class Dispatcher:
    """A pluggy manager that holds some components and no others."""

    def __init__(
        self, components: Sequence[object], plugins: Sequence[object], helpers: Sequence[object] = ()
    ) -> None:
        """`plugins` answer for the components, one each. The engine's own `helpers` are registered after them."""
        self.components = list(components)
        self._plugins, self._manager = list(plugins), pluggy.PluginManager(PROJECT)
        self._manager.add_hookspecs(spec)
        for position, plugin in enumerate((*plugins, *helpers)):
            self._manager.register(plugin, str(position))
        self._callers: dict[Any, pluggy.HookCaller] = {
            hook: getattr(self._manager.hook, hook) for hook in HOOKS
        }
        self.answered = frozenset(hook for hook in HOOKS if self._callers[hook].get_hookimpls())

    def implementing(self, hook: str) -> list[object]:
        return [one for one in self.components if hook in hooks_of(one)]

    def answering(self, hook: str) -> list[object]:
        """Those that do more than wrap it."""
        return [one for one in self.components if hooks_of(one).get(hook) is False]

    def only(self, hook: str, component: object, *, wrapped: bool) -> Any:
        """A key for `call` and `ask` that leaves out the other components' answers, and perhaps their wrappers."""
        position = self.components.index(component)
        if (key := (hook, position, wrapped)) not in self._callers:
            others = self.answering(hook) if wrapped else self.implementing(hook)
            self._callers[key] = self._without(
                hook, (one for one in others if one is not self.components[position])
            )
        return key

    def call(self, key: Any, arguments: Arguments) -> Any:
        """The result of a hook, or of a key from `only`."""
        try:
            return self._callers[key](**arguments)
        except Exception as error:
            self._raise_named(self._callers[key].name, error)

    def ask(self, key: Any, arguments: Arguments, check: Callable[..., Answer], *expected: Any) -> Answer:
        """What `check(result, *expected)` makes of the result. If it raises, the error names the culprit."""
        try:
            answer = self._callers[key](**arguments)
        except Exception as error:
            self._raise_named(self._callers[key].name, error)
        try:
            return check(answer, *expected)
        except _FAULTS as fault:
            if not isinstance(key, str):
                hook, position, _ = key
                wrappers = [one for one in self.implementing(hook) if hooks_of(one)[hook]]
                raise _wrong_answer([self.components[position], *wrappers], hook, fault) from None
            raise self._find_culprit(key, lambda again: check(again, *expected), arguments, fault) from None

    def blame(self, hook: str, fault: object) -> PluginError:
        """The error for a wrong answer that could have come from any of a hook's components."""
        return _wrong_answer(self.implementing(hook), hook, fault)

    def _without(self, hook: str, left_out: Iterable[object]) -> pluggy.HookCaller:
        return self._manager.subset_hook_caller(
            hook, [self._plugins[self.components.index(one)] for one in left_out]
        )

    def _raise_named(self, hook: str, error: Exception) -> NoReturn:
        speaks_for_itself = isinstance(error, DtcoreError) and not isinstance(error, RowsApartError)
        if isinstance(error, PluginError | MemoryError) or (speaks_for_itself and hook in _REFUSING):
            raise error
        selves = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__)]
        suspects = [one for own in selves for one in self.components if one is own] or self.implementing(hook)
        if not suspects:  # the engine's own default failed
            raise error
        where = f"{text_of(suspects[-1])}.{hook}"
        if not isinstance(error, DtcoreError):
            raise PluginError(f"{where} raised {type(error).__name__}: {error}") from error
        error.args = (f"{error} (in {where})",)
        raise error

    def _find_culprit(
        self, hook: str, check: Callable[[Any], object], arguments: Arguments, fault: Exception
    ) -> PluginError:
        """Ask again, adding one component at a time, so that right answers cost nothing to attribute."""
        called = dict.fromkeys(id(impl.plugin) for impl in self._callers[hook].get_hookimpls())
        component_of = dict(zip(map(id, self._plugins), self.components, strict=True))
        waiting = [component_of[plugin] for plugin in called if plugin in component_of]
        while waiting:
            added = waiting.pop(0)
            try:
                if (answer := self._without(hook, waiting)(**arguments)) is not None or not waiting:
                    check(answer)
            except _FAULTS as own:
                return _wrong_answer([added], hook, own)
        return self.blame(hook, fault)


def _wrong_answer(suspects: list[object], hook: str, fault: object) -> PluginError:
    where = (
        " or ".join(f"{text_of(suspect)}.{hook}" for suspect in suspects) or f"The target's answer to {hook}"
    )
    return PluginError(f"{where} gave a wrong answer: {str(fault).rstrip('.')}.")
