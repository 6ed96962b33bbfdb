"""How good is each candidate test?"""

from dtcore_plugins.criterion.gain_ratio import GainRatio
from dtcore_plugins.criterion.information_gain import Entropy, InformationGain

COMPONENTS: list[object] = [GainRatio, Entropy, InformationGain]
