"""The rule of each line of a report."""

import attrs
import numpy as np

from dtcore.arrays import Ints
from dtcore.export import wording
from dtcore.export.rules import Clause
from dtcore.tree import Tree


def rule_texts(tree: Tree, nodes: Ints, *, full: bool) -> list[str]:
    """The conditions for ending at each node, as `tree.rules()` words them. `full` keeps lists and terms whole."""
    # Wording all the rules of a large tree takes longer than the rest of its report, so the others are cut off.
    is_aside, above = np.ones(tree.n_nodes, np.bool_), nodes
    while len(above := above[is_aside[above]]):
        is_aside[above] = False
        above = tree.structure.parents[above[above > 0]]
    kept = tree.structure.compact(is_aside)[1].tolist()
    clauses = {kept[rule.node.index]: rule.clauses for rule in tree.cut(is_aside).rules()}
    shared = {id(one): one for own in clauses.values() for one in own}
    texts = {key: _text(one, full) for key, one in shared.items()}
    return [" AND ".join([texts[id(one)] for one in clauses[node]]) or "TRUE" for node in nodes.tolist()]


def _text(clause: Clause, full: bool) -> str:
    if full and (clause.condition.terms or wording.is_long(clause.condition)):
        clause = attrs.evolve(clause, style=attrs.evolve(clause.style, full=True))
    return clause.text
