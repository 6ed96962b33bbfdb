"""Record the cut that each column puts forward."""

import numpy as np

from dtcore.arrays import Bools, Floats, Ints
from dtcore.kernels.cuts import FIRST_CUT, FIRST_RUN, N_ALLOWED, weight_of
from dtcore.kernels.jit import kernel, signed, step, unsigned
from dtcore.kernels.segments import COLUMN, LIST, NODE, START, STOP


@step
def _is_sure(
    scores: Floats, margin: float, run: int, ends: Ints, upto: Floats, items: Ints, weights: Floats
) -> bool:
    """Whether the last of these cuts, which ends `run`, beats every lower one by the margin, skipped or not.

    The score is convex between listed cuts, so the nearest skipped one lies under their chord.
    """
    lower = (signed(ends[run]) >> 1) - 1
    last_step = weight_of(items[lower], weights)
    while not items[lower] & 1:
        lower -= 1
        last_step += weight_of(items[lower], weights)
    lower_run = run - 1
    while not ends[lower_run] & 1:
        lower_run -= 1
    lead = (scores[-1] - scores[-2]) * last_step / (upto[run] - upto[lower_run])
    n_close, close = 0, scores[-1] - margin
    for other in range(len(scores) - 1):
        n_close += scores[other] >= close
    return bool(n_close == 0 and margin < lead < np.inf)


@kernel
def record_cuts(
    segments: Ints, extents: Ints, ends: Ints, run_classes: Ints, upto: Floats, known: Floats,
    lists: Ints, weights: Floats, bundle_codes: Ints, scores: Floats,
    chosen: Ints, chosen_score: Floats, margin: Floats, in_doubt: Bools,
    score: Floats, first: Ints, n_values: Ints, n_branches: Ints, value_codes: Ints, statistics: Floats,
) -> int:  # fmt: skip
    """Write each segment's chosen cut into the offers, unless a skipped cut could have changed the choice.

    Returns the number of segments marked `in_doubt[node, column]`, or -1 if a cut is not its segment's.
    """
    n_classes, n_in_doubt = known.shape[1], 0
    for segment in range(len(chosen)):
        cut, first_cut = chosen[segment], extents[FIRST_CUT, segment]
        if cut < 0:
            continue
        if not first_cut <= cut < extents[FIRST_CUT, segment + 1]:
            return -1
        n_listed = extents[FIRST_CUT, segment + 1] - first_cut
        needs_proof = margin[segment] > 0 and cut > first_cut and extents[N_ALLOWED, segment] > n_listed
        if not (needs_proof or chosen_score[segment] > -np.inf):
            continue
        node, column = segments[NODE, segment], segments[COLUMN, segment]
        items = lists[segments[LIST, segment], segments[START, segment] : segments[STOP, segment]]
        at = first[node, column]
        # The side with fewer cuts is added up, and the other is what remains.
        weight_upto, backwards = upto[0], signed(2 * (cut - first_cut) >= n_listed)
        near, far = statistics[at + backwards], statistics[at + 1 - backwards]
        for label in range(n_classes):
            near[label] = 0.0
        run, last_run = extents[FIRST_RUN, segment], extents[FIRST_RUN, segment + 1] - 1
        if n_classes == 1 and extents[N_ALLOWED, segment] == n_listed:  # every run but the last ends in a cut
            run, to_pass = run + cut - first_cut, 0
            near[0] = known[segment, 0] - weight_upto[run] if backwards else weight_upto[run]
        elif backwards:
            run, to_pass = last_run, first_cut + n_listed - cut
        else:
            near[run_classes[run]], to_pass = weight_upto[run], cut - first_cut + 1 - (signed(ends[run]) & 1)
        while to_pass:
            added = unsigned(run + 1 - backwards)
            near[run_classes[added]] += weight_upto[added] - weight_upto[unsigned(added - 1)]
            run += 1 - 2 * backwards
            to_pass -= signed(ends[unsigned(run)]) & 1
        position = signed(ends[run]) >> 1
        if needs_proof and not _is_sure(
            scores[first_cut : cut + 1], margin[segment], run, ends, weight_upto, items, weights
        ):
            in_doubt[node, column] = True
            n_in_doubt += 1
        elif chosen_score[segment] > -np.inf and scores[cut] > -np.inf:
            for label in range(n_classes):
                far[label] = known[segment, label] - near[label]
            for extra in range(len(upto) - 1):
                statistics[at, n_classes + extra] = upto[1 + extra, run]
                statistics[at + 1, n_classes + extra] = upto[1 + extra, last_run] - upto[1 + extra, run]
            for side in range(2):
                entry = signed(items[position - 1 + side]) >> 1
                value_codes[at + side] = signed(bundle_codes[entry]) if len(bundle_codes) else ~entry
            score[node, column] = chosen_score[segment]
            n_values[node, column] = n_branches[node, column] = 2
    return n_in_doubt
