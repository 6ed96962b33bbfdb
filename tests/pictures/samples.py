"""Trees that are hard to draw."""

import numpy as np

from dtcore.data.table import Column
from tests.tree.by_hand import Ask, build, by_value, cut, fork, leaf

MARKUP = (
    "</script><script>window.ran = 1</script>",
    '<img src=x onerror="window.ran = 1">',
    "<!-- &amp; ]]> ]",
    r"$x^$ \N \G \l \\",
    'it\'s "so" ${x} $data',
    "two\nlines",
)


def named(name, values, classes=("no", "yes"), target="answer"):
    """One test with a branch for each value. Later branches are heavier, and the classes take turns."""
    leaves = [leaf(*np.eye(len(classes))[at % len(classes)] * (at + 1)) for at in range(len(values))]
    root = fork(by_value(0, *range(len(values))), *leaves)
    return build(root, [Column(name, "categorical", tuple(values))], Column(target, "categorical", classes))


def marked_up():
    return named(MARKUP[0], MARKUP, MARKUP[:4], MARKUP[1])


def grouped(n_values):
    """One subset test, with half of the values on each side."""
    column = Column("town", "categorical", tuple(f"town-{at}" for at in range(n_values)))
    return build(
        fork(Ask(0, listed={at: at % 2 for at in range(n_values)}), leaf(3, 1), leaf(1, 2)), [column]
    )


def bushy(n_leaves, seed=0):
    """A binary tree of uneven shape, in which leaf k takes x = k."""
    random = np.random.default_rng(seed)

    def grow(low, high):
        if high - low == 1:
            return leaf(*random.integers(1, 50, 2))
        middle = int(random.integers(low + 1, high))
        return fork(cut(0, middle - 0.5), grow(low, middle), grow(middle, high))

    return build(grow(0, n_leaves), [Column("x", "numeric")])


def regression():
    stand_in = cut(1, 4.5, 1, 0)
    root = fork(
        cut(0, 2.5), leaf(3, mean=10.0), leaf(1, mean=30.0), shares=[1, 0], surrogates=[stand_in], mean=15.0
    )
    return build(root, [Column("size", "numeric"), Column("age", "numeric")], Column("price", "numeric"))
