"""The fitted tree: plain data that predicts and saves without the plugins that grew it."""

from dtcore.tree.conditions import Condition, Test
from dtcore.tree.decision import decide
from dtcore.tree.files import load
from dtcore.tree.nodes import Node
from dtcore.tree.structure import Structure
from dtcore.tree.tree import Tree
from dtcore.tree.unseen import UnseenValuesWarning

__all__ = ["Condition", "Node", "Structure", "Test", "Tree", "UnseenValuesWarning", "decide", "load"]
