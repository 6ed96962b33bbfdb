"""Recipes, the text that names their components, and the registry that finds the names."""
