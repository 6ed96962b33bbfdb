"""The laws of working beside components that the plainest recipe lacks. Each example is a `Sample`."""

import contextlib

import attrs
import numpy as np

from dtcore.arrays import Bools, Floats
from dtcore.errors import RecipeError
from dtcore.hooks.candidates import Candidates, Values
from dtcore.hooks.context import Context
from dtcore.hooks.markers import hookimpl
from dtcore.hooks.nodes import OpenNodes, Rows
from dtcore.hooks.traits import Trait
from dtcore.recipes import Recipe
from dtcore.testing.laws.law import Laws, drawn, require, require_same, samples
from dtcore.testing.looking import Wrapper
from dtcore.testing.sample import Sample
from dtcore.testing.subject import Refused, Subject

LAWS = Laws()


@attrs.frozen
class _Summing:
    """Has sums of its own, and does nothing with them."""

    @hookimpl
    def dtcore_statistics(self, rows: Rows) -> Floats:
        return np.sin(rows.index[:, None] * [1.0, 2.0]) * 100


@LAWS.add(samples(), "criterion", "categorical_split", "dtcore_statistics", "dtcore_allow")
def own_sums(subject: Subject, sample: Sample) -> None:
    """Another component's statistics change nothing. Read `sums`, and not the end of `statistics`."""
    beside = subject.fit(sample, lambda host: host.add(_Summing()))
    require_same(subject.fit(sample), beside, "beside a component with sums of its own")


@attrs.frozen
class _RulingOutFirstColumn:
    """Answers for the criterion."""

    slot = "extras"

    @hookimpl(tryfirst=True)
    def dtcore_score(self, candidates: Candidates, context: Context) -> Floats:
        own = context.ask(context.recipe.criterion, "dtcore_score", candidates=candidates)
        return np.where(candidates.column == 0, -np.inf, own)


@LAWS.add(
    samples(),
    *("criterion", "dtcore_score_missing", "dtcore_choose_cut", "dtcore_choose_column"),
    unless=lambda subject: subject.slot == "criterion",
)
def stays_ruled_out(subject: Subject, sample: Sample) -> None:
    """A test that the criterion scores -inf is never made. A formula such as `2**score - 1` can revive one."""
    tree = subject.fit(sample, lambda host: subject.bare(host).add(_RulingOutFirstColumn()))
    tested = tree.structure.tests["column"][~tree.structure.is_leaf]
    require(tested != 0, f"Every test of the first column was ruled out, but it grew\n{drawn(tree)}")


@attrs.frozen(eq=False)
class _AtTheRoot:
    """Notes the columns that the rules allow at a root. If `forces`, it is a rule that allows only the last."""

    slot = "extras"

    forces: bool
    allowed: set[int] = attrs.field(init=False, factory=set)

    @hookimpl(wrapper=True)
    def dtcore_columns(self, nodes: OpenNodes) -> Wrapper:
        answers, shape = (yield), nodes.missing_weight.shape
        is_root = nodes.depth == 0
        own: Bools = ~is_root[:, None] | (np.arange(shape[1]) == shape[1] - 1) | (not self.forces)
        joined = np.logical_and.reduce(np.broadcast_arrays(own, *answers))
        self.allowed.update(joined[is_root].nonzero()[1].tolist())
        return [*answers, own]


@LAWS.add(samples(), "pruning", "dtcore_columns")
def root_stays(subject: Subject, sample: Sample) -> None:
    """Pruning puts no column at the root that a rule kept from being tried there. See `context.restricted`."""
    watcher = _AtTheRoot(forces=not subject.answers("dtcore_columns"))

    def watched(host: Recipe) -> Recipe:
        if not host.pruning:
            with contextlib.suppress(
                RecipeError
            ):  # where it has a meaning, try a pruner that raises subtrees
                host.add("error_based").check()
                host = host.add("error_based")
        return host.add(watcher)

    tree = subject.fit(sample, watched)
    require(
        tree.root.test is None or tree.root.test.position in watcher.allowed,
        f"Only the columns at {sorted(watcher.allowed)} may be at the root, but the tree is\n{drawn(tree)}",
    )


@attrs.frozen
class _MakingUpTables:
    """Has a table of its own scored, as a search for groups may. It then parts the first value from the others."""

    @hookimpl
    def dtcore_group(self, values: Values, context: Context) -> Bools:
        first, others = values.statistics[:, 0], values.statistics[:, 1:].sum(axis=1)
        context.assess(values.replace(np.stack([first, others], axis=1)))
        return values.one_each > 0


@LAWS.add(samples(kinds=["categorical"]), "criterion", trait=Trait.READS_ROWS)
def without_rows(subject: Subject, sample: Sample) -> None:
    """It also scores tables that another component made up, for which `in_order` is None, or refuses that component
    at the start."""
    with contextlib.suppress(Refused, RecipeError):
        subject.fit(sample, lambda host: host.replace(categorical_split=_MakingUpTables()))
