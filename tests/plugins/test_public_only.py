"""The built-in components use nothing of dtcore that the docs do not offer to everyone."""

import ast
import builtins
import re
from pathlib import Path

import numpy as np
import pytest

import dtcore
import dtcore.plugin.compiled
import dtcore_plugins
from tests.authoring.reference import DOCS, listed_classes, own_members

BUILT_INS = {
    path: ast.parse(path.read_text("utf-8")) for path in Path(dtcore_plugins.__file__).parent.rglob("*.py")
}
PAGES = ("plugin-api.md", "compiled.md", "hooks.md", "trees.md", "data.md", "recipes.md", "pictures.md")
DOCUMENTED = {
    word
    for page in PAGES
    for code in re.findall(r"`([^`\n]+)`", (DOCS / page).read_text("utf-8"))
    for word in re.findall(r"\w+", code)
}


def defined_in(trees):
    """The names of all functions, fields and attributes that these modules define."""
    nodes = [node for tree in trees for node in ast.walk(tree)]
    classes = [node for node in nodes if isinstance(node, ast.ClassDef)]
    names = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    names |= {
        node.attr for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    }
    return names | {node.target.id for cls in classes for node in cls.body if isinstance(node, ast.AnnAssign)}


def undocumented(tree):
    """The attributes that a module reads which only the engine defines, and which the docs do not list."""
    engine = defined_in(
        ast.parse(path.read_text("utf-8")) for path in Path(dtcore.__file__).parent.rglob("*.py")
    )
    others = {
        name
        for owner in (np, np.ndarray, np.ufunc, builtins, str, list, dict, slice, re.Pattern)
        for name in dir(owner)
    }
    read = {
        node.attr
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) not in ("self", "attrs")
    }
    private = {name for name in read if name.startswith("_")} - {"_replace"}
    return (private | (read & engine) - DOCUMENTED - others) - defined_in(BUILT_INS.values())


def test_built_ins_read_only_documented_attributes():
    everything = ast.Module([statement for tree in BUILT_INS.values() for statement in tree.body], [])
    assert undocumented(everything) == set()


def test_a_look_behind_the_scenes_is_noticed():
    assert undocumented(ast.parse("context._index.levels_in(0); nodes.depth")) == {"_index", "levels_in"}


@pytest.mark.parametrize(
    ("module", "page"), [(dtcore.plugin, "plugin-api.md"), (dtcore.plugin.compiled, "compiled.md")]
)
def test_every_name_on_offer_is_documented(module, page):
    assert set(module.__all__) - set(re.findall(r"\w+", (DOCS / page).read_text("utf-8"))) == set()


def test_every_listed_member_says_what_it_is():
    members = (
        (cls.__name__, name, text) for cls in listed_classes() for name, (_, text) in own_members(cls).items()
    )
    assert [(cls, name) for cls, name, text in members if not text] == []


def test_the_builder_adds_nothing_public_to_the_context():
    found = []

    class Looking:
        @dtcore.hookimpl
        def dtcore_grown(self, context):
            found.extend(name for name in dir(context) if not name.startswith("_"))

    dtcore.ID3.add(Looking()).fit([[0], [1]], [0, 1])
    assert set(found) == set(own_members(dtcore.plugin.Context))
