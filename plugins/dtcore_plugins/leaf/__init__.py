"""What does a node predict?"""

from dtcore_plugins.leaf.frequency import Frequency
from dtcore_plugins.leaf.laplace import Laplace
from dtcore_plugins.leaf.linear import Linear
from dtcore_plugins.leaf.mean import Mean
from dtcore_plugins.leaf.median import Median
from dtcore_plugins.leaf.shrinkage import Shrinkage
from dtcore_plugins.leaf.smoothed import Smoothed

COMPONENTS: list[object] = [Frequency, Laplace, Mean, Median, Shrinkage, Smoothed, Linear]
