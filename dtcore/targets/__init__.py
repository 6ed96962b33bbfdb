"""What a tree is to predict: classes, numbers, or a kind of target that a plugin brings."""

from dtcore.targets.classes import Classes
from dtcore.targets.numbers import Numbers
from dtcore.targets.target import Recount, Summary, Target

__all__ = ["Classes", "Numbers", "Recount", "Summary", "Target"]
