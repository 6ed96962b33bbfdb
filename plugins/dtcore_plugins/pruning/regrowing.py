"""Trees from part of the rows, for the pruners that hold the rest out."""

from collections.abc import Sequence

from dtcore.plugin import Bools, Context, Tree


def earlier_pruners(pruner: object, context: Context) -> Sequence[object]:
    """The pruners that have already run. Ask once in each run, since a pruner may be listed twice."""
    places = [place for place, other in enumerate(context.recipe.pruning) if other == pruner] or [0]
    turn = context.cache[pruner, "turn"] = context.cache.get((pruner, "turn"), -1) + 1
    return context.recipe.pruning[: places[turn % len(places)]]


def regrow(
    context: Context, rows: Bools, earlier: Sequence[object], kept: bool = False
) -> tuple[Tree, Context]:
    """What a pruner would have been handed had these been the only rows, and the context of that tree.

    A tree that is `kept` takes the place of the fit's own, so no component may skimp on it.
    """
    inner = context.on_rows(rows, kept=kept)
    tree = inner.grow_tree()
    for pruner in earlier:
        tree = inner.hooks.prune(pruner, tree, inner)
    return tree, inner
