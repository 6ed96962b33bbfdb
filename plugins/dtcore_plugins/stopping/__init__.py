"""Is this node a leaf? Is this candidate allowed? Is the winner good enough?"""

from dtcore_plugins.stopping.independence import Independence
from dtcore_plugins.stopping.max_depth import MaxDepth
from dtcore_plugins.stopping.min_branch import MinBranch
from dtcore_plugins.stopping.min_gain import MinGain
from dtcore_plugins.stopping.min_leaf import MinLeaf
from dtcore_plugins.stopping.min_split import MinSplit
from dtcore_plugins.stopping.min_spread import MinSpread
from dtcore_plugins.stopping.monotonic import Monotonic
from dtcore_plugins.stopping.random_columns import RandomColumns
from dtcore_plugins.stopping.significance import Significance

COMPONENTS: list[object] = [
    MaxDepth,
    MinBranch,
    MinGain,
    MinLeaf,
    MinSplit,
    RandomColumns,
    Significance,
    MinSpread,
    Monotonic,
    Independence,
]
