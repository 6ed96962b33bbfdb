"""Everything that a component may build on. The built-in components import nothing else of dtcore."""

from dtcore.arrays import Bools, Floats, Ints, Records, frozen
from dtcore.builder.context import Context
from dtcore.data import deal_folds, hold_out
from dtcore.errors import DataError, RecipeError
from dtcore.export.wording import label_text, outcome_text, value_text, weight_text
from dtcore.hooks.candidates import (
    TIE_TOLERANCE,
    WEIGHT_TOLERANCE,
    Candidates,
    CutChoice,
    Cuts,
    Sweep,
    Values,
)
from dtcore.hooks.components import Component, delegate, hooks_of, name_of, slot_of, text_of
from dtcore.hooks.logarithm import xlogx
from dtcore.hooks.markers import hookimpl
from dtcore.hooks.nodes import Nodes, OpenNodes, Rows
from dtcore.hooks.parameters import flag, number, option
from dtcore.hooks.splits import Rivals, Routing, Splits
from dtcore.hooks.traits import Trait, traits_of
from dtcore.kernels.jit import brief_kernel, kernel, loose_step, signed, step, unsigned
from dtcore.kernels.logarithm import x_log2_x
from dtcore.kernels.records import BRANCH, CODE, MISSING, NONE
from dtcore.kernels.route import LOOKUP_SIZE, branch_of_each
from dtcore.kernels.weights import grid_limit, on_grid
from dtcore.recipes.recipe import Recipe
from dtcore.recipes.registry import component
from dtcore.tree import Categories, Cut, Node, Structure, Test, Tree
from dtcore.tree.grafting import has_branch_per_value

__all__ = [
    "BRANCH",
    "CODE",
    "LOOKUP_SIZE",
    "MISSING",
    "NONE",
    "TIE_TOLERANCE",
    "WEIGHT_TOLERANCE",
    "Bools",
    "Candidates",
    "Categories",
    "Component",
    "Context",
    "Cut",
    "CutChoice",
    "Cuts",
    "DataError",
    "Floats",
    "Ints",
    "Node",
    "Nodes",
    "OpenNodes",
    "Recipe",
    "RecipeError",
    "Records",
    "Rivals",
    "Routing",
    "Rows",
    "Splits",
    "Structure",
    "Sweep",
    "Test",
    "Trait",
    "Tree",
    "Values",
    "branch_of_each",
    "brief_kernel",
    "component",
    "deal_folds",
    "delegate",
    "flag",
    "frozen",
    "grid_limit",
    "has_branch_per_value",
    "hold_out",
    "hookimpl",
    "hooks_of",
    "kernel",
    "label_text",
    "loose_step",
    "name_of",
    "number",
    "on_grid",
    "option",
    "outcome_text",
    "signed",
    "slot_of",
    "step",
    "text_of",
    "traits_of",
    "unsigned",
    "value_text",
    "weight_text",
    "x_log2_x",
    "xlogx",
]
