"""Names for what an export adds beside the user's columns."""

import itertools
from collections.abc import Iterable


class Names:
    """Gives each name once. One that is taken gets a number, as in `prediction_2`."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken, self._numbers = set(taken), itertools.count(2)

    def new(self, wanted: str) -> str:
        name = wanted
        while name in self._taken:
            name = f"{wanted}_{next(self._numbers)}"
        self._taken.add(name)
        return name
