import copy
import pickle

import pytest

import dtcore
from dtcore import C45, ID3, Recipe
from dtcore.recipes import list_recipes, resolve_recipe


def test_replace_swaps_a_list_and_add_joins_it():
    assert C45.replace(stopping=["max_depth(3)"]).to_dict()["stopping"] == ["max_depth(depth=3)"]
    added = C45.add("max_depth(3)", "collapse", "trace")
    assert (added.stopping[:-1], added.pruning[:-1], added.extras[:-1]) == (
        C45.stopping,
        C45.pruning,
        C45.extras,
    )
    assert (added.name, C45.name) == (None, "c45")


@pytest.mark.parametrize(
    "given", ["collapse, error_based", "[collapse, error_based()]", ["collapse, error_based"]]
)
def test_list_as_text(given):
    assert C45.replace(pruning=given) == C45


@pytest.mark.parametrize("given", ["none", "None", "", "[]", None, (), ["none"]])
def test_empty_list(given):
    assert C45.replace(pruning=given).pruning == ()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda: C45.replace(criteria="entropy"), "Did you mean 'criterion'"),
        (lambda: C45.grid(criteria=["entropy"]), "Did you mean 'criterion'"),
        (lambda: C45.grid(criterion="entropy"), "takes a list"),
        (lambda: C45.replace(criterion="max_depth"), "belongs in stopping"),
        (lambda: C45.replace(extras="collapse"), "belongs in pruning"),
        (lambda: C45.replace(criterion=lambda counts: 0), "under @dtcore.criterion"),
        (lambda: C45.replace(criterion=None), "not a component"),
        (lambda: C45.add("entropy"), "must replace it"),
        (lambda: C45.replace(criterion="squared_error").check(), "is for classification"),
    ],
)
def test_mistakes(change, message):
    with pytest.raises(dtcore.RecipeError, match=message):
        change()


def test_grid():
    variants = ID3.grid(criterion=["entropy", "gain_ratio"], pruning=[[], ["collapse"]])
    assert len(variants) == 4
    assert variants["criterion=gain_ratio, pruning=[collapse]"] == ID3.replace(criterion="gain_ratio").add(
        "collapse"
    )


def test_every_recipe_survives_copies_text_and_files(tmp_path):
    for listing in list_recipes():
        recipe = resolve_recipe(listing.name)
        assert recipe.hooks  # what is cached must not get in the way
        (tmp_path / "r.toml").write_text(recipe.to_toml(), "utf-8")
        copies = [
            copy.deepcopy(recipe),
            pickle.loads(pickle.dumps(recipe)),
            Recipe(**recipe.to_dict()),
            resolve_recipe(tmp_path / "r.toml"),
        ]
        assert [(one, one.name) for one in copies] == [(recipe, recipe.name)] * 4


@pytest.mark.parametrize("given", ["c45", "C4.5", C45])
def test_by_name(given):
    assert resolve_recipe(given) == C45


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_file_on_a_base(tmp_path, monkeypatch, encoding):
    monkeypatch.chdir(tmp_path)
    text = '# 浅\nbase = "c45"\ncriterion = "entropy"\npruning = []\nadd = ["max_depth(2)"]\n'
    (tmp_path / "Shallow.TOML").write_text(text, encoding, newline="\r\n")
    recipe = resolve_recipe("Shallow.TOML")
    assert (recipe, recipe.name) == (
        C45.replace(criterion="entropy", pruning=[]).add("max_depth(2)"),
        "Shallow",
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'criterion = "entropy"', 'lacks numeric_split.*base = "c45"'),
        (b'base = "c46"', "Did you mean 'c45'"),
        (b'bas = "c45"', "Did you mean 'base'"),
        (b'base = "c45"\ncriterion = ["entropy"]', "criterion must be text"),
        (b'base = "c45"\nstopping = [3]', "or a list of it"),
        (b'base = "c45"\nleaf = "laplas"', "Did you mean 'laplace'"),
        (b"criterion = entropy", "not TOML.*line 1"),
        (b"\xff\xfeb\0", "not TOML in UTF-8"),
        (b"a = " + b"[" * 9000, "not TOML"),
        (b"#" * 2**21, "at most"),
        (None, "No such file"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_file(tmp_path, content, message):
    if content:
        (tmp_path / "r.toml").write_bytes(content)
    with pytest.raises(dtcore.RecipeError, match=rf"r\.toml: .*{message}"):
        resolve_recipe(tmp_path / "r.toml")


def test_neither_name_nor_file():
    with pytest.raises(dtcore.DataTypeError, match="not int"):
        resolve_recipe(45)
