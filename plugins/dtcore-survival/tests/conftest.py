import numpy as np
import pytest


@pytest.fixture
def patients():
    """The risk triples above the age of 60, and again at two of the sites. `noise` means nothing."""

    def make(n, *, missing=0.0, seed=0):
        random = np.random.default_rng(seed)
        age, site = random.integers(40, 80, n).astype(float), random.choice(list("abcde"), n)
        time = random.exponential(900 / 3.0 ** (1 * (age > 60) + np.isin(site, ["b", "d"])))
        end = random.uniform(0, 1500, n)
        age[random.random(n) < missing] = np.nan
        table = {"age": age, "site": site, "noise": random.random(n)}
        return table | {"event": time <= end, "days": np.ceil(np.minimum(time, end))}

    return make
