"""How good is each candidate test?"""

from dtcore_plugins.criterion.gain_ratio import GainRatio
from dtcore_plugins.criterion.gini import Gini
from dtcore_plugins.criterion.information_gain import Entropy, InformationGain
from dtcore_plugins.criterion.squared_error import SquaredError

COMPONENTS: list[object] = [GainRatio, Entropy, InformationGain, Gini, SquaredError]
