"""Why a fit gave a tree with no test. It names the recipe's components, and knows none of them."""

from collections.abc import Sequence

import numpy as np

from dtcore.builder.children import NodeSeeds
from dtcore.data.phrases import count_text
from dtcore.hooks.components import hooks_of, slot_of, text_of
from dtcore.hooks.context import Context
from dtcore.hooks.nodes import NodeFacts, Nodes
from dtcore.seeds import as_seeds

_VETOES = ("dtcore_columns", "dtcore_least_weight", "dtcore_allow", "dtcore_accept")


def why_one_leaf(context: Context, pruned: Sequence[tuple[object, int]]) -> str:
    """`pruned` has each pruner that took leaves away, with how many it was handed."""
    if pruned:
        steps = (f"{text_of(pruner)} cut {count_text(size, 'leaf', 'leaves')}" for pruner, size in pruned)
        ends = (*(f"{size:,}" for _, size in pruned[1:]), "one")
        return ", and ".join(f"{step} down to {end}" for step, end in zip(steps, ends, strict=True))
    summary = context._summarise()
    if not context.target.is_mixed(summary)[0]:
        return "every row has the same target"
    if not context.columns:
        return "every column was left out"
    if context.rows_at_hand and not any(
        _varies(cells[context.sample.rows]) for cells in context.dataset.table.cells
    ):
        return "no column has two different values, so none can be tested"
    seeds = NodeSeeds(as_seeds(context._tree_seed))
    root = Nodes(NodeFacts(summary, 0, seeds, np.zeros(1, np.int64)), context)
    components = context.recipe.components
    for rule in components:
        if hooks_of(rule).get("dtcore_stop") is False and np.any(
            context.ask(rule, "dtcore_stop", nodes=root)
        ):
            return f"{text_of(rule)} stopped it at the root"
        if hooks_of(rule).get("dtcore_order") is False:
            order = context.ask(rule, "dtcore_order")
            if order is not None and order.most_leaves == 1:
                return f"{text_of(rule)} allows no more"
    rules = [
        text_of(one)
        for one in components[1:]
        if slot_of(one) in ("stopping", "extras")
        and any(hooks_of(one).get(hook) is False for hook in _VETOES)
    ]
    criterion = f"no test satisfied the criterion {text_of(context.recipe.criterion)}"
    return f"{criterion} and passed {' and '.join(rules)}" if rules else criterion


def _varies(cells: np.ndarray) -> bool:
    known = cells[cells >= 0] if cells.dtype.kind == "i" else cells[cells == cells]
    return bool(len(known)) and bool(known.min() < known.max())
