"""Which parts of a large tree a picture shows: the heaviest, and those that a row reaches."""

import heapq
import math
from collections.abc import Mapping

import attrs

from dtcore.tree import Node

BRANCHES_AT_ONCE = 4
"""A test opens this wide. Further branches compete with other subtrees, so one wide test can't take all."""

FIRST, ALWAYS = 1, 2


@attrs.frozen
class Part:
    """What one card stands for: a node, or several light siblings bundled together."""

    nodes: tuple[Node, ...]
    parent: int | None
    """Its parent's place in the list of parts."""
    is_folded: bool


def fold(root: Node, max_leaves: int | None, max_depth: int | None, urgency: Mapping[int, int]) -> list[Part]:
    """The parts to show, depth first. At most `max_leaves` of them have no parts beneath.

    `urgency` is by node index. FIRST nodes open before heavier ones, and ALWAYS nodes even past `max_leaves`.
    """
    last_depth = math.inf if max_depth is None else root.depth + max_depth
    hidden = None if max_leaves is None else _hide_lightest(root, max_leaves, last_depth, urgency)
    parts: list[Part] = []
    stack: list[tuple[tuple[Node, ...], int | None]] = [((root,), None)]
    while stack:
        nodes, parent = stack.pop()
        node = nodes[0]
        is_tip = len(nodes) > 1 or node.is_leaf
        is_open = not is_tip and (node.depth < last_depth if hidden is None else node.index in hidden)
        if is_open:
            bundle = sorted(hidden[node.index] if hidden else (), key=lambda child: child.index)
            if bundle:
                stack.append((tuple(bundle), len(parts)))
            bundled = {child.index for child in bundle}
            stack.extend(
                ((each,), len(parts)) for each in reversed(node.children) if each.index not in bundled
            )
        parts.append(Part(nodes, parent, len(nodes) > 1 or not (is_open or node.is_leaf)))
    return parts


def _hide_lightest(
    root: Node, max_leaves: int, last_depth: float, urgency: Mapping[int, int]
) -> dict[int, list[Node]]:
    """For each open node's index, the children that stay bundled. The heaviest folded part opens first."""
    hidden: dict[int, list[Node]] = {}
    queue: list[tuple[int, float, int, Node]] = []

    def rank(node: Node) -> int:
        return urgency.get(node.index, 0)

    def offer(node: Node, urgent: int, weight: float) -> None:
        if not node.is_leaf and node.depth < last_depth:
            heapq.heappush(queue, (-urgent, -weight, node.index, node))

    offer(root, rank(root), root.weight)
    room = max_leaves - 1
    while queue and (room > 0 or -queue[0][0] == ALWAYS):
        urgent, negative_weight, index, node = heapq.heappop(queue)
        step = 1
        if index not in hidden:
            hidden[index] = sorted(node.children, key=lambda child: (rank(child), child.weight, -child.index))
            step = 1 if urgent else min(BRANCHES_AT_ONCE - 1, room)
        waiting = hidden[index]
        shown = [waiting.pop() for _ in range(len(waiting) if len(waiting) <= step + 1 else step)]
        room -= len(shown) - (not waiting)
        for child in shown:
            offer(child, rank(child), child.weight)
        if waiting:
            offer(node, rank(waiting[-1]), -negative_weight - sum(child.weight for child in shown))
    return hidden
