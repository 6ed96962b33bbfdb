"""The laws of preparing the data, and of targets. Each example is a `Sample`."""

import copy

import attrs
import numpy as np

from dtcore.arrays import Floats
from dtcore.data import Dataset
from dtcore.data import Sample as RowSample
from dtcore.hooks.context import Context
from dtcore.hooks.markers import hookimpl
from dtcore.hooks.traits import Trait
from dtcore.targets import Recount
from dtcore.testing.laws.law import TOLERANCE, Laws, close, drawn, require, samples
from dtcore.testing.looking import Visitor, Wrapper, unpruned, when_grown
from dtcore.testing.sample import Sample
from dtcore.testing.subject import Subject
from dtcore.tree import Tree

LAWS = Laws()


@attrs.frozen(eq=False)
class _AtPrepare(Visitor[None]):
    @hookimpl(wrapper=True)
    def dtcore_prepare(self, dataset: Dataset) -> Wrapper:
        before = attrs.evolve(dataset, extra=copy.deepcopy(dataset.extra))
        prepared = yield
        self.visit(before, dataset, prepared if isinstance(prepared, Dataset) else dataset)
        return prepared


@LAWS.add(samples(), "dtcore_prepare")
def rows_kept(subject: Subject, sample: Sample) -> None:
    """Preparing changes no row's target, weight or extra values, and leaves some rows to grow the tree on."""

    def compare(before: Dataset, given: Dataset, after: Dataset) -> None:
        require(given.extra.keys() == before.extra.keys(), "It changed its input. Use attrs.evolve.")
        whole, extras = before.sample().by_row(len(before)), before.extra.items()
        require(np.array_equal(before.y, after.y), f"The targets {before.y} became {after.y}.")
        require(np.array_equal(whole, after.sample().by_row(len(before))), "It changed the weights.")
        require(
            [np.array_equal(own, after.extra.get(name, ())) for name, own in extras], "It changed an extra."
        )
        held = 0 * whole if after.held_back is None else after.held_back.by_row(len(before))
        require(held <= whole, f"It holds back the weights {held}, of {whole}.")
        require((held < whole).any(), "It holds back every row.")

    visitor = _AtPrepare(compare)
    try:
        subject.fit(sample, lambda host: unpruned(host).add(visitor))
    except Exception:
        visitor.raise_any()  # which says more than what it then led to
        raise
    visitor.raise_any()


def _some_rows(context: Context) -> RowSample:
    """Every other row, so that some nodes get none."""
    return context.dataset.sample(context.sample.rows[::2])


def _loss(values: Floats, rows: Recount) -> Floats:
    loss = np.asarray(rows.target.loss(values, rows))
    require(
        loss.shape == rows.weight.shape, f"A loss for each node was expected, not the shape {loss.shape}."
    )
    require(np.isfinite(loss), f"The values\n{values}\ncost {loss} on the weights {rows.weight}.")
    return loss


@LAWS.add(samples(), "dtcore_target")
def loss_is_a_total(subject: Subject, sample: Sample) -> None:
    """A target's loss is finite, even for another node's values. It doubles with the rows' weights, and is 0 at a
    node that no row reaches."""

    def look(tree: Tree, context: Context) -> None:
        values, some = context.target.estimate(context.recount(tree)), _some_rows(context)
        twice = RowSample.weighted(2 * some.by_row(len(context.dataset)))
        for tried in (values, values[::-1]):
            once, doubled = (_loss(tried, context.recount(tree, rows)) for rows in (some, twice))
            require(close(2 * once, doubled), f"The losses are {once}, and with twice the weight {doubled}.")

    when_grown(subject, sample, look)


@LAWS.add(samples(), "dtcore_target")
def least_loss(subject: Subject, sample: Sample) -> None:
    """A target's estimate costs no more on a node's rows than other values do."""

    def look(tree: Tree, context: Context) -> None:
        rows = context.recount(tree)
        values = context.target.estimate(rows)
        least = _loss(values, rows)
        for other in (values[tree.structure.parents], values[::-1]):
            for tried in (other, values + (other - values) / 8):
                loss = _loss(tried, rows)
                node = (loss - least).argmin()
                require(
                    loss >= least - TOLERANCE * np.maximum(np.abs(least), 1),
                    f"At node {node}, the estimate {values[node]} costs {least[node]:.9g}, but {tried[node]} "
                    f"costs {loss[node]:.9g}, in\n{drawn(tree)}",
                )

    when_grown(subject, sample, look)


@LAWS.add(samples(), "dtcore_target")
def other_rows(subject: Subject, sample: Sample) -> None:
    """Rows cost the same as a data set of their own, such as `validation=`, as they do in the fit's. So `target.of`
    must keep what the target took from the training rows."""

    def look(tree: Tree, context: Context) -> None:
        y = context.dataset.y
        for some in (_some_rows(context), context.dataset.sample(y == y.max())):
            inside, apart = (
                _loss(tree.values, context.recount(tree, rows)) for rows in (some, context.dataset.take(some))
            )
            require(close(inside, apart), f"The rows {some.rows} cost {inside}, but by themselves {apart}.")

    when_grown(subject, sample, look)


@LAWS.add(samples(), "criterion", trait=Trait.SEVERAL_TARGETS)
def target_order(subject: Subject, sample: Sample) -> None:
    """The order of several targets changes no test."""
    pairs = [list(pair) for pair in zip(sample.y, sample.y[::-1], strict=True)]
    one, other = (
        subject.fit(attrs.evolve(sample, y=[pair[::step] for pair in pairs]), unpruned) for step in (1, -1)
    )
    require(
        [node.test for node in one.nodes()] == [node.test for node in other.nodes()],
        f"With `y` and its reverse as the targets, the tree is\n{drawn(one)}\nbut swapped, it is\n{drawn(other)}",
    )
