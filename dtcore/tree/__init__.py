"""The fitted tree: plain data that predicts and saves without the plugins that grew it."""

from dtcore.errors import UnseenValuesWarning
from dtcore.tree.conditions import Categories, Condition, Cut, Intervals, Known, Linear, Test
from dtcore.tree.decision import decide
from dtcore.tree.files import load
from dtcore.tree.leaves import Constant, LinearModel, Probabilities
from dtcore.tree.model import Model
from dtcore.tree.nodes import Node
from dtcore.tree.structure import Structure
from dtcore.tree.terms import Term
from dtcore.tree.tree import Tree

__all__ = [
    "Categories",
    "Condition",
    "Constant",
    "Cut",
    "Intervals",
    "Known",
    "Linear",
    "LinearModel",
    "Model",
    "Node",
    "Probabilities",
    "Structure",
    "Term",
    "Test",
    "Tree",
    "UnseenValuesWarning",
    "decide",
    "load",
]
