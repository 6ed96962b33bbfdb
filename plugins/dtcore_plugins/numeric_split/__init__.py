"""Which tests does a numeric or ordinal column offer?"""

from dtcore_plugins.numeric_split.intervals import Intervals
from dtcore_plugins.numeric_split.random_cuts import RandomCuts
from dtcore_plugins.numeric_split.threshold import Threshold

COMPONENTS: list[object] = [Intervals, RandomCuts, Threshold]
