"""For authors of components: criteria from plain functions, and the gains behind a choice."""
