"""Build or change a tree by hand, with the engine doing the counting and any further growth."""

from dtcore.editing.editor import Editor, edit
from dtcore.editing.rivals import Rival, Rivals

__all__ = ["Editor", "Rival", "Rivals", "edit"]
