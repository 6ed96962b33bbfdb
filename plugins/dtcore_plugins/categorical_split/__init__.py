"""Which tests does a categorical column offer?"""

from dtcore_plugins.categorical_split.multiway import Multiway

COMPONENTS: list[object] = [Multiway]
