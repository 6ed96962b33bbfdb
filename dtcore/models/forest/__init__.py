"""Bagging, random forests and extra trees, of any recipe."""

from dtcore.models.forest.forest import Forest
from dtcore.models.forest.scoring import OutOfBag

__all__ = ["Forest", "OutOfBag"]
