"""A forest's trees in about a third of their own memory. Each is unpacked, exactly as it was, when it is asked for."""

import operator
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple, overload

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats, Ints, Records, frozen, join_records
from dtcore.data import Column
from dtcore.kernels import voting
from dtcore.kernels.records import CATEGORIES, KNOWN, LINK, NO_TEST, NONE, TEST
from dtcore.kernels.voting import HOP, MOST_SLOTS, SHARED_STEPS, Grove, lay_out_hops, list_nonzero
from dtcore.tree import Model, Structure, Tree
from dtcore.tree.slopes import Slopes
from dtcore.tree.structure import LISTS, offsets, spans

_WHOLE_FIELDS = ("kind", "column", "below", "otherwise", "n_values")


class Rest(NamedTuple):
    """What a tree has besides that which prediction reads. Whole numbers take the smallest type that holds them."""

    n_children: Ints
    n_surrogates: Ints
    thresholds: Floats
    """[test]: those of the inner nodes, and then the surrogates."""
    fields: list[Ints]
    """For each of `_WHOLE_FIELDS`, `[test]`."""
    lists: dict[str, NDArray[Any]]
    """`groups`, `bounds` and `terms`, in the order of the tests."""
    shares: NDArray[Any]
    n_labels: int
    n_counts: Ints
    """[node]: how many of its counts are not 0."""
    counted: Ints
    """[count]: its label."""
    counts: NDArray[Any]
    moments: Floats
    labels: Ints
    slopes: Slopes | None
    notes: dict[str, Any]


class Packed(NamedTuple):
    """One tree, on its way into a forest."""

    grove: Grove
    rest: Rest
    shared: dict[str, Any]
    """The fields of `Model`."""


def count_slots(columns: Sequence[Column]) -> Ints:
    """[column]: its slots (see `kernels.voting`)."""
    sizes = np.array([2 + len(own.categories) * (own.kind == "categorical") for own in columns], np.int64)
    return np.where(sizes <= MOST_SLOTS, sizes, 2)


def pack(tree: Tree, n_slots: Ints) -> Packed:
    """The tree must be valid."""
    structure, size = tree.structure, tree.n_nodes
    n_children, n_surrogates = (structure.links[name].copy() for name in ("n_children", "n_surrogates"))
    inner = (n_children > 0).nonzero()[0]
    tests, n_surrogates = structure.tests.take(inner), n_surrogates.take(inner)
    if n_surrogates.any():
        own = spans(structure.links["first_surrogate"][inner], n_surrogates)
        tests = join_records([tests, structure.surrogates.take(own)])
    lists, kinds = _listed(tests, structure), tests["kind"]

    has_table = (kinds == CATEGORIES) | (kinds == KNOWN)
    steps = np.empty(len(SHARED_STEPS) + n_slots.take(tests["column"][has_table]).sum(), np.int8)
    hops, asked, steps[: len(SHARED_STEPS)] = (
        np.empty(size, HOP),
        np.empty((len(inner), 3), np.int32),
        SHARED_STEPS,
    )
    n_steps, n_asked = lay_out_hops(structure.routes, structure.shares, n_slots, hops, steps, asked)
    asked_tests, ways = structure.tests.take(asked[:n_asked, 0]), asked[:n_asked, 1:].copy()
    asked_lists, outputs = _listed(asked_tests, structure).values(), _nonzero(tree.values)
    grove = Grove._make(
        [np.empty(0, np.int64), hops, steps[:n_steps], asked_tests, ways, *asked_lists, *outputs]
    )

    stops, counted, counts = _nonzero(structure.counts)
    stops[1:] -= stops[:-1].copy()
    rest = Rest(
        n_children=_narrow(n_children),
        n_surrogates=_narrow(n_surrogates),
        thresholds=tests["threshold"].copy(),
        fields=[_narrow(tests[name].copy()) for name in _WHOLE_FIELDS],
        lists=lists | {"groups": _narrow(lists["groups"])},
        shares=_narrow(structure.shares),
        n_labels=structure.counts.shape[1],
        n_counts=_narrow(stops),
        counted=_narrow(counted),
        counts=_narrow(counts),
        moments=structure.moments,
        labels=_narrow(tree.labels),
        slopes=tree.slopes,
        notes=tree.notes,
    )
    return Packed(grove, rest, {own.name: getattr(tree, own.name) for own in attrs.fields(Model)})


class PackedTrees(Sequence[Tree]):
    """A sequence of trees, each made when it is asked for. Keep one in a variable to use it many times."""

    def __init__(self, packed: Sequence[Packed]) -> None:
        self.shared, self.rests = packed[0].shared, [one.rest for one in packed]
        groves = [one.grove for one in packed]
        sizes = [
            [*map(len, (g.hops, g.steps, g.tests, g.groups, g.bounds, g.terms, g.values))] for g in groves
        ]
        arrays: list[Any] = list(zip(*groves, strict=True))[1:]
        joined = (join_records(own) if own[0].dtype.names else np.concatenate(own) for own in arrays)
        self.grove = Grove._make([np.cumsum([[0] * 7, *sizes], axis=0), *joined])
        self._alive = weakref.WeakValueDictionary[int, Tree]()

    def __len__(self) -> int:
        return len(self.rests)

    @overload
    def __getitem__(self, which: int) -> Tree: ...
    @overload
    def __getitem__(self, which: slice) -> list[Tree]: ...
    def __getitem__(self, which: int | slice) -> Tree | list[Tree]:
        if isinstance(which, slice):
            return [self[position] for position in range(len(self))[which]]
        if not -len(self) <= operator.index(which) < len(self):
            raise IndexError(f"There is no tree {which}: the forest has {len(self)}, counted from 0.")
        position = int(which) % len(self)
        return self._alive.get(position) or self._alive.setdefault(position, self._unpack(position))

    def __repr__(self) -> str:
        return f"<{len(self):,} trees>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_alive": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _alive=weakref.WeakValueDictionary())

    def _unpack(self, position: int) -> Tree:
        rest, grove, size = self.rests[position], self.grove, len(self.rests[position].n_children)
        inner, links = rest.n_children.nonzero()[0], np.zeros(size, LINK)
        links["n_children"], links["n_surrogates"][inner] = rest.n_children, rest.n_surrogates
        links["first_child"] = np.where(rest.n_children, 1 + offsets(rest.n_children), NONE)
        links["first_surrogate"] = offsets(links["n_surrogates"])
        used, tests = np.zeros(len(rest.thresholds), TEST), NO_TEST.repeat(size)
        for name, values in zip(("threshold", *_WHOLE_FIELDS), (rest.thresholds, *rest.fields), strict=True):
            used[name] = values
        for kind in LISTS:
            is_own = used["kind"] == kind
            used["first_value"][is_own] = offsets(used["n_values"][is_own])
        tests[inner] = used[: len(inner)]
        structure = Structure(
            tests=tests,
            links=links,
            surrogates=used[len(inner) :],
            shares=rest.shares.astype(np.float64),
            counts=_dense(rest.n_counts, rest.counted, rest.counts, rest.n_labels),
            moments=rest.moments,
            **rest.lists | {"groups": rest.lists["groups"].astype(np.int32)},
        )
        nodes, listed = (
            slice(*grove.starts[position : position + 2, at]) for at in (voting.NODE, voting.OUTPUT)
        )
        n_outputs = len(self.shared["outputs"] or self.shared["target"].categories) or 1
        sizes = np.diff(grove.last_output[nodes], prepend=0)
        values = _dense(sizes, grove.outputs[listed], grove.values[listed], n_outputs)
        fields: dict[str, Any] = self.shared | {"notes": rest.notes, "slopes": rest.slopes}
        return Tree(structure=structure, values=values, labels=rest.labels.astype(np.int64), **fields)


def _listed(tests: Records, structure: Structure) -> dict[str, NDArray[Any]]:
    """What these tests list, in their order. Each `first_value` is changed to its place there."""
    lists = {}
    for kind, name in LISTS.items():
        whole = getattr(structure, name)
        own = (tests["kind"] == kind).nonzero()[0] if len(whole) else ()
        if not len(own):
            lists[name] = np.empty((0, *whole.shape[1:]), whole.dtype)
            continue
        sizes = tests["n_values"][own]
        lists[name] = whole.take(spans(tests["first_value"][own], sizes), 0)
        tests["first_value"][own] = offsets(sizes)
    return lists


def _nonzero(dense: Floats) -> tuple[Ints, Ints, Floats]:
    """Where each row's cells that are not 0 stop, their places, and their values."""
    stops, places, values = (
        np.empty(len(dense), np.uint32),
        np.empty(dense.size + 1, np.int32),
        np.empty(dense.size + 1),
    )
    size = list_nonzero(frozen(np.ascontiguousarray(dense)), stops, places, values)
    return stops, places[:size].copy(), values[:size].copy()


def _dense(sizes: Ints, places: Ints, values: NDArray[Any], width: int) -> Floats:
    dense = np.zeros((len(sizes), width))
    dense[np.arange(len(sizes)).repeat(sizes), places] = values
    return dense


def _narrow(array: NDArray[Any]) -> NDArray[Any]:
    """The same numbers in the smallest signed type that holds them. None is far below 0."""
    most = np.maximum.reduce(array, axis=None, initial=0)
    if most >= 2**31:
        return array
    narrow = array.astype(np.int8 if most < 2**7 else np.int16 if most < 2**15 else np.int32)
    return narrow if array.dtype.kind != "f" or (narrow == array).all() else array
