"""Find how far the values of a node's rows range."""

from dtcore.arrays import Bools, Ints
from dtcore.kernels.jit import kernel, signed
from dtcore.kernels.layouts import Entries


@kernel
def find_varying(entries: Entries, codes: Ints, varies: Bools) -> None:
    """Fill `varies[node, column]`: whether the node has two different known values."""
    for column in range(len(codes)):
        for node in range(len(varies)):
            seen, varies[node, column] = -1, False
            for row in entries.rows[entries.starts[node] : entries.starts[node + 1]]:
                code = codes[column, row]
                if code >= 0 and seen >= 0 and code != seen:
                    varies[node, column] = True
                    break
                seen = max(seen, code)


@kernel
def find_extremes(nodes: Ints, columns: Ints, entries: Entries, codes: Ints, extremes: Ints) -> None:
    """Fill `extremes[(lowest, highest), pair]` with the known codes of each pair of node and column, or -1."""
    for pair in range(len(nodes)):
        rows = entries.rows[entries.starts[nodes[pair]] : entries.starts[nodes[pair] + 1]]
        values, low, high = codes[columns[pair]], 2**32, -1
        for at in range(len(rows)):
            code = values[rows[at]]
            low, high = min(low, signed(code) & 0xFFFFFFFF), max(high, code)
        extremes[0, pair], extremes[1, pair] = low if high >= 0 else -1, high
