"""Which smaller tree replaces this one?"""

from dtcore_plugins.pruning.collapse import Collapse
from dtcore_plugins.pruning.compensated import Compensated
from dtcore_plugins.pruning.cost_complexity import CostComplexity
from dtcore_plugins.pruning.error_based import ErrorBased
from dtcore_plugins.pruning.max_leaves import MaxLeaves
from dtcore_plugins.pruning.oblique.oblique import Oblique
from dtcore_plugins.pruning.pessimistic import Pessimistic
from dtcore_plugins.pruning.reduced_error import ReducedError
from dtcore_plugins.pruning.tuned import Tuned

COMPONENTS: list[object] = [
    Collapse,
    CostComplexity,
    ErrorBased,
    MaxLeaves,
    Pessimistic,
    ReducedError,
    Tuned,
    Compensated,
    Oblique,
]
