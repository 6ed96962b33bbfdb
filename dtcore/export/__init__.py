"""A tree as text: printed, explained, as rules, as SQL and as Python. Each reads the public node view."""
