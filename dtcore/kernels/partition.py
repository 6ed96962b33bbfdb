"""Give each entry of a split node its branch, and measure the children."""

from dtcore.arrays import Floats, Ints
from dtcore.kernels.jit import kernel, signed, step, unsigned
from dtcore.kernels.layouts import ChildSizes, Division, Entries, Fetched
from dtcore.kernels.packing import code_of, plain_branch
from dtcore.kernels.records import MISSING, NONE, Routes
from dtcore.kernels.route import Codes, branch_of_codes, branch_of_each, fetch_codes
from dtcore.kernels.weights import weight_of


@kernel
def assign_branches(
    nodes: Ints,
    routes: Routes,
    table: Codes,
    entries: Entries,
    fetched: Fetched,
    pairs: Ints,
    lookup: Ints,
    branches: Ints,
) -> None:
    """Fill `branches[entry]` at these nodes, each of which has the test at its own place in `routes`.

    `pairs[test]` is the fetched pair that has its keys, or -1. It is empty if none has.
    """
    for split in range(len(nodes)):
        start, stop = entries.starts[nodes[split]], entries.starts[nodes[split] + 1]
        rows, own, column = entries.rows[start:stop], branches[start:stop], routes.tests[split]["column"]
        if len(pairs) and pairs[split] >= 0:
            keys, coarse_bits = fetched.keys[fetched.first[pairs[split]] :], fetched.coarse_bits[column]
            for at in range(len(own)):
                own[at] = code_of(signed(keys[at]), coarse_bits)
        else:
            fetch_codes(table.codes[column], rows, own)
        branch_of_codes(routes, split, table, rows, lookup, own)


@kernel
def tabulate_tests(
    nodes: Ints,
    routes: Routes,
    table: Codes,
    entries: Entries,
    terms: Floats,
    first: Ints,
    statistics: Floats,
    missing: Floats,
    scratch: Ints,
) -> int:
    """Add each test's entries to `statistics[first[test] + branch]` or `missing[test]`, which start as 0.

    Returns a test that has no branch for a known value, or NONE. `scratch` has room for a node and a lookup.
    """
    n_labels = statistics.shape[1] - len(terms)
    for test in range(len(nodes)):
        start, stop = entries.starts[nodes[test]], entries.starts[nodes[test] + 1]
        branches = scratch[: stop - start]
        branch_of_each(routes, test, table, entries.rows[start:stop], scratch[stop - start :], branches)
        for entry in range(start, stop):
            branch = branches[entry - start]
            if branch == NONE:
                return test
            own = statistics[first[test] + branch] if branch >= 0 else missing[test]
            own[entries.labels[entry]] += weight_of(entry, entries.weights)
            for term in range(len(terms)):
                own[n_labels + term] += terms[term, entry]
    return NONE


@step
def _count_entries(
    split: int, division: Division, entries: Entries, lost: Floats, children: ChildSizes
) -> int:
    """Count a split's own entries for each child, and weigh the others in `lost[label]`. Returns their number.

    An entry that a surrogate placed, or that one child takes whole, is added to that child's counts. Its branch
    becomes a plain one.
    """
    first_child, n_children = division.links[split]["first_child"], division.links[split]["n_children"]
    start, stop = entries.starts[division.nodes[split]], entries.starts[division.nodes[split] + 1]
    branches, n_own, n_lost, n_second, n_other = division.branches, children.n_own[first_child:], 0, 0, 0
    for label in range(len(lost)):
        lost[label] = 0.0
    if n_children == 2:  # the common case, which is counted many rows at a time
        for entry in range(unsigned(start), unsigned(stop)):
            n_second, n_other = n_second + (branches[entry] == 1), n_other + (branches[entry] < 0)
        n_own[0], n_own[1] = stop - start - n_second - n_other, n_second
    else:
        for entry in range(unsigned(start), unsigned(stop)):
            n_own[unsigned(max(branches[entry], 0))] += branches[entry] >= 0
            n_other += branches[entry] < 0
    host, n_hosts = MISSING, 0
    for branch in range(n_children if n_other else 0):
        host = branch if division.shares[first_child + branch] == 1 else host
        n_hosts += division.shares[first_child + branch] > 0
    for entry in range(unsigned(start), unsigned(stop if n_other else start)):
        if branches[entry] < 0:
            branch = branches[entry] = (
                plain_branch(branches[entry])
                if branches[entry] != MISSING
                else host
                if n_hosts == 1
                else MISSING
            )
            if branch < 0:
                lost[entries.labels[entry]] += weight_of(entry, entries.weights)
                n_lost += 1
            else:
                children.counts[first_child + branch, entries.labels[entry]] += weight_of(
                    entry, entries.weights
                )
                n_own[branch] += 1
    return n_lost


@kernel
def count_children(
    division: Division,
    entries: Entries,
    first_branch: Ints,
    known: Floats,
    lost: Floats,
    children: ChildSizes,
) -> int:
    """Fill `children`, which starts as 0. Returns a split that has entries with nowhere to go, or NONE.

    `known[first_branch[split] + branch, label]` holds the rows with a value, and `lost[label]` is scratch.
    """
    counts, shares = children.counts, division.shares
    for split in range(len(division.nodes)):
        n_lost, total_share = _count_entries(split, division, entries, lost, children), 0.0
        for branch in range(division.links[split]["n_children"]):
            child, at = division.links[split]["first_child"] + branch, first_branch[split] + branch
            weight = most = 0.0
            for label in range(len(lost)):
                counts[child, label] += known[at, label] if at < first_branch[split + 1] else 0.0
                counts[child, label] += shares[child] * lost[label]
                weight += counts[child, label]
                most = max(most, counts[child, label])
            children.weight[child], children.minority[child], children.split[child] = (
                weight,
                weight - most,
                split,
            )
            children.n_entries[child] = children.n_own[child] + (n_lost if shares[child] > 0 else 0)
            total_share += shares[child]
        if n_lost and total_share == 0:
            return split
    return NONE


@step
def _sum_powers(
    split: int, division: Division, entries: Entries, y: Floats, power: int, known: Floats, moments: Floats
) -> None:
    """Set `moments[child, 1]` to the weighted sum of a power of the distances from `moments[child, 0]`.

    Where that is NaN, it first becomes one of the child's own values. `known[child]` weighs those values.
    """
    first_child, shares = division.links[split]["first_child"], division.shares
    stop_child = first_child + division.links[split]["n_children"]
    first_sharer, stop_sharer = stop_child, first_child
    for child in range(first_child, stop_child):
        moments[child, 1] = known[child] = 0.0
        if shares[child] > 0:
            first_sharer, stop_sharer = min(first_sharer, child), child + 1
    for entry in range(entries.starts[division.nodes[split]], entries.starts[division.nodes[split] + 1]):
        branch, value, weight = (
            division.branches[entry],
            y[entries.rows[entry]],
            weight_of(entry, entries.weights),
        )
        first = first_child + branch if branch >= 0 else first_sharer
        for child in range(first, first + 1 if branch >= 0 else stop_sharer):
            part = weight if branch >= 0 else weight * shares[child]
            if part > 0 and value == value:
                known[child] += part
                if moments[child, 0] != moments[child, 0]:
                    moments[child, 0] = value
                distance = value - moments[child, 0]
                moments[child, 1] += part * distance * (distance if power == 2 else 1.0)


@kernel
def measure_quantity(division: Division, entries: Entries, y: Floats, known: Floats, moments: Floats) -> None:
    """Fill `moments[child, (mean, variance)]` of the known `y[row]`. They start as NaN. `known` is scratch.

    Sums run from one of the child's own values, and then from its mean. So a huge offset costs no precision,
    and equal values give a variance of exactly 0.
    """
    for split in range(len(division.nodes)):
        first = division.links[split]["first_child"]
        for power in range(1, 3):
            _sum_powers(split, division, entries, y, power, known, moments)
            for child in range(first, first + division.links[split]["n_children"]):
                moments[child, 1] /= known[child]
                moments[child, 0] += moments[child, 1] if power == 1 else 0.0
