"""Give each row of a split node its branch, and measure the children."""

import numpy as np

from dtcore.arrays import Floats, Ints, Records
from dtcore.kernels.jit import kernel, unsigned
from dtcore.kernels.records import MISSING, Routes
from dtcore.kernels.route import Codes, branch_of_each

SPLIT, SIZE, N_OWN = range(3)
"""The rows of `children[field, child]`: its parent's split, its entries, and those that are not shared out."""


@kernel
def assign_branches(
    nodes: Ints, routes: Routes, starts: Ints, rows: Ints, table: Codes, lookup: Ints, branches: Ints
) -> None:
    """Give each entry of these nodes its branch."""
    for split in range(len(nodes)):
        start, stop = starts[nodes[split]], starts[nodes[split] + 1]
        branch_of_each(routes, split, table, rows[start:stop], lookup, branches[start:stop])


@kernel
def count_children(
    nodes: Ints, links: Records, first_branch: Ints, known: Floats, shares: Floats,
    starts: Ints, classes: Ints, weights: Floats, branches: Ints, lost: Floats,
    children: Ints, counts: Floats, measures: Floats,
) -> int:  # fmt: skip
    """Fill `children`, `counts[child, class]` and `measures[(weight, errors), child]`, which start as 0.

    Returns a split that has rows with nowhere to go, or -1. Surrogates' decisions become plain branches.
    """
    n_classes = counts.shape[1]
    for split in range(len(nodes)):
        first_child, n_children = links[split]["first_child"], links[split]["n_children"]
        start, stop = starts[nodes[split]], starts[nodes[split] + 1]
        n_own, n_lost, total_share = children[N_OWN, first_child:], 0, 0.0
        for label in range(n_classes):
            lost[label] = 0.0
        n_second = n_other = 0
        for entry in range(unsigned(start), unsigned(stop if n_children == 2 else start)):
            n_second, n_other = n_second + (branches[entry] == 1), n_other + (branches[entry] < 0)
        if n_children == 2 and not n_other:  # the common case, which is counted many rows at a time
            n_own[0], n_own[1], start = stop - start - n_second, n_second, stop
        for entry in range(unsigned(start), unsigned(stop)):
            branch = branches[entry]
            if branch < 0:
                weight = weights[entry] if len(weights) else 1.0
                if branch == MISSING:
                    lost[classes[entry]] += weight
                    n_lost += 1
                    continue
                branch = branches[entry] = MISSING - 1 - branch
                counts[first_child + branch, classes[entry]] += weight
            n_own[unsigned(branch)] += 1
        for branch in range(n_children):
            child, at, weight, most = first_child + branch, first_branch[split] + branch, 0.0, 0.0
            for label in range(n_classes):
                counts[child, label] += known[at, label] if at < first_branch[split + 1] else 0.0
                counts[child, label] += shares[child] * lost[label]
                weight += counts[child, label]
                most = max(most, counts[child, label])
            measures[0, child], measures[1, child] = weight, weight - most
            children[SPLIT, child] = split
            children[SIZE, child] = n_own[branch] + (n_lost if shares[child] > 0 else 0)
            total_share += shares[child]
        if n_lost and total_share == 0:
            return split
    return -1


@kernel
def measure_targets(
    nodes: Ints, links: Records, shares: Floats, starts: Ints, rows: Ints, weights: Floats, branches: Ints,
    y: Floats, child_weight: Floats, moments: Floats, sums: Floats,
) -> None:  # fmt: skip
    """Fill `moments[child, (mean, variance)]`. Sums run from one of the child's own targets, then from its mean.

    So a huge offset costs no precision, and equal targets give a variance of exactly 0.
    """
    for split in range(len(nodes)):
        first_child, n_children = links[split]["first_child"], links[split]["n_children"]
        first_sharer, stop_sharer = first_child + n_children, first_child
        for child in range(first_child, first_child + n_children):
            if shares[child] > 0:
                first_sharer, stop_sharer = min(first_sharer, child), child + 1
        for power in range(2):
            for child in range(first_child, first_child + n_children):
                sums[child] = 0.0
                moments[child, 0] = moments[child, 0] if power else np.nan
            for entry in range(starts[nodes[split]], starts[nodes[split] + 1]):
                branch, target = branches[entry], y[rows[entry]]
                weight = weights[entry] if len(weights) else 1.0
                first = first_child + branch if branch >= 0 else first_sharer
                for child in range(first, first + 1 if branch >= 0 else stop_sharer):
                    part = weight if branch >= 0 else weight * shares[child]
                    if part > 0:
                        if moments[child, 0] != moments[child, 0]:
                            moments[child, 0] = target
                        distance = target - moments[child, 0]
                        sums[child] += part * distance * (distance if power else 1.0)
            for child in range(first_child, first_child + n_children):
                moments[child, power] = sums[child] / child_weight[child] + (
                    0.0 if power else moments[child, 0]
                )
