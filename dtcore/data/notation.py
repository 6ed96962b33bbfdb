"""How a file wrote a column's cells. A tree keeps this, so that new rows are read as its own were."""

import attrs


@attrs.frozen
class Notation:
    """None stands where the file did not show it, and the user did not say."""

    decimal: str | None = None
    """The decimal mark: "." or ","."""
    day_first: bool | None = None
    """Whether 01/02/2024 is in February."""
    unit: str | None = None
    """The currency or unit that the numbers were written with. Empty for the bare numbers of a workbook."""
    missing: tuple[str, ...] | None = None
    """The texts that were given as meaning no value."""
