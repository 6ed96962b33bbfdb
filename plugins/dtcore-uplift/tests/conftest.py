import numpy as np
import pytest


@pytest.fixture
def customers():
    """An offer adds 8 below the age of 40, and takes 4 away in two regions. `income` moves only the outcome."""

    def make(n, *, missing=0.0, seed=0):
        random = np.random.default_rng(seed)
        age, region = random.integers(20, 60, n).astype(float), random.choice(list("abcde"), n)
        income, offer = random.random(n), random.integers(0, 2, n)
        effect = 8 * (age < 40) - 4 * np.isin(region, ["b", "d"])
        spend = 50 + 10 * (income > 0.5) + offer * effect + random.normal(0, 2, n)
        age[random.random(n) < missing] = np.nan
        return {"age": age, "region": region, "income": income, "offer": offer, "spend": spend}

    return make
