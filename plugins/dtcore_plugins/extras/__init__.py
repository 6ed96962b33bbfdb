"""Components that watch or adjust the others."""

from dtcore_plugins.extras.fair_columns import FairColumns, FairCuts
from dtcore_plugins.extras.identifiers import Identifiers
from dtcore_plugins.extras.trace import Trace
from dtcore_plugins.extras.wild_targets import WildTargets

COMPONENTS: list[object] = [Identifiers, FairColumns, FairCuts, WildTargets, Trace]
