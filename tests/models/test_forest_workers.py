"""Trees that are grown on other processes are those that would have been grown here."""

import io
import os
import sys

import joblib
import numpy as np
import pytest

import dtcore
from dtcore import Forest
from dtcore.builder import progress

pytestmark = pytest.mark.compiled

X = np.random.default_rng(0).random((200, 3))
Y = X[:, 0] + X[:, 1] > 1


def noting_its_process():
    class Noting:
        @dtcore.hookimpl
        def dtcore_grown(self, context):
            context.notes["process"] = os.getpid()

    @dtcore.impurity
    def plain_gini(p):
        return 1 - (p**2).sum(axis=-1)

    return Forest(Forest.default_recipe().replace(criterion=plain_gini).add(Noting()), 5, out_of_bag=True)


def assert_grown_elsewhere(**config):
    learner = noting_its_process()
    with joblib.parallel_config(**config):
        forest = learner.fit(X, Y, costs={True: 2}, min_leaf=2)
    here = learner.fit(X, Y, costs={True: 2}, min_leaf=2)
    assert (forest, forest.out_of_bag.score) == (here, here.out_of_bag.score)
    assert os.getpid() not in {tree.notes["process"] for tree in forest.trees}
    assert {tree.notes["process"] for tree in here.trees} == {os.getpid()}


def test_on_processes():
    assert_grown_elsewhere(backend="loky", n_jobs=2)


def test_on_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster):
        assert_grown_elsewhere(backend="dask")


def test_a_terminal_is_shown_the_trees_that_are_done(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(progress, "PATIENCE", 0)
    monkeypatch.setenv("TERM", "xterm")
    assert Forest(None, 4).fit(X, Y, progress=True) == Forest(None, 4).fit(X, Y)
    assert "Growing 4 trees" in sys.stderr.getvalue() and "100%" in sys.stderr.getvalue()
