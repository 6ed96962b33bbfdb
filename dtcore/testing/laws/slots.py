"""The laws of the other slots. Each example is a `Sample`."""

import copy
from collections.abc import Generator
from typing import Any

import attrs
import numpy as np

from dtcore.errors import PluginError
from dtcore.hooks.candidates import Candidates
from dtcore.hooks.components import hooks_of
from dtcore.hooks.context import Context
from dtcore.hooks.markers import hookimpl
from dtcore.hooks.splits import Splits
from dtcore.hooks.traits import Trait
from dtcore.recipes import Recipe
from dtcore.testing.laws.law import Laws, close, drawn, require, samples
from dtcore.testing.looking import unpruned, when_grown
from dtcore.testing.sample import Sample
from dtcore.testing.strategies import EXTREMES
from dtcore.testing.subject import Subject
from dtcore.tree import Tree

LAWS = Laws()


@attrs.frozen(eq=False)
class _Spy:
    """Keeps pairs of what was answered and what should have been, by hook."""

    seen: dict[str, list[Any]] = attrs.field(init=False, factory=dict)

    def of(self, hook: str) -> list[Any]:
        return self.seen.setdefault(hook, [])

    def joining(self, recipe: Recipe) -> Recipe:
        return recipe.add(self)

    @hookimpl(wrapper=True)
    def dtcore_score_missing(self, candidates: Candidates, context: Context) -> Generator[None, Any, Any]:
        answer = yield
        if np.shape(answer) == (len(candidates),) and (complete := ~candidates.missing.any(axis=1)).any():
            self.of("score_missing").append(
                (np.asarray(answer)[complete], context.score(candidates)[complete])
            )
        return answer

    @hookimpl(wrapper=True)
    def dtcore_route_missing(self, splits: Splits) -> Generator[None, Any, Any]:
        answer = yield
        self.of("route_missing").append((answer, splits.known_share.copy()))
        return answer

    @hookimpl
    def dtcore_grown(self, tree: Tree) -> None:
        self.of("grown").append(tree)

    @hookimpl(wrapper=True)
    def dtcore_prune(self, tree: Tree) -> Generator[None, Any, Any]:
        before, first = copy.deepcopy(attrs.evolve(tree, notes={})), len(self.of("grown"))
        answer = yield
        self.of("prune").append((before, tree, self.of("grown")[first:], answer))
        return answer


def _watch(subject: Subject, sample: Sample, hook: str) -> list[Any]:
    spy = _Spy()
    subject.fit(sample, spy.joining)
    return spy.of(hook)


@LAWS.add(samples(kinds=("numeric",), numbers=EXTREMES, missing=False), "numeric_split", "recipe")
def separates(subject: Subject, sample: Sample) -> None:
    """A threshold parts its two values, however near, far or large they are."""
    _require_recount(subject, sample)


@LAWS.add(samples(), "missing", "dtcore_propose", "recipe")
def weight_conserved(subject: Subject, sample: Sample) -> None:
    """No weight is lost or made: each leaf weighs what the training rows that prediction sends there do."""
    _require_recount(subject, sample)


def _require_recount(subject: Subject, sample: Sample) -> None:
    tree, grown_on = when_grown(subject, sample, lambda tree, context: (tree, context.sample))
    rows, nodes, parts = tree.route(tree.encode(sample.X))
    structure, routed = (
        tree.structure,
        np.bincount(nodes, parts * grown_on.by_row(len(sample.y))[rows], tree.n_nodes),
    )
    counted = structure.counts.sum(axis=1) * structure.is_leaf
    require(
        close(routed, counted), f"The nodes count {counted}, but the rows reach {routed}, in\n{drawn(tree)}"
    )


@LAWS.add(samples(missing=False), "missing", unless=lambda subject: subject.slot != "missing")
def complete_data(subject: Subject, sample: Sample) -> None:
    """Where no value is missing, the tests and predictions are those of any other policy."""
    tree, plain = subject.fit(sample), subject.fit(sample, lambda host: host.replace(missing="fractional"))
    own, usual = (
        [(node.test, node.label if node.value is None else round(node.value, 9)) for node in one.nodes()]
        for one in (tree, plain)
    )
    require(
        own == usual, f"The tree is\n{drawn(tree)}\nbut under the fractional policy, it is\n{drawn(plain)}"
    )


@LAWS.add(samples(), "missing", unless=lambda subject: not subject.answers("dtcore_score_missing"))
def complete_columns(subject: Subject, sample: Sample) -> None:
    """A test on a column with no missing value gets the criterion's own score."""
    first = next(iter(sample.X))
    known = [row for row, value in enumerate(sample.X[first]) if value is not None]
    for answer, own in _watch(subject, sample.take(known) if known else sample, "score_missing"):
        require(close(answer, own), f"The criterion gives {own}, and the policy {answer}.")


@LAWS.add(samples(), "missing", trait=Trait.PROPORTIONAL)
def proportional(subject: Subject, sample: Sample) -> None:
    """The shares follow the weights of the rows with a value."""
    for routing, known in _watch(subject, sample, "route_missing"):
        require(close(routing.shares, known), f"The shares are {routing.shares}, not {known}.")


@LAWS.add(
    samples(),
    *("categorical_split", "missing", "dtcore_propose"),
    unless=lambda subject: subject.declares(Trait.MANY_BRANCHES),
)
def two_branches(subject: Subject, sample: Sample) -> None:
    """It makes tests with two branches, unless it declares `many_branches`."""

    def narrowed(host: Recipe) -> Recipe:
        companions = {"categorical_split": "subset", "missing": "fractional"}
        return subject.bare(host).replace(
            **{slot: own for slot, own in companions.items() if slot != subject.slot}
        )

    tree = subject.fit(sample, narrowed)
    require(tree.structure.links["n_children"] <= 2, f"It grew\n{drawn(tree)}")


_ONLY_STOPPING = {"dtcore_stop", "dtcore_accept", "dtcore_inherit", "dtcore_statistics", "dtcore_start"}


@LAWS.add(samples(), "stopping", unless=lambda subject: not hooks_of(subject.item).keys() <= _ONLY_STOPPING)
def only_stops(subject: Subject, sample: Sample) -> None:
    """A rule that only stops nodes or rejects winners leaves the top of the tree as it was."""

    def without(host: Recipe) -> Recipe:
        others = [one for one in getattr(host, subject.slot) if one != subject.item]
        return unpruned(host).replace(**{subject.slot: others})

    tree, whole = subject.fit(sample, unpruned), subject.fit(sample, without)
    pairs = [(tree.root, whole.root)]
    for own, other in pairs:
        require(
            own.is_leaf or own.test == other.test,
            f"It grew\n{drawn(tree)}\nwhich is no part of\n{drawn(whole)}",
        )
        pairs += zip(own.children, other.children, strict=False)


@LAWS.add(samples(), "pruning")
def tree_untouched(subject: Subject, sample: Sample) -> None:
    """A pruner leaves the tree that it is given alone."""
    try:
        pruned = _watch(subject, sample, "prune")
    except PluginError as error:  # any other is for a later law to name
        pruned = []
        require("read-only" not in str(error), f"It writes to its input. Work on a copy. {error}")
    for before, given, _, _ in pruned:
        require(before == given, "The tree that it was given has changed. Use tree.cut, or work on a copy.")


@LAWS.add(samples(), "pruning")
def never_grows(subject: Subject, sample: Sample) -> None:
    """A pruner's tree has no more tests than the one that it was given, or than one that it grew anew."""
    for before, _, regrown, after in _watch(subject, sample, "prune"):
        most = max(tree.n_nodes - tree.n_leaves for tree in (before, *regrown))
        require(
            after.n_nodes - after.n_leaves <= most,
            f"It was given\n{drawn(before)}\nand returned\n{drawn(after)}",
        )
