"""Reading a file piece by piece, with the result of reading it whole.

Some choices rest on all rows: whether a column is empty, say. They are made on the rows so far. In the rare
file whose later rows overturn one, the reading starts again, with that choice put right.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import Any, TypeVar, cast

from dtcore.errors import DataError

T = TypeVar("T")


class OverturnedError(Exception):
    """The pieces so far were read on a wrong assumption."""


class Survey:
    """What the pieces of a file have shown. A file that is read whole is its only piece."""

    def __init__(self) -> None:
        self._facts: set[Hashable] = set()
        self._answers: dict[Hashable, Any] = {}
        self.rewind()

    def rewind(self) -> None:
        """Go back to the first piece, and keep what is known of the whole file."""
        self.start = self.stop = 0
        """The rows of this piece, among those of the file."""
        self._seen: dict[Hashable, dict[Any, None]] = defaultdict(dict)
        self._firsts: dict[Hashable, Any] = {}
        self._denied: set[Hashable] = set()
        self.faults: dict[tuple[int, ...], DataError] = {}
        """The first of each rank. The one of the lowest rank is what reading the file whole would meet."""
        self._questions: dict[Hashable, Callable[[], Any]] = {}

    def advance(self, n_rows: int) -> None:
        """Go on to a piece with this many rows."""
        self.start, self.stop = self.stop, self.stop + n_rows

    def seen(self, key: Hashable, more: Iterable[Any] = ()) -> Collection[Any]:
        """The distinct things that were noted under this key, in order. The view shows later ones too."""
        self._seen[key].update(dict.fromkeys(more))
        return self._seen[key].keys()

    def first(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gave in the first piece that asked."""
        if key not in self._firsts:
            self._firsts[key] = make()
        return cast(T, self._firsts[key])

    def fault(self, rank: tuple[int, ...], message: Callable[[], str]) -> DataError:
        """The error to raise. Only the first of a rank is put in words, since its line takes time to find."""
        if rank not in self.faults:
            self.faults[rank] = DataError(message())
        return self.faults[rank]

    def anywhere(self, fact: Hashable, here: Any) -> bool:
        """Whether a fact holds in some piece, given whether it does in this one."""
        if here:
            self._facts.add(fact)
            if fact in self._denied:
                raise OverturnedError
        elif fact not in self._facts:
            self._denied.add(fact)
        return fact in self._facts

    def ask(self, key: Hashable, question: Callable[[], T]) -> T:
        """The answer to a question about what was `seen`. Each piece gets the same one, until `confirm`."""
        self._questions.setdefault(key, question)
        if key not in self._answers:
            self._answers[key] = question()
        return cast(T, self._answers[key])

    def confirm(self) -> None:
        """After the last piece, check that each answer still holds."""
        before, self._answers = self._answers, {}
        if [key for key, question in list(self._questions.items()) if self.ask(key, question) != before[key]]:
            raise OverturnedError
