import functools
import importlib
import os
import subprocess
import sys
import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import dtcore
from dtcore.comparing import cache
from dtcore.comparing.models import Model
from dtcore.sklearn import TreeClassifier

NOTEBOOK = """
import attrs, dtcore, functools, threading, numpy as np
POWER = 2
lock, box = threading.Lock(), []

@functools.cache
def power():
    return POWER

class Helper:
    offset = 0
    def __init__(self):
        self.scale = 1
    @property
    def both(self):
        return self.scale + self.offset
    def __call__(self, p):
        with lock:
            box.append(0)
            return self.both * p**power()

@dtcore.impurity
def mine(p, *, q=1.0):
    return q - np.sum([Helper()(p) for _ in {"a", "b"}][0], axis=-1)

@attrs.frozen
class Shallow:
    @dtcore.hookimpl
    def dtcore_stop(self, nodes):
        return nodes.depth >= 3

recipe = dtcore.C45.replace(criterion=mine).add(Shallow())
"""

# A tree as deep as the sum of four numbers, each of which is reached in its own way.
PROJECT = {
    "my_config.py": "Q = 0",
    "my_deep.py": "DEEP = 0",
    "my_lazy.py": "from my_later import LATER",
    "my_later.py": "LATER = 0",
    "my_helpers.py": """
import dataclasses, my_config
from my_deep import DEEP
@dataclasses.dataclass
class Helper:
    def depth(self):
        import my_lazy
        return 0 + my_config.Q + DEEP + my_lazy.LATER
""",
    "my_rule.py": """
import attrs, dtcore
from my_helpers import Helper
@attrs.frozen
class Shallow:
    @dtcore.hookimpl
    def dtcore_stop(self, nodes):
        return nodes.depth >= Helper().depth()
recipe = dtcore.ID3.add(Shallow())
""",
}
X = np.arange(12.0)[:, None]
STEP = X, X[:, 0] > 5


def recipe_of(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return namespace["recipe"]


def key(item, folder):
    return cache.Cache(folder, [], [])._key(item)


def leaves(result):
    assert not result.failures
    return result.scores("leaves").ravel().tolist()


class Project:
    def __init__(self, folder):
        self.folder = folder
        for name, source in PROJECT.items():
            (folder / name).write_text(source)

    def edit(self, name, old, new):
        (self.folder / name).write_text(PROJECT[name].replace(old, new))

    def forget(self):
        for name in PROJECT:
            sys.modules.pop(name.removesuffix(".py"), None)
        importlib.invalidate_caches()

    def recipe(self):
        """As a new process would import it."""
        self.forget()
        return importlib.import_module("my_rule").recipe


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # Python's own cache misses an edit within a second
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    made = Project(tmp_path)
    yield made
    made.forget()


@pytest.fixture
def keys_alone(monkeypatch):
    """Without the refitted fold, which would hide a fault in the keys."""
    monkeypatch.setattr(cache, "_agree", lambda kept, fresh: True)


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
    assert len(fitted) == 6 + 2  # a kept fold of each is fitted again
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
    assert len(fitted) == 3 + 1 + 1  # the first run, the damaged fold, the check


def test_a_new_model_costs_only_its_own_folds(compare, fitted):
    compare("c45", "lenses")
    compare(["c45", DecisionTreeClassifier()], "lenses")
    assert len(fitted) == 3 + 1 + 3


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("POWER = 2", "POWER = 3"),
        ("p**", "p*"),
        ("q=1.0", "q=2.0"),
        ("q -", "q +"),
        (">= 3", ">= 2"),
        ("offset = 0", "offset = 1"),
        ("scale = 1", "scale = 2"),
        ("scale +", "scale -"),
        ("Lock(), []", "Lock(), [1]"),
    ],
)
def test_an_edit_in_a_notebook_changes_the_key(old, new, tmp_path):
    assert key(recipe_of(NOTEBOOK), tmp_path) != key(recipe_of(NOTEBOOK.replace(old, new)), tmp_path)


def test_a_closure_s_values_count(tmp_path):
    two, again, three = (key((lambda q: lambda p: p**q)(power), tmp_path) for power in (2, 2, 3))
    assert two == again != three


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("my_helpers.py", "return 0", "return 1"),
        ("my_deep.py", "0", "1"),
        ("my_config.py", "0", "1"),
        ("my_later.py", "0", "1"),
    ],
)
def test_an_edit_to_a_module_is_not_answered_from_the_cache(compare, project, keys_alone, name, old, new):
    assert leaves(compare(project.recipe(), STEP)) == [1, 1, 1]
    project.edit(name, old, new)
    assert leaves(compare(project.recipe(), STEP)) == [2, 2, 2]


@pytest.mark.parametrize(
    ("module", "name"), [("my_config", "Q"), ("my_lazy", "LATER"), ("my_helpers", "DEEP")]
)
def test_nor_is_an_assignment_to_a_module(compare, project, keys_alone, module, name):
    recipe, module = project.recipe(), importlib.import_module(module)
    assert leaves(compare(recipe, STEP)) == [1, 1, 1]
    setattr(module, name, 1)
    assert leaves(compare(recipe, STEP)) == [2, 2, 2]


def test_an_edit_that_is_not_imported_yet_does_not_file_old_scores_under_the_new_code(
    compare, project, keys_alone
):
    recipe = project.recipe()
    project.edit("my_deep.py", "0", "1")
    assert leaves(compare(recipe, STEP)) == [1, 1, 1]
    assert leaves(compare(project.recipe(), STEP)) == [2, 2, 2]


def test_a_relative_import_inside_a_function_counts(project, tmp_path):
    (tmp_path / "my_deep").mkdir()
    (tmp_path / "my_deep/__init__.py").write_text(
        "def read():\n    from . import config\n    return config.Q"
    )
    (tmp_path / "my_deep/config.py").write_text("Q = 0")
    read = importlib.import_module("my_deep").read
    keys = {key(read, tmp_path)}
    (tmp_path / "my_deep/config.py").write_text("Q = 1")
    keys.add(key(read, tmp_path))
    assert read() == 1
    keys.add(key(read, tmp_path))
    sys.modules["my_deep.config"].Q = 2
    keys.add(key(read, tmp_path))
    del sys.modules["my_deep.config"]
    assert len(keys) == 4


def test_an_unrelated_file_costs_nothing(compare, project, fitted):
    compare(project.recipe(), STEP)
    (project.folder / "my_plots.py").write_text("import my_rule")
    compare(project.recipe(), STEP)
    assert len(fitted) == 3 + 1


@pytest.mark.compiled
def test_workers_never_answer_with_other_code_than_the_caller_s(compare, project, keys_alone):
    def on_workers(recipe):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            found = leaves(compare(recipe, STEP, n_jobs=2))
        return found, any("run in this process" in str(one.message) for one in caught)

    joblib.externals.loky.get_reusable_executor().shutdown()  # new workers get the new `sys.path`
    recipe = project.recipe()
    assert on_workers(recipe) == ([1, 1, 1], False)
    project.edit("my_later.py", "0", "1")  # which only the workers have imported
    assert on_workers(recipe)[0] == [2, 2, 2]
    project.edit("my_later.py", "0", "0")
    recipe = project.recipe()
    sys.modules["my_config"].Q = 1
    assert on_workers(recipe) == ([2, 2, 2], True)


def test_a_frame_s_dtypes_count(compare, keys_alone):
    integers = ColumnTransformer([("kept", "passthrough", make_column_selector(dtype_include="integer"))])
    model = make_pipeline(integers, DecisionTreeClassifier())
    frame = pd.DataFrame({"same": np.zeros(12, int), "x": X[:, 0]})
    assert leaves(compare(model, (frame, STEP[1]))) == [1, 1, 1]
    assert leaves(compare(model, (frame.astype(int), STEP[1]))) == [2, 2, 2]


def test_the_recipe_file_of_an_estimator_counts(compare, keys_alone, tmp_path):
    file = tmp_path / "mine.toml"
    for depth in (0, 1):
        file.write_text(dtcore.ID3.add(f"max_depth({depth})").to_toml())
        assert leaves(compare(TreeClassifier(str(file)), STEP)) == [depth + 1] * 3


def reading(file):
    @dtcore.criterion
    def from_file(counts):
        return float(file.read_text()) * counts.max(axis=2).sum(axis=1)

    return dtcore.ID3.replace(criterion=from_file).add("max_depth(1)")


@pytest.mark.parametrize("between", [{}, {"keep_trees": True}, {"metrics": "auc"}], ids=str)
def test_a_change_that_no_key_shows_is_found_by_refitting_a_fold(compare, tmp_path, between):
    file = tmp_path / "setting"
    file.write_text("0")
    assert leaves(compare(reading(file), STEP, repeats=2)) == [1] * 6
    file.write_text("1")
    assert leaves(compare(reading(file), STEP, **between)) == [2] * 3
    assert leaves(compare(reading(file), STEP, repeats=2)) == [2] * 6


def test_a_check_that_fails_to_run_neither_uses_nor_deletes_the_entries(compare, fitted, tmp_path):
    file = tmp_path / "setting"
    file.write_text("1")
    compare(reading(file), STEP)
    file.unlink()
    assert len(compare(reading(file), STEP).errors) == 3
    file.write_text("1")
    assert leaves(compare(reading(file), STEP)) == [2] * 3
    assert len(fitted) == 3 + 3 + 1


@pytest.mark.compiled
def test_another_process_finds_the_same_entries(project):
    script = f"""{NOTEBOOK}
import pandas as pd, my_rule
from sklearn.tree import DecisionTreeClassifier
frame = pd.DataFrame({{"x": range(12), "kind": pd.Categorical([1, 2] * 6), "y": list("aaaaaabbbbbb")}})
models = [recipe, my_rule.recipe, "cart", DecisionTreeClassifier()]
assert not dtcore.compare(models, (frame, "y"), folds=2, n_jobs=1, cache="cache").failures
"""
    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        subprocess.run([sys.executable, "-c", script], check=True, cwd=project.folder, env=environment)
        script = "\n\nunrelated = 1" + script
    assert len(list((project.folder / "cache").iterdir())) == 4 * 2
