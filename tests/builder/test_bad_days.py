"""Interrupts, threads, forks, a cache that cannot be written, and shapes that could exhaust memory."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import attrs
import numpy as np
import pandas as pd
import pytest

import dtcore
from dtcore.tuning import Tuning

SHARED_WORK = Tuning(thread_cells=0, task_cells=200)


def noisy(n_rows=400, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 4))
    return X, X[:, 0] + random.normal(size=n_rows) > 0


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_ends_the_fit_and_its_threads(interruptible):
    depths = []

    @attrs.frozen
    class Impatient:
        @dtcore.hookimpl
        def dtcore_stop(self, nodes):
            depths.append(nodes.depth[0])
            if len(depths) == 3:
                os.kill(os.getpid(), signal.SIGINT)

    X, y = np.arange(3000.0)[:, None].repeat(2, 1), np.arange(3000) % 2
    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        dtcore.ID3.replace(stopping=[Impatient]).fit(X, y, n_jobs=2, tuning=SHARED_WORK)
    assert threading.active_count() == before
    assert max(depths) < 100  # of 3,000


def test_fits_from_several_threads_share_one_recipe():
    def fit(seed):
        return dtcore.C45.fit(*noisy(seed=seed), n_jobs=2, tuning=SHARED_WORK)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fit, range(8))) == [fit(seed) for seed in range(8)]


def _fit_with_threads():
    return dtcore.C45.fit(*noisy(), n_jobs=2, tuning=SHARED_WORK)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fit_after_a_fork():
    expected = _fit_with_threads()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(_fit_with_threads() != expected)
    )
    child.start()
    child.join(120)
    assert child.exitcode == 0


@pytest.mark.compiled
def test_no_writable_cache():
    """Permissions do not bind root, so the folders fail as they would on a read-only disk."""
    script = """
from numba.core import caching

def refuse(self):
    raise PermissionError
caching._CacheLocator.ensure_cache_path = refuse

import dtcore
from dtcore.kernels.logarithm import fill_xlogx
print(dtcore.xlogx([4.0])[0], type(fill_xlogx._cache).__name__, dtcore.ID3.fit([[0], [1]], ["a", "b"]).n_leaves)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.split() == ["8.0", "NullCache", "2"], result.stderr


def distinct_values(n_rows, random):
    X = pd.DataFrame({"id": pd.Categorical(random.permutation(n_rows)), "x": random.normal(size=n_rows)})
    return X, X["x"] + random.normal(size=n_rows) > 0


def categories_with_gaps(n_rows, random, n_categories=2000):
    codes = random.integers(0, n_categories, n_rows)
    X = pd.DataFrame({"code": pd.Categorical(codes), "x": random.normal(size=n_rows)})
    return X.mask(random.random(X.shape) < 0.3), codes % 2 ^ (X["x"] > 1)


def many_classes(n_rows, random):
    X = random.random((n_rows, 4))
    return X, (X[:, 0] * 1000 + random.normal(size=n_rows)).astype(int) % 1000


@pytest.mark.compiled
@pytest.mark.parametrize("shape", [distinct_values, categories_with_gaps, many_classes])
def test_memory_stays_bounded(shape):
    """At 20,000 rows, sharing the missing ones out at once would take 500 MB, and a table for each cut 1,200."""
    dtcore.C45.fit(*shape(500, np.random.default_rng(0)))
    X, y = shape(20_000, np.random.default_rng(0))
    tracemalloc.start()
    try:
        tree = dtcore.C45.fit(X, y, n_jobs=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert tree.n_nodes > 1
    assert peak - tree.structure.counts.nbytes - tree.values.nbytes < 300 * 2**20
