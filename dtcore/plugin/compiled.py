"""For components with compiled loops: the kernel decorators, sweeps, and the steps that route and share rows.

These follow the engine's inner formats, so they may change from one release to the next. docs/compiled.md
lists each.
"""

from dtcore.arrays import Records
from dtcore.hooks.candidates import Sweep, by_branch
from dtcore.hooks.context import CodedTree
from dtcore.kernels.jit import brief_kernel, kernel, loose_step, signed, step, unsigned
from dtcore.kernels.logarithm import x_log2_x
from dtcore.kernels.packing import ends_in_cut, plain_branch
from dtcore.kernels.records import CODE, KNOWN, NONE, Routes
from dtcore.kernels.route import LOOKUP_SIZE, Codes, branch_of_each
from dtcore.kernels.weights import shared_weight, weight_of

__all__ = [
    "CODE",
    "KNOWN",
    "LOOKUP_SIZE",
    "NONE",
    "CodedTree",
    "Codes",
    "Records",
    "Routes",
    "Sweep",
    "branch_of_each",
    "brief_kernel",
    "by_branch",
    "ends_in_cut",
    "kernel",
    "loose_step",
    "plain_branch",
    "shared_weight",
    "signed",
    "step",
    "unsigned",
    "weight_of",
    "x_log2_x",
]
