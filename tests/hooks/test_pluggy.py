"""Hooks are called by pluggy, as it documents them, and components keep out of each other's way."""

import subprocess
import sys

import attrs
import numpy as np
import pluggy
import pytest

import dtcore
from dtcore import hookimpl
from dtcore.plugin import slot_of
from tests.authoring.test_pages import run
from tests.engine.comparing import assert_same_tree
from tests.engine.problems import KINDS, fit, problem_from

WEATHER = dtcore.read_table("weather")


def test_pluggy_makes_every_call(monkeypatch):
    through_pluggy, made = [], []
    call = pluggy.HookCaller.__call__
    monkeypatch.setattr(
        pluggy.HookCaller,
        "__call__",
        lambda own, **given: through_pluggy.append(own.name) or call(own, **given),
    )

    @dtcore.impurity
    def noted(p):
        made.append("dtcore_score")
        return 1 - (p**2).sum(axis=-1)

    dtcore.ID3.replace(criterion=dtcore.C45.criterion.replace(impurity=noted)).fit(WEATHER, "play")
    assert through_pluggy.count("dtcore_score") == 2 * len(made) > 0  # gain_ratio, and then its impurity
    assert {"dtcore_prepare", "dtcore_group", "dtcore_route_missing", "dtcore_leaf"} < set(through_pluggy)


def test_a_trylast_answer_comes_before_the_default():
    @attrs.frozen
    class LastColumn:
        @hookimpl(trylast=True)
        def dtcore_choose_column(self, rivals):
            return np.where(rivals.n_branches[:, -1] > 0, 3, -1), np.ones(len(rivals.nodes))

    assert dtcore.ID3.add(LastColumn()).fit(WEATHER, "play").root.test.column.name == "windy"


@attrs.frozen
class Renamed:
    @hookimpl(specname="dtcore_score")
    def gain(self, candidates, context):
        return context.ask(dtcore.ID3.criterion, "dtcore_score", candidates=candidates)

    @hookimpl(specname="dtcore_score", wrapper=True)
    def unchanged(self):
        return (yield)

    @hookimpl(optionalhook=True)
    def dtcore_of_a_later_release(self, anything):
        raise AssertionError


def test_specname_optionalhook_and_an_answer_beside_a_wrapper():
    assert slot_of(Renamed()) == "criterion"
    assert dtcore.ID3.replace(criterion=Renamed()).fit(WEATHER, "play") == dtcore.ID3.fit(WEATHER, "play")
    inside = dtcore.C45.replace(criterion=dtcore.C45.criterion.replace(impurity=Renamed()))
    assert inside.fit(WEATHER, "play") == dtcore.C45.fit(WEATHER, "play")


@pytest.mark.parametrize(
    "base", [dtcore.CART_REGRESSION, dtcore.CART, dtcore.C45], ids=lambda recipe: recipe.name
)
@pytest.mark.parametrize("traits", [(), ("sweeps",)])
def test_each_component_sees_its_own_sums(base, traits):
    seen = []

    def summing(factor):
        @attrs.frozen
        class Summing:
            @hookimpl
            def dtcore_statistics(self, rows):
                return np.full((len(rows), 2), factor)

            @hookimpl
            def dtcore_allow(self, candidates):
                if candidates.nodes.counts.shape[1] == (1 if base.is_regression else 3):
                    seen.append(
                        np.allclose(candidates.sums, factor * candidates.counts.sum(axis=2, keepdims=True))
                    )

        Summing.traits = traits
        return Summing()

    problem, base = problem_from(0, 90, KINDS * 2, 3, missing=0.2), base.replace(pruning=[])
    assert_same_tree(fit(base.add(summing(7.0), summing(-2.0)), problem), fit(base, problem))
    assert len(seen) > 10 and all(seen)


def test_no_wrapper_revives_a_test_that_is_ruled_out():
    @dtcore.criterion
    def anything_but_outlook(counts, column):
        return np.where(column == 0, -np.inf, -5.0)

    recipe = dtcore.ID3.replace(criterion=anything_but_outlook, stopping=[])
    costly = run("Cost-aware EG2")["EG2"]({"outlook": 50})
    assert recipe.add(costly).fit(WEATHER, "play").importances["outlook"] == 0


def test_raising_does_not_replace_a_forced_root():
    random = np.random.default_rng(0)
    X = {"rare": random.random(400) < 0.05, "size": random.normal(size=400)}
    y = (X["size"] > 0) ^ (random.random(400) < 0.05)
    tree = dtcore.C45.add(run("A forced root split")["RootOn"]("rare")).fit(X, y)
    assert [tree.root.test.column.name, tree.root.child(0).test.column.name] == ["rare", "size"]


def test_importing_changes_nothing_in_the_process():
    script = """
import os, signal, sys, threading, tracemalloc, warnings
import numba, numpy, pluggy, attrs

def state():
    settings = dict(os.environ), list(warnings.filters), numpy.geterr(), sys.getswitchinterval()
    return settings, threading.active_count(), signal.getsignal(signal.SIGINT)

before = state()
tracemalloc.start()
import dtcore, dtcore.builder.fit, dtcore.plugin, dtcore_plugins
dtcore.C45
now, peak = tracemalloc.get_traced_memory()
assert state() == before and peak - now < 2**24, (peak, now)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
