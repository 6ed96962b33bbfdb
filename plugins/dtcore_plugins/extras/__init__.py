"""Components that watch or adjust the others."""

from dtcore_plugins.extras.trace import Trace

COMPONENTS: list[object] = [Trace]
