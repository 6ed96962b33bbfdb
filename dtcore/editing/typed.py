"""From the branches that a user typed to one whole test, as a proposal to the builder."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np

from dtcore.arrays import Floats
from dtcore.data import Column
from dtcore.editing.reading import Branch
from dtcore.errors import DataError
from dtcore.export.wording import condition_text
from dtcore.hooks.proposals import Proposals
from dtcore.kernels.records import NONE
from dtcore.tree.conditions import Condition, read_test


class TypedTest(NamedTuple):
    proposal: Proposals
    position: int
    missing: int | None
    """The branch that the user gave the rows without a value: one past the last for their own. None leaves it open."""


def typed_test(branches: Sequence[Branch], cells: Floats, columns: Sequence[Column]) -> TypedTest:
    """`cells[row, column]` are the node's rows. Values that no branch names get one more branch."""
    position, first = branches[0].position, branches[0].condition
    if any((one.position, one.condition.terms) != (position, first.terms) for one in branches):
        raise DataError(
            "The branches of a test must all be about one column, or one sum. Split again for another."
        )
    for_gaps = [one for one in branches if one.condition.codes == ()]
    valued = [one for one in branches if one.condition.codes != ()]
    if len(for_gaps) + sum(one.takes_missing for one in valued) > 1:
        raise DataError("Only one branch can take the rows without a value.")
    if all(one.condition.is_total and not one.each_value for one in valued):
        proposal, missing = Proposals.known([0], [position]), None
        _check_has_rows([Condition(first.column), Condition(first.column, codes=())], cells, position)
        return TypedTest(proposal, position, missing)

    _check_are_apart([one.condition for one in valued])
    if first.column.kind == "categorical":
        proposal = _categories(valued, position, cells[:, position])
    else:
        proposal = _thresholds([one.condition for one in valued], position, len(columns))
    n_branches = proposal._n_branches.item()
    lists = proposal._groups, proposal._bounds, proposal._terms
    made = read_test(proposal._records[0], *lists, columns, n_branches).conditions()
    _check_has_rows([*made, *(one.condition for one in for_gaps)], cells, position)
    hosts = (
        at
        for one in valued
        if one.takes_missing
        for at, own in enumerate(made)
        if not (own & one.condition).is_empty
    )
    return TypedTest(proposal, position, n_branches if for_gaps else next(hosts, None))


def _check_are_apart(conditions: list[Condition]) -> None:
    for condition in conditions:
        if condition.is_empty and condition.codes is None:
            raise DataError(f"No value lies between those bounds of {condition.column.name!r}.")
    uses = Counter(code for one in conditions if not one.negated for code in one.codes or ())
    # Of thousands of lists, only those that share a category need be tried against each other.
    wide = [
        one for one in conditions if one.codes is None or one.negated or any(uses[c] > 1 for c in one.codes)
    ]
    for one, other in ((one, other) for one in wide for other in conditions if other is not one):
        if not (one & other).is_empty:
            raise DataError(f"Some values would take two branches: {one}, and {other}.")


def _check_has_rows(conditions: Sequence[Condition], cells: Floats, position: int) -> None:
    values = cells[:, position]
    if terms := conditions[0].terms:
        with np.errstate(invalid="ignore", over="ignore"):
            values = sum((term.weight * cells[:, term.position] for term in terms), np.zeros(len(cells)))
    distinct = np.unique(values)
    known = distinct[distinct == distinct]
    for condition in conditions:
        if condition.codes == ():
            has_rows = len(known) < len(distinct)
        elif condition.codes is not None:
            has_rows = bool(np.isin(known, condition.codes, invert=condition.negated).any())
        else:
            lowest = 0 if condition.above is None else known.searchsorted(condition.above, "right")
            has_rows = lowest < len(known) and condition.holds(known[lowest])
        if not has_rows:
            text = condition_text(condition, full=False)
            fault = (
                "every row with a value would take one branch"
                if condition.is_empty and condition.codes != ()
                else ""
            )
            raise DataError(
                f"That test cannot be made here: {fault or f'no row would take the branch {text}'}."
            )


def _categories(branches: list[Branch], position: int, values: Floats) -> Proposals:
    present = np.unique(values[values == values]).astype(np.intp)
    branch_of = np.full(len(branches[0].condition.column.categories), NONE)
    if branches[0].each_value:
        if branches[0].takes_missing:
            raise DataError("To say which value takes the missing rows, list the branches.")
        branch_of[present] = np.arange(len(present))
        if len(present) < 2:
            raise DataError("That test cannot be made here: the rows have fewer than two of its values.")
        return Proposals.categories([0], [position], branch_of[None])
    listing = [one.condition for one in branches if not one.condition.negated]
    rest = [one.condition for one in branches if one.condition.negated]
    for branch, condition in enumerate(listing):
        branch_of[list(condition.codes or ())] = branch
    unplaced = [code for condition in rest for code in condition.codes or () if branch_of[code] == NONE]
    branch_of[unplaced] = len(listing)
    proposal = Proposals.categories([0], [position], branch_of[None])
    if not (rest or len(listing) == 1 or (branch_of[present] == NONE).any()):
        return proposal
    records = proposal._records.copy()
    records["otherwise"] = proposal._n_branches
    return attrs.evolve(proposal, records=records, n_branches=proposal._n_branches + 1)


def _thresholds(conditions: list[Condition], position: int, n_columns: int) -> Proposals:
    column, terms = conditions[0].column, conditions[0].terms
    cuts = sorted({cut for one in conditions for cut in (one.above, one.at_most) if cut is not None})
    if column.kind == "ordinal":  # there is nothing beyond its first and last levels
        cuts = [cut for cut in cuts if 0 <= cut < len(column.categories) - 1]
    if not cuts:
        raise DataError("That test cannot be made here: every row with a value would take one branch.")
    if terms:
        if len(cuts) > 1:
            raise DataError("A sum can have only one threshold.")
        weights = np.zeros((1, n_columns))
        weights[0, [term.position for term in terms]] = [term.weight for term in terms]
        return Proposals.linear([0], [position], weights, cuts)
    return (
        Proposals.cuts([0], [position], cuts)
        if len(cuts) == 1
        else Proposals.intervals([0], [position], [cuts])
    )
