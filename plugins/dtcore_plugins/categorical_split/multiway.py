import attrs

from dtcore.plugin import Component, Ints, Values, hookimpl


@attrs.frozen
class Multiway(Component):
    """A branch for each value (Quinlan 1986, "Induction of decision trees").

    Choose it for shallow trees on columns with few values, with a criterion that allows for their number,
    such as `gain_ratio` or `chi_square`.
    """

    traits = ("many_branches",)

    @hookimpl
    def dtcore_group(self, values: Values) -> Ints:
        return values.one_each
