"""Linear tests: `directions` fits their weights, `sums` rounds them, and `cuts` finds their thresholds."""
