"""What `trace` records, and how it reads as a worked exercise."""

from collections.abc import Iterator

import attrs
import numpy as np

from dtcore.plugin import (
    WEIGHT_TOLERANCE,
    Categories,
    Cut,
    Floats,
    Node,
    Test,
    wording,
    xlogx,
)

MOST_SHOWN = 8
"""Branches, classes, columns or conditions listed on one line."""


def _some(texts: list[str], between: str = ", ") -> str:
    more = len(texts) - MOST_SHOWN
    return between.join(texts if more <= 0 else [*texts[:MOST_SHOWN], f"{more:,} more"])


def _weight(weight: float) -> str:
    return wording.weight_text(weight).removesuffix(".0")


def _score(score: float) -> str:
    return (
        f"{score:z.3f}" if 1e-3 <= abs(score) < 1e4 or abs(score) <= 1e-12 else wording.rounded_text(score, 3)
    )


@attrs.frozen(eq=False)
class Rival:
    """The best test that one column offered at a node."""

    test: Test
    counts: Floats
    """`[branch, class]` weights of the rows with a value."""
    missing_weight: float
    score: float
    """With which it competed."""
    final: float
    """What the criterion made of that: the ratio under `gain_ratio`, and for most others the score itself."""

    @property
    def column(self) -> str:
        return self.test.column.name

    @property
    def outcomes(self) -> str:
        """Its branches in words: "<= 2.5", or "red | {green, blue}"."""
        if isinstance(self.test, Cut):
            return wording.outcome_text(self.test.conditions()[0])
        if not isinstance(self.test, Categories):
            return _some(list(map(str, self.test.conditions())), " | ")
        groups = [[wording.value_text(value) for value in group] for group in self.test.groups]
        return _some([group[0] if len(group) == 1 else f"{{{_some(group)}}}" for group in groups], " | ")


@attrs.frozen(eq=False)
class Step:
    """What happened at one node of the unpruned tree."""

    node: Node
    rivals: tuple[Rival, ...] | None = None
    """In the columns' order; None if no test was sought."""
    chosen: int | None = None
    """The position of the column that won."""
    stopped_by: str | None = None
    """The text of the first rule that stopped the node, or that rejected its winner."""

    @property
    def winner(self) -> Rival | None:
        return next((rival for rival in self.rivals or () if rival.test.position == self.chosen), None)

    def lines(self) -> Iterator[str]:
        node, rivals = self.node, self.rivals or ()
        place = f"{node.condition}, under node {node.parent.index}" if node.parent else "the root"
        yield f"Node {node.index}, {place}: {self._contents()}"
        has_final = any(rival.final != rival.score for rival in rivals)
        if rivals:
            yield f"  {'score':>7}{'   final' * has_final}"
        for rival in rivals:
            final = f" {_score(rival.final):>7}" * has_final
            yield f"  {_score(rival.score):>7}{final}  {wording.value_text(rival.column)}: {rival.outcomes}"
        offering = {rival.test.position for rival in rivals}
        others = [
            wording.value_text(one.name) for at, one in enumerate(node.tree.columns) if at not in offering
        ]
        if rivals and others:
            yield f"  No test: {_some(others)}."
        yield f"  {self._verdict()}"

    def _contents(self) -> str:
        node = self.node
        size = f"{_weight(node.weight)} row{'s' * (node.weight != 1)}"
        if node.variance is not None:
            moments = node.tree.structure.moments[node.index].reshape(-1, 2)[: node.tree.n_predicted]
            means, variances = (
                " / ".join(wording.rounded_text(one, 6) for one in own) for own in moments.T.tolist()
            )
            return f"{size}, mean {means}, variance {variances}"
        pairs = zip(node.tree.classes, node.counts.tolist(), strict=True)
        classes = _some(
            [f"{wording.value_text(label)} {_weight(weight)}" for label, weight in pairs if weight]
        )
        return f"{size} ({classes}), entropy {abs(xlogx(node.counts / (node.weight or 1)).sum()):.3f}"

    def _verdict(self) -> str:
        node, winner = self.node, self.winner
        if winner and not node.is_leaf:
            best = max(self.rivals or (), key=lambda rival: rival.final)
            passed_over = not np.isclose(best.final, winner.final, rtol=1e-5, atol=0)
            aside = f" The recipe passes over {wording.value_text(best.column)}." * passed_over
            return f"Split on {wording.value_text(winner.column)}.{aside}"
        if winner:
            reason = (
                f"{self.stopped_by or 'A wrapper'} rejects the test on {wording.value_text(winner.column)}"
            )
        elif self.stopped_by:
            reason = f"{self.stopped_by} stops it"
        elif self.rivals is not None:
            reason = "No test is chosen" if self.rivals else "No column offers a test"
        elif node.variance or node.weight - node.counts.max() >= WEIGHT_TOLERANCE:
            reason = "A wrapper stops it"
        else:
            reason = "Its rows all agree"
        return f"Leaf: {wording.label_text(node)}. {reason}."


@attrs.frozen(eq=False)
class Removal:
    """A subtree that a pruner replaced, in the trees before and after it ran."""

    before: Node
    after: Node
    n_leaves_before: int
    n_leaves_after: int

    def __str__(self) -> str:
        path: list[str] = []
        node = self.before
        while node.parent and len(path) < MOST_SHOWN:
            path.append(str(node.condition))
            node = node.parent
        where = f"Where {'... and ' * bool(node.parent)}{' and '.join(path[::-1])}" if path else "At the root"
        old, new = (
            f"the test on {wording.value_text(node.test.column.name)} ({size} leaves)" if node.test
            else f"the leaf {wording.label_text(node)}"
            for node, size in ((self.before, self.n_leaves_before), (self.after, self.n_leaves_after))
        )  # fmt: skip
        return f"{where}, {old} gives way to {new}."


@attrs.frozen(eq=False, repr=False)
class Worked:
    """A fit, step by step. Print it."""

    steps: tuple[Step, ...]
    """Depth first."""
    criterion: str
    pruning: list[tuple[str, tuple[Removal, ...]]] = attrs.field(factory=list)
    """Each pruner's text, and what it removed."""

    def __str__(self) -> str:
        blocks = [f"Growing, with scores by {self.criterion}."]
        blocks += ["\n".join(step.lines()) for step in self.steps]
        for pruner, removals in self.pruning:
            heading = f"Pruning by {pruner}{':' if removals else ' removes nothing.'}"
            blocks.append("\n  ".join([heading, *map(str, removals)]))
        return "\n\n".join(blocks)

    def __repr__(self) -> str:
        return f"<Trace of {len(self.steps):,} nodes; print it>"
