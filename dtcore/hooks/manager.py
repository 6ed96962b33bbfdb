"""A recipe's own plugin manager, with a typed and checked method for each hook."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import numpy as np
import pluggy

from dtcore.arrays import Bools, Floats, Ints
from dtcore.errors import DtcoreError, PluginError
from dtcore.hooks import answers, spec
from dtcore.hooks.components import HOOKS, hooks_of, text_of
from dtcore.hooks.defaults import Defaults
from dtcore.hooks.markers import PROJECT
from dtcore.hooks.traits import Trait, traits_of

if TYPE_CHECKING:
    from dtcore.builder.context import Context
    from dtcore.hooks.candidates import Candidates, CutChoice, Cuts, Values
    from dtcore.hooks.nodes import Nodes, Rows
    from dtcore.hooks.splits import Rivals, Routing, Splits
    from dtcore.tree.structure import Structure
    from dtcore.tree.tree import Tree

Answer = TypeVar("Answer")
Call = Callable[[dict[str, Any]], Any]

_FAULTS = (ValueError, TypeError, IndexError, OverflowError, AttributeError)
"""What a check raises on a wrong answer."""


class Hooks:
    """Calls the hooks of some components. An error or a wrong answer names the component and the hook."""

    def __init__(self, components: Sequence[object]) -> None:
        self._manager = pluggy.PluginManager(PROJECT)
        self._manager.add_hookspecs(spec)
        self._components: list[object] = []
        for component in (Defaults(), *components):
            if component not in self._components:
                self._manager.register(component, str(len(self._components)))
                self._components.append(component)
        self._callers = {hook: getattr(self._manager.hook, hook) for hook in HOOKS}
        self.answered = frozenset(hook for hook, caller in self._callers.items() if caller.get_hookimpls())
        self._calls = {hook: _quickest(caller) for hook, caller in self._callers.items()}
        self._pruners: dict[int, Any] = {}
        self.concave = self._all_declare(Trait.CONCAVE, "dtcore_score", "dtcore_choose_cut")
        """Whether everything that scores or chooses cuts declares the trait."""
        self.concave_with_missing = self.concave and self._all_declare(Trait.CONCAVE, "dtcore_score_missing")
        self.sweeps = self._all_declare(Trait.SWEEPS, "dtcore_score", "dtcore_allow")
        self.sweeps_with_missing = self.sweeps and self._all_declare(Trait.SWEEPS, "dtcore_score_missing")

    def _all_declare(self, trait: Trait, *hooks: str) -> bool:
        involved = (one for one in self._components if not hooks_of(one).keys().isdisjoint(hooks))
        return all(trait in traits_of(component) for component in involved)

    def notify(self, hook: str, **arguments: Any) -> None:
        if hook in self.answered:
            self._call(hook, self._calls[hook], arguments)

    def ask_alone(self, component: object, hook: str, arguments: dict[str, Any]) -> Any:
        """One component's own answer, or None."""
        answer = self._call(hook, self._without(hook, lambda other: other != component), arguments)
        return next(iter(answer), None) if isinstance(answer, list) else answer

    def gap(self) -> float:
        return self._ask("dtcore_gap", answers.gap, {})

    def stop(self, nodes: Nodes, context: Context) -> Bools | None:
        arguments = {"nodes": nodes, "context": context}
        return self._combine("dtcore_stop", np.logical_or, answers.mask, (len(nodes),), arguments)

    def statistics(self, rows: Rows, context: Context) -> Floats | None:
        def check(answer: Any) -> Floats | None:
            return None if answer is None else answers.statistics(answer, len(rows))

        return self._ask("dtcore_statistics", check, {"rows": rows, "context": context})

    def scale(self, nodes: Nodes, context: Context) -> Floats:
        arguments = {"nodes": nodes, "context": context}
        return self._ask("dtcore_scale", answers.finite, arguments, (len(nodes),))

    def columns(self, nodes: Nodes, context: Context) -> Bools | None:
        arguments, shape = {"nodes": nodes, "context": context}, (len(nodes), len(context.columns))
        return self._combine("dtcore_columns", np.logical_and, answers.mask, shape, arguments)

    def least_weight(self, nodes: Nodes, context: Context) -> Floats | None:
        arguments, shape = {"nodes": nodes, "context": context}, (len(nodes), len(context.columns))
        return self._combine("dtcore_least_weight", np.maximum, answers.finite, shape, arguments)

    def group(self, values: Values, context: Context) -> Ints:
        return self._ask("dtcore_group", answers.grouping, {"values": values, "context": context}, values)

    def allow(self, candidates: Candidates, context: Context) -> Bools | None:
        arguments = {"candidates": candidates, "context": context}
        return self._combine("dtcore_allow", np.logical_and, answers.mask, (len(candidates),), arguments)

    def score(self, candidates: Candidates, context: Context, with_missing: bool = False) -> Floats:
        hook = "dtcore_score_missing" if with_missing else "dtcore_score"
        arguments = {"candidates": candidates, "context": context}
        return self._ask(hook, answers.scores, arguments, (len(candidates),))

    def choose_cut(self, cuts: Cuts, context: Context) -> CutChoice:
        return self._ask("dtcore_choose_cut", answers.cut_choice, {"cuts": cuts, "context": context}, cuts)

    def choose_column(self, rivals: Rivals, context: Context) -> Splits | None:
        arguments = {"rivals": rivals, "context": context}
        return self._ask("dtcore_choose_column", answers.winners, arguments, rivals)

    def accept(self, splits: Splits, context: Context) -> Bools | None:
        arguments = {"splits": splits, "context": context}
        return self._combine("dtcore_accept", np.logical_and, answers.mask, (len(splits),), arguments)

    def route_missing(self, splits: Splits, context: Context) -> Routing:
        arguments = {"splits": splits, "context": context}
        return self._ask("dtcore_route_missing", answers.routing, arguments, splits)

    def threshold(self, low: Floats, high: Floats, values: Floats, context: Context) -> Floats:
        arguments = {"low": low, "high": high, "values": values, "context": context}
        return self._ask("dtcore_threshold", answers.thresholds, arguments, low, high)

    def leaf(self, structure: Structure, counts: Floats, context: Context) -> Floats:
        arguments = {"structure": structure, "counts": counts, "context": context}
        return self._ask("dtcore_leaf", answers.predictions, arguments, counts.shape, context.is_regression)

    def prune(self, pruner: object, tree: Tree, context: Context) -> Tree:
        """Run one pruner, inside any wrappers."""

        def is_other(other: object) -> bool:
            return other != pruner and hooks_of(other).get("dtcore_prune") is False

        if id(pruner) not in self._pruners:
            self._pruners[id(pruner)] = self._without("dtcore_prune", is_other)
        arguments = {"tree": tree, "context": context}
        pruned = self._call("dtcore_prune", self._pruners[id(pruner)], arguments)
        try:
            return answers.pruned(pruned, tree)
        except _FAULTS as fault:
            suspects = [one for one in self._with("dtcore_prune") if not is_other(one)]
            raise _wrong_answer(suspects, "dtcore_prune", fault) from None

    def blame(self, hook: str, fault: object) -> PluginError:
        """The error for a wrong answer that could have come from any of a hook's components."""
        return _wrong_answer(self._with(hook), hook, fault)

    def _combine(
        self,
        hook: str,
        join: Any,
        check: Callable[..., Answer],
        shape: tuple[int, ...],
        arguments: dict[str, Any],
    ) -> Answer | None:
        if hook not in self.answered:
            return None
        return self._ask(hook, _joined, arguments, join, check, shape)  # type: ignore[no-any-return]

    def _ask(
        self, hook: str, check: Callable[..., Answer], arguments: dict[str, Any], *expected: Any
    ) -> Answer:
        try:
            answer = self._calls[hook](arguments)
        except Exception as error:
            self._raise_named(hook, error)
        try:
            return check(answer, *expected)
        except _FAULTS as fault:
            raise self._find_culprit(hook, lambda again: check(again, *expected), arguments, fault) from None

    def _call(self, hook: str, call: Call, arguments: dict[str, Any]) -> Any:
        try:
            return call(arguments)
        except Exception as error:
            self._raise_named(hook, error)

    def _raise_named(self, hook: str, error: Exception) -> NoReturn:
        # A refusal is the purpose of dtcore_start, so it speaks for itself.
        if isinstance(error, PluginError | MemoryError) or (
            isinstance(error, DtcoreError) and hook == "dtcore_start"
        ):
            raise error
        selves = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__)]
        running = [one for own in selves for one in self._components if one is own]
        where = f"{text_of((running or self._with(hook))[-1])}.{hook}"
        if not isinstance(error, DtcoreError):
            raise PluginError(f"{where} raised {type(error).__name__}: {error}") from error
        error.args = (f"{error} (in {where})",)
        raise error

    def _with(self, hook: str) -> list[object]:
        return [one for one in self._components[1:] if hook in hooks_of(one)]

    def _find_culprit(
        self, hook: str, check: Callable[[Any], object], arguments: dict[str, Any], fault: Exception
    ) -> PluginError:
        """Ask again, adding one component at a time, so that right answers cost nothing to attribute."""
        included = self._components[:1]
        for impl in self._callers[hook].get_hookimpls():
            included.append(impl.plugin)
            try:
                check(self._call(hook, self._without(hook, lambda other: other not in included), arguments))
            except _FAULTS as own:
                return _wrong_answer([impl.plugin], hook, own)
        return self.blame(hook, fault)

    def _without(self, hook: str, left_out: Callable[[object], bool]) -> Call:
        caller = pluggy.PluginManager(PROJECT)
        caller.add_hookspecs(spec)
        for position, component in enumerate(self._components):
            if hook in hooks_of(component) and not left_out(component):
                caller.register(component, str(position))
        return _quickest(getattr(caller.hook, hook))


def _quickest(caller: pluggy.HookCaller) -> Call:
    """Where nothing wraps, call the implementations in pluggy's order. Its general loop is a fifth of a small fit."""
    impls = caller.get_hookimpls()[::-1]
    if any(impl.wrapper or impl.hookwrapper for impl in impls):
        return lambda arguments: caller(**arguments)
    functions = [(impl.function, impl.argnames) for impl in impls]
    first_only = caller.spec is not None and caller.spec.opts["firstresult"]

    def call(arguments: dict[str, Any]) -> Any:
        results = []
        for function, names in functions:
            if (result := function(*map(arguments.__getitem__, names))) is not None:
                if first_only:
                    return result
                results.append(result)
        return None if first_only else results

    return call


def _joined(results: list[Any], join: Any, check: Callable[..., Any], shape: tuple[int, ...]) -> Any:
    joined = None
    for result in results:
        joined = check(result, shape) if joined is None else join(joined, check(result, shape))
    return joined


def _wrong_answer(suspects: list[object], hook: str, fault: object) -> PluginError:
    where = " or ".join(f"{text_of(suspect)}.{hook}" for suspect in suspects)
    return PluginError(f"{where} gave a wrong answer: {str(fault).rstrip('.')}.")
