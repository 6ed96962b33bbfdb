import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def customers():
    """Makes a table with gaps, and a target of each kind."""

    def customers(seed, n=500, gaps=0.0):
        rng = np.random.default_rng(seed)
        age, plan = rng.integers(18, 70, n), rng.choice(["basic", "plus", "gold"], n)
        risk = 0.1 + 0.4 * (age < 30) + 0.3 * (plan == "basic")
        X = pd.DataFrame({"age": np.where(rng.random(n) < gaps, np.nan, age), "plan": plan})
        targets = {
            "two": np.where(rng.random(n) < risk, "yes", "no"),
            "three": np.array(["a", "b", "c"])[(rng.random((2, n)) < risk).sum(axis=0)],
            "number": 100 * risk + rng.gamma(2, 5, n),
        }
        return X, targets

    return customers
