"""The one builder. It calls the hooks of a recipe and knows no algorithm by name."""
