"""pluggy's markers for this project."""

import pluggy

PROJECT = "dtcore"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)
