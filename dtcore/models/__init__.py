"""Models that are made from a recipe's trees."""
