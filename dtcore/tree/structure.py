"""A tree's nodes as flat arrays, in breadth-first order. Node 0 is the root."""

import attrs

from dtcore.arrays import Floats, Ints, Records


@attrs.frozen(eq=False)
class Structure:
    """The tests of a tree, and the training weight that reached each node.

    At an inner node, a row with a value takes the branch that the test gives. Where the test gives none (a
    known category that had no rows here), the row ends at this node. A row without a value tries the
    surrogates, and failing those goes down every child in proportion to `shares`. Where the children's
    shares are all 0, such a row is refused. A child that no value leads to is for missing rows alone.
    """

    tests: Records
    """TEST[node]"""
    links: Records
    """LINK[node]"""
    surrogates: Records
    """TEST[surrogate]"""
    groups: Ints
    """int32[listed category, (CODE, BRANCH)]"""
    shares: Floats
    """[node]: the part of its parent's missing rows that it takes. Siblings' shares sum to 1, or to 0."""
    counts: Floats
    """[node, class]: training weight, before class weights and costs. Regression has one class."""
    moments: Floats
    """[node, (mean, variance)] of a regression target; [node, 0] for classification."""
