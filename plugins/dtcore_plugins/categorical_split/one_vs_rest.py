import attrs

from dtcore.plugin import Component, Context, Ints, Values, hookimpl
from dtcore_plugins.categorical_split.pairs import SINGLES, PairSearch


@attrs.frozen
class OneVsRest(Component):
    """Two branches: the value that scores best, and all the others (Li 2012).

    Choose it for the shortest conditions, or for the tests that one-hot encoding would give.
    """

    @hookimpl
    def dtcore_group(self, values: Values, context: Context) -> Ints:
        search = PairSearch(values, context)
        search.weigh({SINGLES: values.n_values > 2})
        return search.grouping
