"""Stand-ins for what a cluster has in no one place. Any use of one refuses the part of the recipe that tried."""

from typing import Any, NoReturn

from dtcore.errors import RowsApartError


def refuse(*_: Any, **__: Any) -> NoReturn:
    raise RowsApartError


class Apart:
    """Has only the members that a subclass gives it."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # pickle and NumPy look for optional methods
            raise AttributeError(name)
        refuse()


class ApartArray(Apart):
    def __init__(self, *shape: int) -> None:
        self.shape = shape

    def __len__(self) -> int:
        return self.shape[0]

    __array__ = __getitem__ = __iter__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __pow__ = __neg__ = refuse
    __hash__ = object.__hash__
