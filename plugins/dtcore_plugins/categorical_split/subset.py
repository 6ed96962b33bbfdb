import attrs

from dtcore.plugin import Bools, Component, Context, Ints, Values, hookimpl, number
from dtcore_plugins.categorical_split.ordering import order_values
from dtcore_plugins.categorical_split.pairs import MOVES, PREFIXES, SINGLES, SUBSETS, PairSearch

MOST_MOVES = 4
"""Each move costs a round of scoring, and later ones gain next to nothing."""

FEW_TO_READ = 6
"""A criterion that reads rows does so again for each grouping. This many values have 31."""


@attrs.frozen
class Subset(Component):
    """Two branches, each with a group of values (Breiman et al. 1984, "Classification and Regression Trees").

    Choose it for columns with many values, whose rows `multiway` would scatter. With a concave criterion and
    two classes or a numeric target, the best groups follow the order of the values' means, however many there
    are. Otherwise, or if a rule refuses those groups, all groupings of up to `exhaustive` values are tried.
    Beyond that it is a heuristic: the best cut along the values' first principal component (Coppersmith, Hong
    and Hosking 1999) or the best single value, and then up to four moves of one value to the other group.
    """

    exhaustive: int = number(10, least=2, most=16, whole=True)

    @hookimpl
    def dtcore_group(self, values: Values, context: Context) -> Ints:
        search = PairSearch(values, context)
        if len(search.tables) == 2:
            return search.grouping
        exhaustive = int(min(self.exhaustive, FEW_TO_READ) if search.reads_rows else self.exhaustive)
        search.order, on_line = order_values(values, search.tables, context, exhaustive)
        choice, few = values.n_values > 2, values.n_values <= exhaustive
        may_move = (values.n_values <= self.exhaustive) | (not search.reads_rows)
        incomplete = values.spread(values.nodes.missing_weight) > 0
        ordered = choice & (on_line | ~few)
        exact = ordered & on_line & context.scores_are("concave")
        exact &= ~incomplete | context.scores_are("concave", with_missing=True)
        # Where missing rows join a branch, the best of all may be those rows alone, which is no test.
        # The best test is then next to it, with one value on its side.
        likely = {PREFIXES: ordered, SINGLES: ordered & incomplete & may_move}
        doubtful = choice & ~exact
        search.weigh({**likely, SUBSETS: doubtful & few})
        refused = _best_was_refused(search, likely, exact & search.met_refusal, values, context)
        moving = (doubtful | refused) & ~few & may_move
        search.weigh({SUBSETS: refused & few, SINGLES: moving & ~incomplete})
        for _ in range(MOST_MOVES):
            if not moving.any():
                break
            before = search.score.copy()
            search.weigh({MOVES: moving})
            moving = search.score > before
        return search.grouping


def _best_was_refused(
    search: PairSearch, families: dict[int, Bools], suspects: Bools, values: Values, context: Context
) -> Bools:
    """`[candidate]`: whether the search would have done better without the rules on what is allowed."""
    if not suspects.any():
        return suspects
    free = PairSearch(values, context)
    free.order = search.order
    free.weigh(
        {family: wanted & suspects for family, wanted in families.items()},
        lambda trials: context.score(trials, with_missing=True),
    )
    return search.is_beaten_by(free)
