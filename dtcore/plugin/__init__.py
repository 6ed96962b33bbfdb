"""The stable names that a component may build on. docs/hooks.md lists each.

The built-in components import nothing of dtcore but this and `dtcore.plugin.compiled`.
"""

from dtcore.arrays import Bools, Floats, Ints
from dtcore.data import Column, Dataset, Sample, hold_out
from dtcore.errors import DataError, RecipeError
from dtcore.export import wording
from dtcore.hooks.candidates import TIE_TOLERANCE, Candidates, CutChoice, Cuts, Values
from dtcore.hooks.components import Component, hooks_of, slot_of, text_of
from dtcore.hooks.context import Context
from dtcore.hooks.defaults import midpoints
from dtcore.hooks.growth import BestFirst, LinearLeaves
from dtcore.hooks.logarithm import xlogx
from dtcore.hooks.markers import hookimpl
from dtcore.hooks.nodes import Children, Nodes, OpenNodes, Rows
from dtcore.hooks.parameters import flag, number, option
from dtcore.hooks.proposals import Proposals
from dtcore.hooks.splits import Rivals, Routing, Splits
from dtcore.hooks.traits import Trait, traits_of
from dtcore.recipes.recipe import Recipe
from dtcore.recipes.registry import component
from dtcore.rows.ordering import InOrder
from dtcore.targets import Numbers, Recount, Summary, Target
from dtcore.targets.target import WEIGHT_TOLERANCE
from dtcore.tree import Categories, Cut, Node, Structure, Test, Tree

__all__ = [
    "TIE_TOLERANCE",
    "WEIGHT_TOLERANCE",
    "BestFirst",
    "Bools",
    "Candidates",
    "Categories",
    "Children",
    "Column",
    "Component",
    "Context",
    "Cut",
    "CutChoice",
    "Cuts",
    "DataError",
    "Dataset",
    "Floats",
    "InOrder",
    "Ints",
    "LinearLeaves",
    "Node",
    "Nodes",
    "Numbers",
    "OpenNodes",
    "Proposals",
    "Recipe",
    "RecipeError",
    "Recount",
    "Rivals",
    "Routing",
    "Rows",
    "Sample",
    "Splits",
    "Structure",
    "Summary",
    "Target",
    "Test",
    "Trait",
    "Tree",
    "Values",
    "component",
    "flag",
    "hold_out",
    "hookimpl",
    "hooks_of",
    "midpoints",
    "number",
    "option",
    "slot_of",
    "text_of",
    "traits_of",
    "wording",
    "xlogx",
]
