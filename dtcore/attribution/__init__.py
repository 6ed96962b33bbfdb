"""What each column contributes to each row's prediction: exact Shapley values."""

from dtcore.attribution.reasons import Reason
from dtcore.attribution.result import Contributions
from dtcore.attribution.shapley import contributions

__all__ = ["Contributions", "Reason", "contributions"]
