"""Which tests does a categorical column offer?"""

from dtcore_plugins.categorical_split.merge import Merge
from dtcore_plugins.categorical_split.multiway import Multiway
from dtcore_plugins.categorical_split.one_vs_rest import OneVsRest
from dtcore_plugins.categorical_split.quick_subset import QuickSubset
from dtcore_plugins.categorical_split.random_subset import RandomSubset
from dtcore_plugins.categorical_split.subset import Subset

COMPONENTS: list[object] = [Merge, Multiway, OneVsRest, QuickSubset, RandomSubset, Subset]
