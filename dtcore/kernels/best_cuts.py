"""Record the cut that each column puts forward."""

from typing import Any

import numpy as np

from dtcore.arrays import Bools, Floats, Ints
from dtcore.kernels.jit import kernel, signed, step, unsigned
from dtcore.kernels.layouts import (
    COLUMN,
    FIRST_CUT,
    FIRST_RUN,
    LIST,
    N_ALLOWED,
    NODE,
    SPAN,
    START,
    STOP,
    BestSplits,
    Runs,
    SortedLists,
)
from dtcore.kernels.packing import ends_in_cut, entry_of, items_upto, pending, starts_value
from dtcore.kernels.weights import weight_of

FAR_BEHIND = 1e-6
"""Of a node's scale and its best score: as much as a chain of 10,000 ties."""


@step
def _is_sure(scores: Floats, margin: float, run: int, runs: Runs, items: Ints, weights: Floats) -> bool:
    """Whether the last of these cuts, which ends `run`, beats every lower one by the margin, skipped or not.

    The score is convex between listed cuts, so the nearest skipped one lies under their chord.
    """
    lower = signed(items_upto(runs.ends[run])) - 1
    last_step = weight_of(entry_of(items[lower]), weights)
    while not starts_value(items[lower]):
        lower -= 1
        last_step += weight_of(entry_of(items[lower]), weights)
    lower_run = run - 1
    while not ends_in_cut(runs.ends[lower_run]):
        lower_run -= 1
    lead = (scores[-1] - scores[-2]) * last_step / (runs.upto[0, run] - runs.upto[0, lower_run])
    n_close, close = 0, scores[-1] - margin
    for other in range(len(scores) - 1):
        n_close += scores[other] >= close
    return bool(n_close == 0 and margin < lead < np.inf)


@step
def _weigh_sides(runs: Runs, segment: int, cut: int, sides: Floats) -> int:
    """Fill `sides[side, statistic]` for a segment's cut, counted from its first. Returns the run before the cut.

    The side with fewer cuts is added up, and the other is what remains.
    """
    extents, ends, labels, upto, known = runs
    n_labels, n_listed = known.shape[1], extents[FIRST_CUT, segment + 1] - extents[FIRST_CUT, segment]
    weight_upto, backwards = upto[0], signed(2 * cut >= n_listed)
    near, far = sides[backwards], sides[1 - backwards]
    for label in range(n_labels):
        near[label] = 0.0
    run, last_run = extents[FIRST_RUN, segment], extents[FIRST_RUN, segment + 1] - 1
    if n_labels == 1 and extents[N_ALLOWED, segment] == n_listed:  # every run but the last ends in a cut
        run, to_pass = run + cut, 0
        near[0] = known[segment, 0] - weight_upto[run] if backwards else weight_upto[run]
    elif backwards:
        run, to_pass = last_run, n_listed - cut
    else:
        near[labels[run]], to_pass = weight_upto[run], cut + 1 - ends_in_cut(ends[run])
    while to_pass:
        added = unsigned(run + 1 - backwards)
        near[labels[added]] += weight_upto[added] - weight_upto[unsigned(added - 1)]
        run += 1 - 2 * backwards
        to_pass -= ends_in_cut(ends[unsigned(run)])
    for label in range(n_labels):
        far[label] = known[segment, label] - near[label]
    for term in range(1, len(upto)):
        sides[0, n_labels + term - 1] = upto[term, run]
        sides[1, n_labels + term - 1] = upto[term, last_run] - upto[term, run]
    return run  # type: ignore[no-any-return]


@kernel
def record_cuts(
    segments: Ints,
    lists: SortedLists,
    runs: Runs,
    scores: Floats,
    choice: Any,
    lead: Floats,
    scale: Floats,
    best: BestSplits,
    in_doubt: Bools,
) -> int:
    """Write each segment's cut of the `CutChoice` into `best`, unless a skipped cut could have changed it.

    `lead[node]` is raised to its highest score, and a cut that is far behind it is left out. It is empty if all are
    wanted. Returns the number of segments marked `in_doubt[node, column]`, or -1 if a cut is not its segment's.
    """
    extents, n_in_doubt = runs.extents, 0
    for segment in range(len(choice.cut) if len(lead) else 0):
        if extents[FIRST_CUT, segment] <= choice.cut[segment] < extents[FIRST_CUT, segment + 1]:
            node = segments[NODE, segment]
            lead[node] = max(
                lead[node], choice.score[segment] if scores[choice.cut[segment]] > -np.inf else -np.inf
            )
    for segment in range(len(choice.cut)):
        cut, first_cut, stop_cut = (
            choice.cut[segment],
            extents[FIRST_CUT, segment],
            extents[FIRST_CUT, segment + 1],
        )
        if cut < 0:
            continue
        if not first_cut <= cut < stop_cut:
            return -1
        margin, is_usable = choice.margin[segment], choice.score[segment] > -np.inf
        needs_proof = margin > 0 and cut > first_cut and extents[N_ALLOWED, segment] > stop_cut - first_cut
        if not (needs_proof or is_usable):
            continue
        node, column = segments[NODE, segment], segments[COLUMN, segment]
        if (
            len(lead)
            and choice.score[segment] + margin + FAR_BEHIND * (scale[node] + abs(lead[node])) < lead[node]
        ):
            continue
        items = lists.items[segments[LIST, segment], segments[START, segment] : segments[STOP, segment]]
        at = best.first[node, column]
        run = _weigh_sides(runs, segment, cut - first_cut, best.statistics[at:])
        if needs_proof and not _is_sure(scores[first_cut : cut + 1], margin, run, runs, items, lists.weights):
            in_doubt[node, column] = True
            n_in_doubt += 1
        elif is_usable and scores[cut] > -np.inf:
            for side in range(2):
                entry = signed(entry_of(items[signed(items_upto(runs.ends[run])) - 1 + side]))
                # A row's rank is far away in memory, so only the winners' are fetched.
                best.codes[at + side] = signed(lists.sources[entry]) if lists.is_histogram else pending(entry)
            best.codes[at] += segments[SPAN, segment] - 1
            best.score[node, column] = choice.score[segment]
            best.n_values[node, column] = best.n_branches[node, column] = 2
    return n_in_doubt
