"""Cross-validation of one recipe, and comparisons of many. Only the comparisons need scikit-learn."""

from dtcore.comparing.comparison import compare
from dtcore.comparing.metrics import Metric
from dtcore.comparing.result import Comparison

__all__ = ["Comparison", "Metric", "compare"]
