"""How good is each candidate test?"""

from dtcore_plugins.criterion.absolute_error import AbsoluteError
from dtcore_plugins.criterion.association import Association
from dtcore_plugins.criterion.chi_square import ChiSquare
from dtcore_plugins.criterion.gain_ratio import GainRatio
from dtcore_plugins.criterion.gini import Gini
from dtcore_plugins.criterion.information_gain import Entropy, InformationGain
from dtcore_plugins.criterion.kass import Kass
from dtcore_plugins.criterion.mantaras import Mantaras
from dtcore_plugins.criterion.poisson import Poisson
from dtcore_plugins.criterion.squared_error import SquaredError
from dtcore_plugins.criterion.standard_deviation import StandardDeviation
from dtcore_plugins.criterion.twoing import Twoing

COMPONENTS: list[object] = [
    GainRatio,
    Entropy,
    InformationGain,
    Gini,
    Twoing,
    ChiSquare,
    Mantaras,
    SquaredError,
    AbsoluteError,
    StandardDeviation,
    Poisson,
    Kass,
    Association,
]
