"""Survival and uplift trees beside their references, on one thread. Run `python -m tests.benchmarks.targets NAME`."""

import sys
import time

import numpy as np

from tests.benchmarks.measuring import heading, megabytes, row, times, with_peak

N_COLUMNS = 10


def cpu_seconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def compare(title, table, ours, theirs, *, n_rows=100_000, **limits):
    ours(*table(500), **limits)  # loads the kernels
    given = table(n_rows)
    mine = min(cpu_seconds(lambda: ours(*given, **limits)) for _ in range(3))
    other = cpu_seconds(lambda: theirs(*given, **limits))
    row(title, f"{n_rows:,}", f"{mine:.2f}", f"{other:.2f}", times(other / mine))


def growth(title, table, fit):
    heading(title, "Rows", "CPU s", "MB")
    fit(*table(500))
    for n_rows in (25_000, 100_000, 400_000):
        given = table(n_rows)
        seconds, size = with_peak(lambda given=given: cpu_seconds(fit, *given))
        row(f"{n_rows:,}", f"{seconds:.1f}", megabytes(size))


def survival():
    from sksurv.tree import SurvivalTree
    from sksurv.util import Surv

    from dtcore_survival import SURVIVAL

    def table(n_rows, n_times=None):
        random = np.random.default_rng(0)
        X = random.random((n_rows, N_COLUMNS), np.float32)
        event = random.exponential(np.exp(-2 * X[:, 0] - X[:, 1] * X[:, 2]))
        end = random.random(n_rows)
        days = np.minimum(event, end)
        return X, np.ceil(days * n_times) if n_times else days, event <= end

    def ours(X, days, seen, depth):
        recipe = SURVIVAL.replace(pruning=[], extras=["time_to_event"])
        recipe.fit(X, days, extra={"event": seen}, max_depth=depth, min_leaf=10, n_jobs=1)

    def theirs(X, days, seen, depth):
        SurvivalTree(max_depth=depth, min_samples_leaf=10).fit(X, Surv.from_arrays(seen, days))

    heading("Survival", "Case", "Rows", "dtcore, CPU s", "scikit-survival", "Ratio")
    # scikit-survival's time grows with the square of the rows. It fits this many in about a minute.
    compare("12 distinct times, depth 5", lambda n: table(n, 12), ours, theirs, depth=5, n_rows=40_000)
    compare("A time for each row, depth 5", table, ours, theirs, depth=5, n_rows=20_000)
    growth("A time for each row, any depth", table, lambda *given: ours(*given, None))
    growth(
        "The recipe survival",
        table,
        lambda X, days, seen: SURVIVAL.fit(X, days, extra={"event": seen}, n_jobs=1),
    )


def uplift():
    from causalml.inference.tree import CausalTreeRegressor, UpliftTreeClassifier

    from dtcore_uplift import UPLIFT

    def table(n_rows):
        random = np.random.default_rng(0)
        X, arm = random.random((n_rows, N_COLUMNS), np.float32), random.integers(0, 2, n_rows)
        return X, arm, 1.0 * (random.random(n_rows) < 0.2 + 0.3 * X[:, 0] + 0.4 * arm * X[:, 1] * X[:, 2])

    def ours(X, arm, y, depth, measure):
        criterion = "effect_variance" if measure is None else f"divergence({measure!r}, laplace=0)"
        recipe = UPLIFT.replace(
            criterion=criterion, stopping=["min_arm(10)"], pruning=[], extras=["treatment"]
        )
        recipe.fit(X, y, extra={"arm": arm}, max_depth=depth, min_leaf=100, n_jobs=1)

    def theirs(X, arm, y, depth, measure):
        limits = {"max_depth": depth, "min_samples_leaf": 100, "control_name": 0}
        if measure is None:
            tree = CausalTreeRegressor(**limits, min_group_samples=10, honesty=False)
        else:
            name = {"kl": "KL", "euclidean": "ED"}[measure]
            tree = UpliftTreeClassifier(**limits, evaluationFunction=name, n_reg=0, normalization=False)
        tree.fit(X, treatment=arm, y=y)

    heading("Uplift", "Case", "Rows", "dtcore, CPU s", "causalml", "Ratio")
    for depth in (3, 10):
        for measure in ("euclidean", "kl", None):
            title = f"{measure or 'effect_variance, CausalTreeRegressor'}, depth {depth}"
            compare(title, table, ours, theirs, depth=depth, measure=measure)
    growth("The recipe uplift", table, lambda X, arm, y: UPLIFT.fit(X, y, extra={"arm": arm}, n_jobs=1))


if __name__ == "__main__":
    {"survival": survival, "uplift": uplift}[sys.argv[1]]()
