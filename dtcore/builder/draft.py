"""Trees while they grow: nodes in the order in which threads happen to add them."""

import threading
from collections.abc import Callable, Iterator

import attrs
import numpy as np

from dtcore.arrays import Floats, Ints, Records, join_records, lazy
from dtcore.builder.children import Offspring
from dtcore.index.ranked import RankedTests, join_tests
from dtcore.kernels.records import LINK, NO_TEST, NONE
from dtcore.targets import Summary
from dtcore.tree import Structure
from dtcore.tree.structure import offsets, spans

_LEAF = RankedTests(NO_TEST, np.array([NONE], np.int32))
_NO_LINK = np.zeros(1, LINK)


class Draft:
    """The roots are its first nodes. Each step of growth adds a block: some tests, and all their children."""

    def __init__(self, roots: Summary) -> None:
        self._lock, self._n_nodes = threading.Lock(), len(roots.weight)
        self._n_roots = self._n_nodes
        # The first block holds the roots, and the one test and link that all leaves share.
        self._ids: list[Ints] = [np.empty(0, np.int64)]
        self._tests, self._links, self._first_ids = [_LEAF], [_NO_LINK], [0]
        self._shares: list[Floats] = [np.ones(self._n_nodes)]
        self._counts, self._moments = [roots.counts], [roots.moments]

    def attach(self, ids: Ints, children: Offspring) -> int:
        """Give these nodes their tests and children. Returns the place of the first child."""
        with self._lock:
            first_id, self._n_nodes = self._n_nodes, self._n_nodes + len(children.shares)
            self._ids.append(ids)
            self._first_ids.append(first_id)
            self._tests.append(children.tests)
            self._links.append(children.links)
            self._shares.append(children.shares)
            self._counts.append(children.summary.counts)
            self._moments.append(children.summary.moments)
        return first_id

    def structures(self, place: Callable[[RankedTests], Records]) -> Iterator[Structure]:
        """Each root's tree in turn, where one call of `place` can give the thresholds of all."""
        whole, tests, test_of = self._whole
        placed = place(tests)
        whole = attrs.evolve(whole, tests=placed.take(test_of), surrogates=placed)
        return (whole.compact(root=root)[0] for root in range(self._n_roots))

    def structure(self, root: int, place: Callable[[RankedTests], Records]) -> Structure:
        """One root's tree, in breadth-first order, with the thresholds that `place` gives. Its counts are steered."""
        _, tests, test_of = self._whole
        tree, kept = self._ranked.compact(root=root)
        links, size = tree.links.copy(), tree.n_nodes
        used = np.append(test_of[kept], spans(links["first_surrogate"], links["n_surrogates"]))
        placed, links["first_surrogate"] = place(tests.take(used)), offsets(links["n_surrogates"])
        return attrs.evolve(tree, tests=placed[:size], links=links, surrogates=placed[size:])

    def places(self, root: int) -> dict[int, int]:
        """Where each node of one root's tree is in its `structure`, by its place in the draft."""
        return {node: place for place, node in enumerate(self._ranked.compact(root=root)[1].tolist())}

    @lazy
    def _ranked(self) -> Structure:
        whole, tests, test_of = self._whole
        return attrs.evolve(whole, tests=tests.records.take(test_of))

    @lazy
    def _whole(self) -> tuple[Structure, RankedTests, Ints]:
        """All the nodes without their tests, all the tests and surrogates, and each node's place among those."""
        tests, links, n_links = (
            join_tests(self._tests),
            join_records(self._links),
            list(map(len, self._links)),
        )
        first_test = offsets(np.array([len(block.above) for block in self._tests]))
        links["first_child"] += np.repeat(self._first_ids, n_links)
        links["first_surrogate"] += (first_test + n_links).repeat(n_links)
        link_of = np.zeros(self._n_nodes, np.int64)
        link_of[np.concatenate(self._ids)] = np.arange(1, len(links))
        test_of = spans(first_test, np.array(n_links))[link_of]
        shares, counts, moments = map(np.concatenate, (self._shares, self._counts, self._moments))
        own, lists = (NO_TEST, links.take(link_of)), (tests.given_bounds, tests.terms)
        whole = Structure(*own, tests.records, tests.groups, shares, counts, moments, *lists)
        self._counts.clear()  # with many classes, a third copy would be the peak of the fit's memory
        return whole, tests, test_of
