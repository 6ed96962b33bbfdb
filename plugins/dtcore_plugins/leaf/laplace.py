import attrs

from dtcore.plugin import Component, Floats, hookimpl, number


@attrs.frozen
class Laplace(Component):
    """Frequencies after adding `alpha` to every class, so that none is 0 (Provost and Domingos 2003)."""

    traits = ("classification",)

    alpha: float = number(1, least=0, most=1e100)

    @hookimpl
    def dtcore_leaf(self, counts: Floats) -> Floats:
        smoothed = counts + self.alpha
        return smoothed / smoothed.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]
