"""A typed and checked method for each hook of one recipe."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Floats, Ints
from dtcore.data import Dataset
from dtcore.hooks import answers
from dtcore.hooks.candidates import Candidates, CutChoice, Cuts, Values
from dtcore.hooks.components import FIRST_ANSWER, hooks_of
from dtcore.hooks.defaults import Defaults, KnownTests, RuledOut
from dtcore.hooks.dispatch import Arguments, Dispatcher
from dtcore.hooks.growth import BestFirst
from dtcore.hooks.nodes import Children, Nodes, OpenNodes, Rows
from dtcore.hooks.own_sums import seeing_sums
from dtcore.hooks.proposals import Proposals
from dtcore.hooks.splits import Rivals, Routing, Splits
from dtcore.hooks.traits import Trait, traits_of
from dtcore.targets import Recount, Target
from dtcore.targets.target import WEIGHT_TOLERANCE
from dtcore.tree import Structure, Tree
from dtcore.tree.slopes import Slopes

if TYPE_CHECKING:
    from dtcore.hooks.context import Context

Answer = TypeVar("Answer")


class Hooks:
    """Calls the hooks of some components, of which the first is the criterion."""

    def __init__(self, components: Sequence[object]) -> None:
        distinct = [one for at, one in enumerate(components) if one not in components[:at]]
        self._summing = [one for one in distinct[1:] if hooks_of(one).get("dtcore_statistics") is False]
        """The components besides the criterion that have sums of their own."""
        plugins = distinct
        if self._summing:
            plugins = [
                seeing_sums(one, 1 + self._summing.index(one) if one in self._summing else 0)
                for one in distinct
            ]
        helpers: list[object] = [Defaults()]
        helpers += [KnownTests()] * any(Trait.MISSING_BRANCH in traits_of(one) for one in distinct)
        helpers += [RuledOut()] * any(hooks_of(one).get(hook) for one in distinct for hook in _SCORING)
        self._dispatcher = dispatcher = Dispatcher(distinct, plugins, helpers)
        self._alone: list[Dispatcher] = []
        self._declared: dict[tuple[Trait, bool], bool] = {}
        self.answered = dispatcher.answered
        self.chooses_cuts = bool(dispatcher.implementing("dtcore_choose_cut"))
        """Whether a component has a say in which cut each column puts forward."""
        self.reads_rivals = any(
            map(dispatcher.implementing, ("dtcore_propose", "dtcore_charge", "dtcore_choose_column"))
        )
        """Whether a component is shown the tests of the columns that do not win."""
        self.skips_cuts = self._declare(Trait.CONCAVE, "dtcore_score", "dtcore_choose_cut")
        """Whether cuts between two class boundaries need no score, at least where no row is missing."""
        self.sweeps = self._declare(Trait.SWEEPS, "dtcore_score", "dtcore_allow")
        self._lines_up = (
            "dtcore_line_up" in self.answered and len(dispatcher.implementing("dtcore_group")) == 1
        )
        self._heirs = dispatcher.answering("dtcore_inherit")

    def all_declare(self, trait: Trait, with_missing: bool) -> bool:
        """Whether everything that scores tests declares the trait."""
        if (key := (trait, with_missing)) not in self._declared:
            self._declared[key] = self._declare(trait, *_SCORING[: 1 + with_missing])
        return self._declared[key]

    def _declare(self, trait: Trait, *hooks: str) -> bool:
        return all(trait in traits_of(one) for hook in hooks for one in self._dispatcher.implementing(hook))

    def blame(self, hook: str, fault: object) -> Exception:
        return self._dispatcher.blame(hook, fault)

    def notify(self, hook: str, **arguments: Any) -> None:
        if hook in self.answered:
            self._dispatcher.call(hook, arguments)

    def ask_alone(self, component: object, hook: str, arguments: Arguments) -> Any:
        """One component's own answer, or None. It gets a manager to itself, since it may be no part of the recipe."""
        if hook not in hooks_of(component):
            return None
        for alone in self._alone:
            if alone.components[0] is component or alone.components[0] == component:
                break
        else:
            self._alone.append(alone := Dispatcher([component], [component]))
        answer = alone.call(hook, arguments)
        return next(iter(answer), None) if hook not in FIRST_ANSWER else answer

    def prepare(self, dataset: Dataset, seed: int) -> Dataset:
        """Run each component that prepares the data, in the recipe's order."""
        for one in self._dispatcher.answering("dtcore_prepare") if "dtcore_prepare" in self.answered else ():
            key = self._dispatcher.only("dtcore_prepare", one, wrapped=True)
            dataset = self._dispatcher.ask(key, {"dataset": dataset, "seed": seed}, answers.dataset, dataset)
        return dataset

    def target(self, dataset: Dataset) -> Target | None:
        return self._if_answered("dtcore_target", {"dataset": dataset}, answers.target, dataset)

    def target_maker(self, dataset: Dataset) -> Callable[[Dataset], Target] | None:
        """For a data set whose rows are apart: what makes the target of any block of them."""
        return self._if_answered("dtcore_target", {"dataset": dataset}, answers.target_maker)

    def order(self, context: Context) -> BestFirst | None:
        return self._if_answered("dtcore_order", {"context": context}, answers.order)

    def gap(self) -> float:
        return self._dispatcher.ask("dtcore_gap", {}, answers.gap)

    def stop(self, nodes: Nodes, context: Context) -> Bools | None:
        arguments = {"nodes": nodes, "context": context}
        return self._if_answered(
            "dtcore_stop", arguments, _joined, np.logical_or, answers.mask, (len(nodes),)
        )

    def statistics(
        self, rows: Rows, context: Context, *, are_all: bool = True
    ) -> tuple[Floats | None, list[slice]]:
        """`[sum, row]`, and which statistics are the criterion's sums and then each other component's.

        Unless the rows `are_all` that their nodes have, sums that are equal here may differ elsewhere.
        """
        start = context.n_classes
        if "dtcore_statistics" not in self.answered:
            return None, [slice(start, start)]
        arguments, dispatcher = {"rows": rows, "context": context}, self._dispatcher
        found: list[Floats] = []
        places: list[slice] = []
        for one in (dispatcher.components[0], *self._summing):
            key = (
                dispatcher.only("dtcore_statistics", one, wrapped=not places)
                if self._summing
                else "dtcore_statistics"
            )
            own = dispatcher.ask(key, arguments, answers.statistics, len(rows))
            if found and are_all and np.array_equal(own, found[0]):  # the criterion's are not summed twice
                places.append(places[0])
                continue
            found.append(own)
            places.append(slice(start, start := start + len(found[-1])))
        return (
            None if start == context.n_classes else found[0] if len(found) == 1 else np.vstack(found)
        ), places

    def scale(self, nodes: Nodes, context: Context) -> Floats:
        arguments = {"nodes": nodes, "context": context}
        return self._dispatcher.ask("dtcore_scale", arguments, answers.finite, (len(nodes),))

    def columns(self, nodes: OpenNodes, context: Context) -> Bools | None:
        arguments, shape = {"nodes": nodes, "context": context}, nodes.missing_weight.shape
        return self._if_answered("dtcore_columns", arguments, _joined, np.logical_and, answers.mask, shape)

    def least_weight(self, nodes: OpenNodes, context: Context) -> Floats:
        arguments, shape = {"nodes": nodes, "context": context}, nodes.missing_weight.shape
        least = self._if_answered(
            "dtcore_least_weight", arguments, _joined, np.maximum, answers.finite, shape
        )
        return np.zeros(shape) if least is None else least - WEIGHT_TOLERANCE

    def line_up(self, nodes: OpenNodes, context: Context) -> Floats | None:
        if not self._lines_up:
            return None
        arguments, shape = {"nodes": nodes, "context": context}, nodes._tally.missing.shape[:2]
        return self._dispatcher.ask("dtcore_line_up", arguments, answers.direction, *shape)

    def group(self, values: Values, context: Context) -> Ints:
        return self._dispatcher.ask(
            "dtcore_group", {"values": values, "context": context}, answers.grouping, values
        )

    def allow(self, candidates: Candidates, context: Context) -> Bools | None:
        if "dtcore_allow" not in self.answered:
            return None
        arguments, shape = {"candidates": candidates, "context": context}, (len(candidates),)
        return self._dispatcher.ask("dtcore_allow", arguments, _joined, np.logical_and, answers.mask, shape)  # type: ignore[no-any-return]

    def score(self, candidates: Candidates, context: Context, with_missing: bool = False) -> Floats:
        arguments = {"candidates": candidates, "context": context}
        scores = self._dispatcher.ask(_SCORING[with_missing], arguments, answers.scores, (len(candidates),))
        ruled_out, candidates._ruled_out = candidates._ruled_out, None
        return scores if ruled_out is None else np.where(ruled_out, -np.inf, scores)

    def choose_cut(self, cuts: Cuts, context: Context) -> CutChoice:
        return self._dispatcher.ask(
            "dtcore_choose_cut", {"cuts": cuts, "context": context}, answers.cut_choice, cuts
        )

    def propose(self, rivals: Rivals, context: Context) -> list[Proposals]:
        arguments = {"rivals": rivals, "context": context}
        return (
            self._if_answered("dtcore_propose", arguments, answers.proposals, rivals, context.columns) or []
        )

    def choose_column(self, rivals: Rivals, context: Context) -> Splits | None:
        arguments = {"rivals": rivals, "context": context}
        shape = rivals.score.shape
        charges = self._if_answered("dtcore_charge", arguments, _joined, np.add, answers.charges, shape)
        if charges is not None:
            arguments["rivals"] = rivals._charged(charges)
        return self._dispatcher.ask("dtcore_choose_column", arguments, answers.winners, rivals)

    def accept(self, splits: Splits, context: Context) -> Bools | None:
        arguments, shape = {"splits": splits, "context": context}, (len(splits),)
        return self._if_answered("dtcore_accept", arguments, _joined, np.logical_and, answers.mask, shape)

    def route_missing(self, splits: Splits, context: Context) -> Routing:
        arguments = {"splits": splits, "context": context}
        return self._dispatcher.ask("dtcore_route_missing", arguments, answers.routing, splits)

    def inherit(self, splits: Splits, children: Children, context: Context) -> dict[int, NDArray[Any]]:
        """What each component hands down, by its `id`."""
        arguments, handed = {"splits": splits, "children": children, "context": context}, {}
        for one in self._heirs:
            key = self._dispatcher.only("dtcore_inherit", one, wrapped=True)
            if (state := self._dispatcher.ask(key, arguments, answers.state, len(children))) is not None:
                handed[id(one)] = state
        return handed

    def threshold(self, low: Floats, high: Floats, values: Floats, context: Context) -> Floats:
        arguments = {"low": low, "high": high, "values": values, "context": context}
        return self._dispatcher.ask("dtcore_threshold", arguments, answers.thresholds, low, high)

    def leaf(
        self, structure: Structure, counts: Floats, rows: Recount, context: Context
    ) -> tuple[Floats, Slopes | None]:
        arguments = {"structure": structure, "counts": counts, "rows": rows, "context": context}
        return self._dispatcher.ask(
            "dtcore_leaf", arguments, answers.leaves, structure.n_nodes, context.target
        )

    def prune(self, pruner: object, tree: Tree, context: Context) -> Tree:
        """Run one pruner, inside any wrappers."""
        key = self._dispatcher.only("dtcore_prune", pruner, wrapped=True)
        return self._dispatcher.ask(key, {"tree": tree, "context": context}, answers.pruned, tree)

    def _if_answered(
        self, hook: str, arguments: Arguments, check: Callable[..., Answer], *expected: Any
    ) -> Answer | None:
        return self._dispatcher.ask(hook, arguments, check, *expected) if hook in self.answered else None


_SCORING = ("dtcore_score", "dtcore_score_missing")


def _joined(results: list[Any], join: Any, check: Callable[..., Any], shape: tuple[int, ...]) -> Any:
    joined = None
    for result in results:
        joined = check(result, shape) if joined is None else join(joined, check(result, shape))
    return joined
