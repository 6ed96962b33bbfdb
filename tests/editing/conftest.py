import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def loans():
    """With gaps, an identifier, and a column of noise."""
    rng, n = np.random.default_rng(0), 400
    age, debt = rng.integers(18, 70, n), rng.gamma(2, 2, n).round(1)
    home, size = rng.choice(["own", "rent", "free", "boat"], n), rng.integers(0, 3, n)
    risk = 0.05 + 0.5 * (age < 30) + 0.4 * ((home == "rent") & (debt > 3))
    return pd.DataFrame(
        {
            "id": [f"P{number}" for number in range(n)],
            "age": np.where(rng.random(n) < 0.1, np.nan, age),
            "debt": debt,
            "home": np.where(rng.random(n) < 0.05, None, home),
            "size": pd.Categorical.from_codes(size, ["S", "M", "L"], ordered=True),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 90, n), "D"),
            "noise": rng.random(n).round(2),
            "bad": np.where(rng.random(n) < risk, "yes", "no"),
        }
    )
