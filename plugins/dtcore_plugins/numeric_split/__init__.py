"""Which tests does a numeric or ordinal column offer?"""

from dtcore_plugins.numeric_split.threshold import Threshold

COMPONENTS: list[object] = [Threshold]
