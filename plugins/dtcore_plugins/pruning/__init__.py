"""Which smaller tree replaces this one?"""

from dtcore_plugins.pruning.collapse import Collapse
from dtcore_plugins.pruning.cost_complexity import CostComplexity
from dtcore_plugins.pruning.error_based import ErrorBased

COMPONENTS: list[object] = [Collapse, CostComplexity, ErrorBased]
