"""Add up rows by value and label, into the cells that workers exchange."""

from typing import Any

from dtcore.arrays import Floats, Ints
from dtcore.kernels.jit import kernel, signed
from dtcore.kernels.packing import entry_of, pack_item, starts_value
from dtcore.kernels.weights import weight_of


@kernel
def add_up_cells(items: Ints, levels: Floats, entries: Any, cell_of: Ints, cells: Any) -> int:
    """Fill `cells` (values, labels, weights, terms) from a sorted list of `entries` (the last three).

    `levels` are the list's known values, and `cell_of[label]` is scratch. Returns the number of cells.
    """
    labels, weights, terms = entries
    new_values, new_labels, new_weights, new_terms = cells
    n_cells, level, first = 0, -1, 0
    for label in range(len(cell_of)):
        cell_of[label] = -1
    for at in range(len(items)):
        entry = entry_of(items[at])
        if starts_value(items[at]):
            level, first = level + 1, n_cells
            if level == len(levels):
                break
        cell = cell_of[labels[entry]]
        if cell < first:
            cell = cell_of[labels[entry]] = n_cells
            new_values[cell], new_labels[cell], new_weights[cell] = levels[level], labels[entry], 0.0
            for term in range(len(terms)):
                new_terms[term, cell] = 0.0
            n_cells += 1
        new_weights[cell] += weight_of(entry, weights)
        for term in range(len(terms)):
            new_terms[term, cell] += terms[term, entry]
    return n_cells


@kernel
def list_cells(values: Floats, gap: float, items: Ints) -> None:
    """The sorted list of cells that are in order. NaN, and a value within the gap, join the value before."""
    for cell in range(len(values)):
        items[cell] = pack_item(cell, signed(cell == 0 or values[cell - 1] + gap < values[cell]))
