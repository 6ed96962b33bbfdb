"""The laws of what a component works out for a node: statistics, proposals, charges, state and priorities.

They compare the answers themselves, since a wrong one may not show in a small tree. Each example is a `Sample`.
"""

import contextlib
from collections import defaultdict
from typing import Any

import attrs
import numpy as np

from dtcore.arrays import Floats
from dtcore.hooks.components import hooks_of
from dtcore.hooks.context import Context
from dtcore.hooks.growth import BestFirst
from dtcore.hooks.markers import hookimpl
from dtcore.hooks.nodes import Children, OpenNodes
from dtcore.hooks.splits import Rivals, Splits
from dtcore.testing.laws.law import PIECEMEAL, Laws, close, require, samples, weighted_samples
from dtcore.testing.looking import Visitor, Wrapper
from dtcore.testing.sample import Sample
from dtcore.testing.subject import Subject

LAWS = Laws()


@attrs.frozen(eq=False)
class _Recorder:
    """Keeps the answers to one hook, by the seed of the node that each is about."""

    slot = "extras"

    item: Any
    hook: str
    by_seed: dict[int, list[Any]] = attrs.field(init=False, factory=lambda: defaultdict(list))

    def _keep(self, seeds: Any, answers: Any) -> None:
        for seed, answer in zip(seeds.tolist(), answers, strict=True):
            self.by_seed[seed].append(answer)

    @hookimpl
    def dtcore_columns(self, nodes: OpenNodes, context: Context) -> None:
        if self.hook == "dtcore_statistics" and not context.nested:
            if hooks_of(self.item)[self.hook]:  # a wrapper changes the criterion's
                self._keep(nodes.seed, nodes.statistics[:, nodes.own_sums])
                return
            rows = nodes.rows
            own = context.ask(self.item, self.hook, rows=rows)
            terms = np.reshape([] if own is None else own, (len(rows), -1)) * rows.weight[:, None]
            self._keep(nodes.seed, np.add.reduceat(terms, rows.first[:-1]))

    @hookimpl(wrapper=True)
    def dtcore_inherit(self, children: Children, context: Context) -> Wrapper:
        state = yield
        if self.hook == "dtcore_inherit" and not context.nested and np.shape(state)[:1] == (len(children),):
            self._keep(children.seed, np.array(state))
        return state

    @hookimpl(wrapper=True)
    def dtcore_propose(self, rivals: Rivals, context: Context) -> Wrapper:
        answers = yield
        for answer in answers if self.hook == "dtcore_propose" and not context.nested else ():
            for tests in answer if isinstance(answer, list | tuple) else [answer]:
                fields = (
                    tests._records["column"],
                    tests._records["threshold"],
                    tests._n_branches,
                    tests._penalty,
                )
                self._keep(rivals.nodes.seed[tests._node], np.column_stack(fields).tolist())
        return answers

    @hookimpl(wrapper=True)
    def dtcore_charge(self, rivals: Rivals, context: Context) -> Wrapper:
        answers = yield
        if self.hook == "dtcore_charge" and not context.nested:
            with contextlib.suppress(ValueError):  # the builder names a wrong shape better
                self._keep(rivals.nodes.seed, rivals.score - sum(map(np.asarray, answers)))
        return answers


def _answers(subject: Subject, sample: Sample, hook: str, **options: Any) -> dict[int, list[Any]]:
    recorder = _Recorder(subject.item, hook)
    subject.fit(sample, lambda host: subject.bare(host).add(recorder), **options)
    return recorder.by_seed


def _require_alike(one: dict[int, list[Any]], other: dict[int, list[Any]], said: str) -> None:
    for seed, own in one.items():
        if seed in other:  # where the trees differ, a later law says so
            a, b = np.array(own), np.array(other[seed])
            require(close(a, b) if a.dtype.kind == "f" else a.tolist() == b.tolist(), said.format(a, b))


@LAWS.add(weighted_samples, "dtcore_statistics")
def statistics_per_row(subject: Subject, sample: Sample) -> None:
    """A row's statistics are for a weight of 1, and do not depend on the other nodes in its batch."""
    _require_alike(
        _answers(subject, sample, "dtcore_statistics"),
        _answers(subject, sample.repeated(), "dtcore_statistics", tuning=PIECEMEAL),
        "A node's totals are {}, but with rows repeated and in a batch of its own, {}.",
    )


@LAWS.add(samples(), "dtcore_propose")
def own_proposals(subject: Subject, sample: Sample) -> None:
    """A node is offered the same tests in any batch. Take randomness from `nodes.random`."""
    together, alone = (
        {
            seed: sorted(tests, key=lambda test: np.nan_to_num(test).round(6).tolist())
            for seed, tests in found.items()
        }
        for found in (_answers(subject, sample, "dtcore_propose", tuning=own) for own in (None, PIECEMEAL))
    )
    said = "A node is offered (column, threshold, branches, penalty)\n{}\nbut in a batch of its own\n{}"
    _require_alike(together, alone, said)


@LAWS.add(samples(), "dtcore_charge")
def own_charges(subject: Subject, sample: Sample) -> None:
    """A column is charged the same in any batch. Reduce `rivals.score` along `axis=1` only."""
    _require_alike(
        _answers(subject, sample, "dtcore_charge"),
        _answers(subject, sample, "dtcore_charge", tuning=PIECEMEAL),
        "A node's columns are left with the scores {}, but in a batch of its own with {}.",
    )


@LAWS.add(samples(), "dtcore_inherit")
def own_inheritance(subject: Subject, sample: Sample) -> None:
    """A child is handed the same state in any batch. Its parent is `splits.node[children.split]`."""
    _require_alike(
        _answers(subject, sample, "dtcore_inherit"),
        _answers(subject, sample, "dtcore_inherit", tuning=PIECEMEAL),
        "A child is handed {}, but {} if its parent has a batch of its own.",
    )


@attrs.frozen(eq=False)
class _AtPriority(Visitor[None]):
    @hookimpl(wrapper=True)
    def dtcore_order(self) -> Wrapper:
        order = yield

        def priority(splits: Splits) -> Any:
            self.visit(order.priority, splits)
            return order.priority(splits)

        return attrs.evolve(order, priority=priority) if isinstance(order, BestFirst) else order


@LAWS.add(samples(), "dtcore_order")
def own_priority(subject: Subject, sample: Sample) -> None:
    """A split has the same priority in any batch, since it waits beside those of other batches."""

    def compare(priority: Any, splits: Splits) -> None:
        together: Floats = np.asarray(priority(splits))
        alone = np.concatenate([priority(splits.take(one)) for one in np.arange(len(splits))[:, None]])
        require(close(together, alone), f"Together their priorities are {together}, and alone {alone}.")

    visitor = _AtPriority(compare)
    subject.fit(sample, lambda host: host.add(visitor))
    visitor.raise_any()
