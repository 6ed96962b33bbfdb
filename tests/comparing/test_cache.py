import functools
import os
import subprocess
import sys

import pytest
from sklearn.tree import DecisionTreeClassifier

import dtcore
from dtcore.comparing.cache import fingerprint
from dtcore.comparing.models import Model

SOURCE = """
import attrs, dtcore, numpy as np
POWER = 2

def helper(p):
    return p**POWER

@dtcore.impurity
def mine(p, *, q=1.0):
    return q - np.sum(helper(p), axis=-1)

@attrs.frozen
class Shallow:
    @dtcore.hookimpl
    def dtcore_stop(self, nodes):
        return nodes.depth >= 3

recipe = dtcore.C45.replace(criterion=mine).add(Shallow())
"""


def recipe_of(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return namespace["recipe"]


@pytest.fixture
def fitted(monkeypatch):
    """Grows by one for each fold that is really fitted."""
    jobs, run = [], Model.run
    monkeypatch.setattr(Model, "run", lambda *given, **named: jobs.append(1) or run(*given, **named))
    return jobs


@pytest.fixture
def compare(tmp_path):
    return functools.partial(dtcore.compare, n_jobs=1, folds=3, cache=tmp_path / "cache")


def test_an_interrupted_run_resumes(compare, fitted):
    def accuracy(truth, predicted):
        if len(fitted) == 4:
            raise KeyboardInterrupt
        return 0.0

    contestants = ["c45", DecisionTreeClassifier()]
    with pytest.raises(KeyboardInterrupt):
        compare(contestants, "lenses", metrics=accuracy)
    resumed = compare(contestants, "lenses")
    assert len(fitted) == 6
    assert resumed.scores().tolist() == compare(contestants, "lenses", cache=None).scores().tolist()


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"folds": 4},
        {"class_weight": "balanced"},
        {"ignore": ["age"]},
        {"metrics": "auc"},
        {"contestants": {"c45": "id3"}},
        {"datasets": {"lenses": "weather"}},
    ],
    ids=str,
)
def test_what_changes_a_result_is_not_taken_from_the_cache(compare, fitted, change):
    compare("c45", "lenses")
    compare(**{"contestants": "c45", "datasets": "lenses", **change})
    assert len(fitted) == 3 + change.get("folds", 3)


def test_a_damaged_entry_is_run_again(compare, fitted, tmp_path):
    first = compare("c45", "lenses")
    entry = next((tmp_path / "cache").iterdir())
    entry.write_bytes(entry.read_bytes()[:100])
    assert compare("c45", "lenses").scores().tolist() == first.scores().tolist()
    assert len(fitted) == 4


@pytest.mark.parametrize(
    ("old", "new"),
    [("POWER = 2", "POWER = 3"), ("p**", "p*"), ("q=1.0", "q=2.0"), ("q -", "q +"), (">= 3", ">= 2")],
)
def test_an_edit_to_a_component_s_code_changes_its_key(old, new):
    assert fingerprint(recipe_of(SOURCE)) != fingerprint(recipe_of(SOURCE.replace(old, new)))


def test_a_closure_s_values_count_and_its_log_does_not():
    def closure(power, log):
        return lambda p: log.append(p) or [value**power for value in p]

    assert fingerprint(closure(2, [])) == fingerprint(closure(2, [1])) != fingerprint(closure(3, []))


def test_a_key_is_the_same_in_another_process():
    script = (
        SOURCE + "from dtcore.comparing.cache import fingerprint; print(fingerprint([recipe, dtcore.CART]))"
    )
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, env=environment)
    assert printed.strip() == fingerprint([recipe_of(SOURCE), dtcore.CART])
