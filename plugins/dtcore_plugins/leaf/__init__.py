"""What does a node predict?"""

from dtcore_plugins.leaf.frequency import Frequency
from dtcore_plugins.leaf.laplace import Laplace
from dtcore_plugins.leaf.mean import Mean

COMPONENTS: list[object] = [Frequency, Laplace, Mean]
