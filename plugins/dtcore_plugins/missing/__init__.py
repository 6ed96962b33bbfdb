"""How do rows without a value count, and where do they go?"""

from dtcore_plugins.missing.best_branch import BestBranch
from dtcore_plugins.missing.floating import Floating
from dtcore_plugins.missing.fractional import Fractional
from dtcore_plugins.missing.most_common import MostCommon
from dtcore_plugins.missing.own_branch import OwnBranch
from dtcore_plugins.missing.refuse import Refuse
from dtcore_plugins.missing.surrogate import Surrogate

COMPONENTS: list[object] = [Fractional, MostCommon, Refuse, Surrogate, OwnBranch, BestBranch, Floating]
