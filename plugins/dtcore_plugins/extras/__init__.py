"""Components that watch or adjust the others."""

from dtcore_plugins.extras.identifiers import Identifiers
from dtcore_plugins.extras.trace import Trace

COMPONENTS: list[object] = [Identifiers, Trace]
