"""The tree while it grows: nodes in the order in which threads happen to add them."""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats, Ints, Records
from dtcore.builder.children import Children
from dtcore.kernels.jit import brief_kernel
from dtcore.kernels.records import LINK, NO_TEST, TEST
from dtcore.tree import Structure


class Draft:
    def __init__(self, counts: Floats, moments: Floats) -> None:
        self._lock = threading.Lock()
        self._n_nodes, self._n_groups, self._n_surrogates = 1, 0, 0
        self._tests, self._links = NO_TEST.repeat(256), np.zeros(256, LINK)
        self._surrogates: list[Records] = []
        self._groups: list[Ints] = [np.empty((0, 2), np.int32)]
        self._shares, self._counts, self._moments = [np.ones(1)], [counts], [moments]

    def attach(self, children: Children) -> None:
        """Give the split nodes their tests and children, and tell the children their place."""
        with self._lock:
            children.first_id = self._n_nodes
            self._n_nodes += len(children.shares)
            if self._n_nodes > len(self._links):
                self._tests = _grown(self._tests, NO_TEST.repeat(2 * self._n_nodes))
                self._links = _grown(self._links, np.zeros(2 * self._n_nodes, LINK))
            _attach(
                children.batch.ids, children.nodes, children.tests, children.links, children.first_id,
                self._n_groups, self._n_surrogates, self._tests, self._links,
            )  # fmt: skip
            if len(children.surrogates):
                surrogates = children.surrogates.copy()
                surrogates["first_value"][surrogates["below"] < 0] += self._n_groups
                self._surrogates.append(surrogates)
                self._n_surrogates += len(surrogates)
            if len(children.groups):
                self._groups.append(children.groups)
                self._n_groups += len(children.groups)
            self._shares.append(children.shares)
            self._counts.append(children.counts)
            self._moments.append(children.moments)

    def structure(self) -> Structure:
        """The nodes in breadth-first order. Thresholds are still ranks, and counts still steered."""
        surrogates = np.concatenate(self._surrogates, dtype=TEST) if self._surrogates else np.empty(0, TEST)
        blocks: tuple[list[Any], ...] = self._groups, self._shares, self._counts, self._moments
        tests, links = self._tests[: self._n_nodes], self._links[: self._n_nodes]
        whole = Structure(tests, links, surrogates, *map(np.concatenate, blocks))
        self._counts.clear()  # with many classes, a third copy would be the peak of the fit's memory
        return whole.compact()[0]


def _grown(old: NDArray[Any], new: NDArray[Any]) -> NDArray[Any]:
    new.view(np.uint8)[: old.nbytes] = old.view(np.uint8)  # records copy slowly field by field
    return new


@brief_kernel
def _attach(
    ids: Ints, nodes: Ints, tests: Records, links: Records, first_id: int, first_group: int, first_surrogate: int,
    all_tests: Records, all_links: Records,
) -> None:  # fmt: skip
    for split in range(len(nodes)):
        node = ids[nodes[split]]
        all_tests[node], all_links[node] = tests[split], links[split]
        all_tests[node]["first_value"] += first_group if tests[split]["below"] < 0 else 0
        all_links[node]["first_child"] += first_id
        all_links[node]["first_surrogate"] += first_surrogate
