"""Random numbers that depend on nothing but a seed, so that no order of work can change them (SplitMix64)."""

import numpy as np

from dtcore.arrays import Floats, Ints, Seeds

MULTIPLIERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_STRIDE = np.uint64(0x9E3779B97F4A7C15)


def as_seeds(*numbers: int) -> Seeds:
    return np.array([number % 2**64 for number in numbers], np.uint64)


def mixed(seeds: Seeds) -> Seeds:
    """Each bit of the result depends on every bit of the seed."""
    for shift, multiplier in zip((30, 27), MULTIPLIERS, strict=True):
        seeds = (seeds ^ (seeds >> np.uint64(shift))) * multiplier
    return seeds ^ (seeds >> np.uint64(31))


def child_seeds(seeds: Seeds, branches: Ints) -> Seeds:
    """The seeds of the children on these branches of nodes with these seeds."""
    return mixed(seeds + (branches.astype(np.uint64) + np.uint64(1)) * _STRIDE)


def uniform(seeds: Seeds, n: int, stream: int) -> Floats:
    """[seed, n]: numbers from 0 to just below 1. Each stream gives other numbers."""
    starts = mixed(~seeds + mixed(as_seeds(stream)))
    return (child_seeds(starts[:, None], np.arange(n)) >> np.uint64(11)) * 2.0**-53
