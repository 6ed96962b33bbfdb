"""Why a row gets its prediction: the tests that it passed, in words."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import attrs

from dtcore.arrays import Floats
from dtcore.export import wording
from dtcore.tree.conditions import Test, value_at_cut
from dtcore.tree.leaves import LinearModel, Probabilities
from dtcore.tree.nodes import Node
from dtcore.tree.terms import Term

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree


@attrs.frozen(repr=False)
class Step:
    """One test that a row passed."""

    node: Node
    """Where it led."""
    share: float
    """The part of the row at the test that went this way."""
    text: str

    def __repr__(self) -> str:
        return self.text


@attrs.frozen
class Path:
    """The way that one part of a row went."""

    node: Node
    """Where it ended."""
    weight: float
    _steps: dict[int, Step] = attrs.field(repr=False, eq=False)
    """The steps of all the row's paths, by the index of the node that each leads to."""

    @property
    def steps(self) -> tuple[Step, ...]:
        """From the root down."""
        steps, index, parents = [], self.node.index, self.node.tree.structure.parents
        while index:
            steps.append(self._steps[index])
            index = parents.item(index)
        return tuple(reversed(steps))


@attrs.frozen(repr=False)
class Explanation:
    """A prediction and the paths behind it. It prints in words."""

    prediction: Any
    probabilities: dict[Any, float]
    """By class; empty for regression."""
    paths: tuple[Path, ...]
    """One, unless missing values shared the row among branches. Their weights sum to 1."""
    lines: tuple[str, ...]
    """The prediction, then each step. Steps that only part of the row took are indented."""
    line_nodes: tuple[int, ...]
    """For each line, the index of the node that the row has then reached."""

    def __repr__(self) -> str:
        return "\n".join(self.lines)


def explain_each(tree: "Tree", X: Any, *, full: bool = False) -> Iterator[Explanation]:
    """See `Tree.explain_each`."""
    cells, unseen, _ = tree._encoded(X, tree.columns_used)
    values = tree.predict_encoded(cells)
    predictions = tree.labels_encoded(cells).tolist()
    return (_explain(tree, *each, unseen, full) for each in zip(cells, values, predictions, strict=True))


def _explain(
    tree: "Tree", cells: Floats, values: Floats, prediction: Any, unseen: dict[str, int], full: bool
) -> Explanation:
    probabilities = {}
    if isinstance(tree.root.leaf, Probabilities):
        probabilities = dict(zip(tree.classes, values.tolist(), strict=True))
        headline = _class_headline(tree, prediction, probabilities[prediction])
    else:
        predicted = values[: tree.n_predicted].tolist()
        headline = wording.outputs_text(tree, predicted, full=full)
        prediction = prediction if len(predicted) == 1 else tuple(predicted)
    lines, line_nodes, paths, taken = [headline], [0], [], {}
    stack: list[tuple[Node, float, Step | None, int]] = [(tree.root, 1.0, None, 0)]
    while stack:
        node, weight, step, indent = stack.pop()
        if step is not None:
            lines.append("|   " * indent + step.text)
            line_nodes.append(node.index)
            indent += step.share < 1
            taken[node.index] = step
        steps = list(_steps(node, cells, unseen, full))
        stack.extend((onward.node, weight * onward.share, onward, indent) for onward in reversed(steps))
        if not steps:
            paths.append(Path(node, weight, taken))
            lines.append("|   " * indent + _ending(node, cells, weight, full))
            line_nodes.append(node.index)
    return Explanation(prediction, probabilities, tuple(paths), tuple(lines), tuple(line_nodes))


def _class_headline(tree: "Tree", label: Any, probability: float) -> str:
    text = f"{wording.value_text(tree.target.name)} = {wording.value_text(label)}"
    text += f", with probability {wording.percent_text(probability)}"
    text += f" ({wording.adjustment_text(tree)})" if tree.adjustment else ""
    return text if tree.costs is None else f"{text} and the least expected cost"


def _steps(node: Node, cells: Floats, unseen: dict[str, int], full: bool) -> Iterator[Step]:
    if node.test is None:
        return
    decider, branch = node.decide_branch(cells)
    lack = "" if decider is node.test else _lack(node.test, cells, unseen)
    if decider is None:
        for child, condition in zip(node.children, node.conditions, strict=True):
            if child.share:
                share = child.share if node.missing == "shared" else 1.0
                goes = f"{wording.percent_text(share) if share < 1 else 'the row'} goes"
                passed = wording.condition_text(condition, full=full)
                to = "to the branch for that" if condition.is_empty else f"with {passed}"
                yield Step(child, share, f"{lack}, so {goes} {to}")
    elif branch is not None:
        passed, fact = wording.condition_text(node.conditions[branch], full=full), _fact(decider, cells)
        if decider is not node.test:
            text = f"{lack}, but {fact}, which stands for {passed}"
        else:
            text = fact if fact == passed else f"{fact}, so {passed}"
        yield Step(node.child(branch), 1.0, text)


def _readers(test: Test) -> tuple[Test | Term, ...]:
    """One part of the test for each column that it reads."""
    return test.terms or (test,)


def _lack(test: Test, cells: Floats, unseen: dict[str, int]) -> str:
    """Why a test has no value for the row."""
    names = [each.column.name for each in _readers(test) if math.isnan(cells[each.position])]
    if not names:  # infinite values cancelled
        return f"{_fact(test, cells)}, which give the sum no value"
    state = "unknown or missing" if names[0] in unseen else "missing"
    return f"{' and '.join(map(wording.value_text, names))} {'are' if names[1:] else 'is'} {state}"


def _fact(test: Test, cells: Floats) -> str:
    facts = []
    for each in _readers(test):
        column, cell = each.column, cells.item(each.position)
        value = value_at_cut(column, cell) if column.kind == "numeric" else column.categories[int(cell)]
        facts.append(f"{wording.value_text(column.name)} = {wording.value_text(value)}")
    return " and ".join(facts)


def _ending(node: Node, cells: Floats, weight: float, full: bool) -> str:
    cause = "" if node.test is None else f"{_fact(node.test, cells)}, which had no training rows here "
    label, leaf = wording.label_text(node, full=full), node.leaf
    if isinstance(leaf, LinearModel) and leaf.terms:
        label += f" = {wording.output_text(node.tree, leaf.at(cells))}"
    part = "" if weight == 1 else f", for {wording.percent_text(weight)} of the row"
    counted = f" in the training rows{wording.unweighted_text(node.tree)}" if node.tree.adjustment else ""
    return f"{cause}-> {label} {wording.support_text(node)}{counted}{part}"
