import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

settings.register_profile(
    "quick", max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=2000, derandomize=False)
settings.load_profile(PROFILE := os.environ.get("HYPOTHESIS_PROFILE", "quick"))
if PROFILE == "quick" and hasattr(providers, "_get_local_constants"):
    # Hypothesis also draws the constants of all imported code, so a test's examples would depend on earlier tests.
    providers._get_local_constants = lambda: providers._local_constants


@pytest.fixture(scope="session")
def reference():
    """The folder of public data sets and Weka's results on them."""
    folder = os.environ.get("DTCORE_REFERENCE")
    if not folder:
        pytest.skip("set DTCORE_REFERENCE to the folder that holds data/ and expected/")
    return Path(folder)


@pytest.fixture
def interruptible():
    """A shell makes its background jobs, and all that they start, ignore Ctrl-C."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
