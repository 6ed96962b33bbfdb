"""Components that watch or adjust the others."""

COMPONENTS: list[object] = []
