"""What does a node predict?"""

from dtcore_plugins.leaf.frequency import Frequency
from dtcore_plugins.leaf.laplace import Laplace

COMPONENTS: list[object] = [Frequency, Laplace]
